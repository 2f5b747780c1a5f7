/* The one way to change an environment: edit the wishes, solve, and apply the difference. */
#pragma once

#include "engine/resolver.h"

/* What the user asked for. */
typedef struct {
    TextList operands;
    Backend backend;
    const char *signer;    /* for operands that are files */
    const char *lock_path; /* for a sync */
    bool is_dry_run;
} ChangeRequest;

/* What was done, or in a dry run would be. */
typedef struct {
    Plan plan;
    Builds restored;     /* unchanged, but unpacked again */
    bool has_new_loader; /* running interpreters have not seen it */
} ChangeReport;

/* What an operation makes of a request and of the environment's current state. */
typedef struct {
    Resolver resolver; /* starts with the current wishes, and every installed build kept */
    /* Either of these takes the place of solving: */
    const Generation *exact_goal;
    bool is_rollback;
    TextList unpack_again, link_again; /* the names of damaged packages */
    TextList notes;                    /* for the user, once the change has succeeded */
} Edit;

/* Called again with a new Edit when another process has changed the environment meanwhile. */
typedef bool EditMaker(const ChangeRequest *request, Edit *edit, Error *err);

bool apply_change(Context *context, const ChangeRequest *request, EditMaker *make_edit,
                  ChangeReport *report, Error *err);
/* Has the build unpacked again, unless all of its files match their digests. */
void edit_verify_build(Edit *edit, const Build *build);
void edit_note(Edit *edit, const char *format, ...) PRINTF_LIKE(2);
