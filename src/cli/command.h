/* Commands are data: parsing, help, completions and the manual page all read these structs. Each is
 * defined in cli/commands/, and main.c lists them. */
#pragma once

#include "cli/options.h"
#include "cli/print.h"

struct Command {
    const char *name; /* one word or two */
    /* As help shows them, and as they are counted: `[X]` may be left out, `X...` repeated. */
    const char *operands; /* NULL for none */
    const char *summary;
    const char *details; /* further lines of help, or NULL */
    OptionSet takes, needs;
    OptionSet repeats; /* beside those that always do */
    bool (*run)(Invocation *invocation, Error *err);
};

typedef const Command *CommandRef;

/* A list of groups ends with a NULL title. */
struct CommandGroup {
    const char *title;
    const CommandRef *commands; /* ends with NULL */
};

extern const Command cmd_install, cmd_remove, cmd_upgrade, cmd_rollback, cmd_lock, cmd_sync,
    cmd_wheels, cmd_mirror, cmd_list, cmd_path, cmd_search, cmd_info, cmd_host, cmd_why, cmd_doctor,
    cmd_registry_add, cmd_registry_list, cmd_registry_remove, cmd_cache_clean, cmd_new, cmd_matrix,
    cmd_build, cmd_keygen, cmd_sign, cmd_repo_init, cmd_publish, cmd_repo_renew, cmd_repo_rotate,
    cmd_repo_yank, cmd_repo_retire, cmd_repo_check, cmd_completions, cmd_help;

typedef LIST(CommandRef) Commands;

Commands commands_all(const Invocation *invocation);
/* The command that the words start with. `*used` is how many of them name it. */
bool command_find(const Invocation *invocation, TextList words, const Command **command,
                  size_t *used, Error *err);
bool command_takes(const Command *command, OptionId option);
/* `qpkg install SPEC... [OPTIONS]` */
const char *command_usage(Arena *arena, const Command *command);
/* Prints a command's result if `--json` was given, and returns whether it was. */
bool command_print_json(const Invocation *invocation, const Json *result);
