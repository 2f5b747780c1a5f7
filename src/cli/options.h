/* The options, and an Invocation: a command line once it is parsed. */
#pragma once

#include "engine/registry_setup.h"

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
typedef struct CommandGroup CommandGroup;

typedef struct {
    Arena *arena;
    const CommandGroup *groups; /* every command that there is, for help and completions */
    const Command *command;
    TextList operands;
    size_t literal_count;          /* how many words followed a `--` */
    TextList values[OPTION_COUNT]; /* a switch that was given has one empty value */
    Context context;
} Invocation;

bool option_given(const Invocation *invocation, OptionId option);
/* NULL when it was not given. */
const char *option_value(const Invocation *invocation, OptionId option);
bool option_backend(const Invocation *invocation, Backend *backend, Error *err);
const char *option_lock_path(const Invocation *invocation);
RegistrySetup option_registry_setup(const Invocation *invocation, TextList locations);
/* Leaves `*number` alone when the option was not given. */
bool option_number(const Invocation *invocation, OptionId option, int64_t least, int64_t most,
                   int64_t *number, Error *err);
/* `-o, --output FILE`, with room for the letter where there is none. */
const char *option_synopsis(Arena *arena, OptionId id);
