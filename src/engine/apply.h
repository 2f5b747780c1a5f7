/* The path that the operations of change.h share. */
#pragma once

#include "engine/change.h"
#include "engine/resolver.h"
#include "store/store.h"

/* An operation, as its edit of what the resolver starts from. */
typedef struct Edit Edit;

struct Edit {
    const Request *request;
    /* May be called again, when another process changes the environment meanwhile. */
    bool (*prepare)(Edit *edit, Resolver *resolver, Error *err);
    Store *store; /* once the lock is held */
    Bytecode *bytecode;

    /* What `prepare` may set: */
    TextList unpack_again, assemble_again;
    TextList notes;
    const Generation *exact_goal; /* in place of solving */
    bool turns_back;              /* a further rollback goes on from the goal's `previous` */
};

bool apply_edit(Context *context, Edit *edit, Report *report, Error *err);
/* For `prepare`: has the build unpacked again, unless all of its files match their digests. */
void apply_mend(Edit *edit, const Context *context, const Build *build);
