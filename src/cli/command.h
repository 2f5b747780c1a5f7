/* Commands and options are data: parsing and help both come from these tables. */
#pragma once

#include "engine/registry_setup.h"
#include "model/plan.h"

typedef enum {
#define OPTION(id, ...) OPTION_##id,
#include "cli/option_table.h"
#undef OPTION
    OPTION_COUNT
} OptionId;

typedef struct {
    const char *name;
    const char *value; /* as help shows it; NULL for a switch */
    const char *help;
    char letter;
    bool repeats;
} Option;

extern const Option option_table[OPTION_COUNT];

typedef uint64_t OptionSet;
_Static_assert(OPTION_COUNT <= 64, "an OptionSet has a bit for each");
#define TAKES(name) ((OptionSet)1 << OPTION_##name)
#define TAKES_ALWAYS (TAKES(JSON) | TAKES(QUIET) | TAKES(VERBOSE) | TAKES(HELP))
#define TAKES_ENVIRONMENT (TAKES(PYTHON) | TAKES(USER) | TAKES(PREFIX))
#define TAKES_REGISTRIES (TAKES(REGISTRY) | TAKES(OFFLINE))
#define TAKES_REGISTRY_SETUP                                                                       \
    (TAKES(ROOT) | TAKES(FINGERPRINT) | TAKES(MAX_STALE) | TAKES(CA) | TAKES(TOKEN_ENV) |          \
     TAKES(OFFLINE))
#define TAKES_HOST (TAKES(HOST) | TAKES(SET))

typedef struct Command Command;

typedef struct {
    Arena *arena;
    const Command *command;
    TextList operands;
    size_t literal_count;          /* how many words followed a `--` */
    TextList values[OPTION_COUNT]; /* a switch that was given has one empty value */
    Context context;
} Invocation;

struct Command {
    const char *name; /* one word or two */
    /* As help shows them, and as they are counted: `[X]` may be left out, `X...` repeated. */
    const char *operands;
    const char *summary;
    const char *details; /* further lines of help, or NULL */
    OptionSet takes, needs;
    OptionSet repeats; /* beside those that always do */
    bool (*run)(Invocation *invocation, Error *err);
};

typedef const Command *CommandRef;

typedef struct {
    const char *title;
    const CommandRef *commands; /* ends with NULL */
} CommandGroup;

/* Ends with a NULL title. */
extern const CommandGroup command_groups[];

extern const Command cmd_install, cmd_remove, cmd_upgrade, cmd_rollback, cmd_lock, cmd_sync,
    cmd_mirror, cmd_list, cmd_path, cmd_search, cmd_info, cmd_host, cmd_why, cmd_doctor,
    cmd_registry_add, cmd_registry_list, cmd_registry_remove, cmd_cache_clean, cmd_new, cmd_matrix,
    cmd_build, cmd_keygen, cmd_sign, cmd_repo_init, cmd_publish, cmd_repo_renew, cmd_repo_rotate,
    cmd_repo_yank, cmd_repo_check, cmd_completions, cmd_help;

typedef LIST(CommandRef) Commands;

Commands commands_all(Arena *arena);
bool command_takes(const Command *command, OptionId option);

/* The command that the words start with. `*used` is how many of them name it. */
bool command_find(Arena *arena, TextList words, const Command **command, size_t *used, Error *err);
bool arguments_parse(Arena *arena, TextList arguments, Invocation *invocation, Error *err);

bool option_given(const Invocation *invocation, OptionId option);
/* NULL when it was not given. */
const char *option_value(const Invocation *invocation, OptionId option);
bool option_backend(const Invocation *invocation, Backend *backend, Error *err);
const char *option_lock_path(const Invocation *invocation);
RegistrySetup option_registry_setup(const Invocation *invocation, TextList locations);

/* `qpkg install SPEC... [OPTIONS]` */
const char *help_usage(Arena *arena, const Command *command);
/* `-o, --output FILE`, with room for the letter where there is none. */
const char *help_option(Arena *arena, OptionId id);
void manual_print(Arena *arena);
