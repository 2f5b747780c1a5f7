/* `qpkg completions`: a script for the shell, which holds only the command table's own words. */
#include "cli/command.h"

/* After the words `typed`, these come next. */
typedef struct {
    const char *typed;
    TextList next;
} Suggestion;

typedef LIST(Suggestion) Suggestions;

static TextList *suggestions_after(Arena *arena, Suggestions *all, const char *typed)
{
    FOR_EACH (Suggestion, suggestion, *all)
        if (text_equal(suggestion->typed, typed))
            return &suggestion->next;
    LIST_PUSH(arena, all, (Suggestion){.typed = typed});
    return &all->items[all->count - 1].next;
}

/* A shorter `typed` comes before any that starts with it. */
static Suggestions suggestions_make(const Invocation *invocation)
{
    Arena *arena = invocation->arena;
    Suggestions all = {0};
    Commands commands = commands_all(invocation);
    FOR_EACH (CommandRef, command, commands) {
        TextList words = text_split(arena, (*command)->name, ' ');
        for (size_t i = 0; i < words.count; i++) {
            const char *typed = text_join(arena, (TextList){words.items, i, i}, " ");
            text_list_add_once(arena, suggestions_after(arena, &all, typed), words.items[i]);
        }
        TextList *flags = suggestions_after(arena, &all, (*command)->name);
        for (OptionId id = 0; id < OPTION_COUNT; id++)
            if (command_takes(*command, id))
                LIST_PUSH(arena, flags, text_format(arena, "--%s", option_table[id].name));
    }
    return all;
}

/* Each script keeps the last suggestion whose words the line starts with. Options are offered only
 * after a dash, and where nothing matches the shell offers files. */
static const struct {
    const char *name, *head, *line, *tail;
} shells[] = {
    {"bash",
     "_qpkg() {\n"
     "    local line=\" ${COMP_WORDS[*]:1:COMP_CWORD-1} \" word=${COMP_WORDS[COMP_CWORD]} next",
     "    [[ $line == \"@TYPED \"* ]] && next=\"@NEXT\"",
     "    [[ $next == -* && $word != -* ]] && return\n"
     "    COMPREPLY=($(compgen -W \"$next\" -- \"$word\"))\n"
     "}\n"
     "complete -o default -F _qpkg qpkg"},
    {"zsh",
     "#compdef qpkg\n"
     "_qpkg() {\n"
     "    local line=\" ${words[2,CURRENT-1]} \" next",
     "    [[ $line == \"@TYPED \"* ]] && next=\"@NEXT\"",
     "    if [[ $next == -* && $PREFIX != -* ]]; then _files; else compadd -- ${=next}; fi\n"
     "}\n"
     "if [[ $funcstack[1] == _qpkg ]]; then _qpkg; else compdef _qpkg qpkg; fi"},
    {"powershell",
     "Register-ArgumentCompleter -Native -CommandName qpkg, qpkg.exe -ScriptBlock {\n"
     "    param($word, $command, $cursor)\n"
     "    $before = $command.CommandElements | Select-Object -Skip 1 |\n"
     "        Where-Object { $_.Extent.EndOffset -lt $cursor }\n"
     "    $line = \" $before \"",
     "    if ($line.StartsWith('@TYPED ')) { $next = '@NEXT' }",
     "    if ($next.StartsWith('-') -and -not $word.StartsWith('-')) { return }\n"
     "    $next.Split(' ') | Where-Object { $_.StartsWith($word) }\n"
     "}"},
};

static bool run_completions(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    const char *shell = invocation->operands.items[0];
    for (size_t i = 0; i < COUNT_OF(shells); i++) {
        if (!text_equal(shells[i].name, shell))
            continue;
        Suggestions all = suggestions_make(invocation);
        print_line("%s", shells[i].head);
        FOR_EACH (const Suggestion, suggestion, all) {
            const char *typed =
                text_format(arena, "%s%s", suggestion->typed[0] ? " " : "", suggestion->typed);
            const char *line = text_replace(arena, shells[i].line, "@TYPED", typed);
            print_line("%s",
                       text_replace(arena, line, "@NEXT", text_join(arena, suggestion->next, " ")));
        }
        print_line("%s", shells[i].tail);
        return true;
    }
    error_set(err, ERROR_USAGE, "there are no completions for `%s`", shell);
    return fail_with_hint(err, "the shells are bash, zsh and powershell");
}

const Command cmd_completions = {
    .name = "completions",
    .operands = "SHELL",
    .summary = "Print the completion script for bash, zsh or powershell",
    .details = "bash:        source <(qpkg completions bash)\n"
               "zsh:         source <(qpkg completions zsh), after compinit\n"
               "PowerShell:  qpkg completions powershell | Out-String | Invoke-Expression",
    .run = run_completions,
};
