/* Runs a child: with its words quoted, its own handles and no shell. */
#include "os/windows/pipe.h"

#include <string.h>

enum { EXIT_KILLED = 128 + 9 };

/* As the C runtime reads it back: backslashes count double only before a quote. */
static void word_add(Buffer *line, const char *word)
{
    bool is_quoted = !word[0] || strpbrk(word, " \t\n\v\"");
    buffer_add_text(line, is_quoted ? "\"" : "");
    for (; *word; word++) {
        char next = word[strspn(word, "\\")];
        if (is_quoted && (next == '"' || next == '\0'))
            buffer_add_text(line, "\\");
        buffer_add(line, word, 1);
    }
    buffer_add_text(line, is_quoted ? "\"" : "");
}

static wchar_t *command_line(Arena *arena, const char *program, TextList arguments)
{
    Buffer line = {.arena = arena};
    word_add(&line, program);
    for (size_t i = 1; i < arguments.count; i++) {
        buffer_add_text(&line, " ");
        word_add(&line, arguments.items[i]);
    }
    return wide_from_text(arena, buffer_text(&line));
}

static int compare_names(const void *a, const void *b)
{
    const wchar_t *first = *(const wchar_t *const *)a, *second = *(const wchar_t *const *)b;
    /* A name may begin with `=`. */
    return CompareStringOrdinal(first, (int)wcscspn(first + 1, L"=") + 1, second,
                                (int)wcscspn(second + 1, L"=") + 1, TRUE) -
           CSTR_EQUAL;
}

typedef const wchar_t *Variable;
typedef LIST(Variable) Variables;

static void variables_set(Arena *arena, Variables *variables, Variable variable)
{
    FOR_EACH (Variable, earlier, *variables) {
        if (compare_names(earlier, &variable) == 0) {
            *earlier = variable;
            return;
        }
    }
    LIST_PUSH(arena, variables, variable);
}

static void *environment_block(Arena *arena, const OsCommand *command)
{
    Variables variables = {0};
    wchar_t *own = GetEnvironmentStringsW();
    for (Variable at = own; at && *at && !command->is_isolated; at += wcslen(at) + 1)
        LIST_PUSH(arena, &variables, at);
    FOR_EACH (Text, variable, command->variables)
        variables_set(arena, &variables, wide_from_text(arena, *variable));
    LIST_SORT(&variables, compare_names);
    Buffer block = {.arena = arena};
    FOR_EACH (Variable, variable, variables)
        buffer_add(&block, *variable, (wcslen(*variable) + 1) * sizeof(wchar_t));
    buffer_add(&block, L"\0", sizeof L"\0");
    FreeEnvironmentStringsW(own);
    return block.data;
}

static bool process_create(Arena *arena, const OsCommand *command, STARTUPINFOEXW *startup,
                           PROCESS_INFORMATION *child)
{
    const char *program = path_for_programs(arena, command->arguments.items[0]);
    const wchar_t *folder =
        command->folder ? wide_from_text(arena, path_for_programs(arena, command->folder)) : NULL;
    DWORD flags = CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT |
                  (GetConsoleCP() ? 0 : CREATE_NO_WINDOW);
    return CreateProcessW(wide_from_text(arena, program),
                          command_line(arena, program, command->arguments), NULL, NULL, TRUE, flags,
                          environment_block(arena, command), folder, &startup->StartupInfo, child);
}

/* It gets these three alone: with qpkg's own output, a child that hangs would hang its reader. */
static bool child_start(Arena *arena, const OsCommand *command, HANDLE streams[3],
                        PROCESS_INFORMATION *child)
{
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &size);
    STARTUPINFOEXW startup = {{.cb = sizeof startup,
                               .dwFlags = STARTF_USESTDHANDLES,
                               .hStdInput = streams[OS_INPUT],
                               .hStdOutput = streams[OS_OUTPUT],
                               .hStdError = streams[OS_ERRORS]},
                              arena_alloc(arena, size, 1)};
    if (!InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size))
        return false;
    bool ok =
        UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                  streams, 3 * sizeof *streams, NULL, NULL) &&
        process_create(arena, command, &startup, child);
    DeleteProcThreadAttributeList(startup.lpAttributeList);
    return ok;
}

/* A venv's python.exe only starts the real one, so what runs out of time is ended as a job. */
static void child_finish(PROCESS_INFORMATION child, Pipe *pipes, int timeout_ms, OsOutcome *outcome)
{
    HANDLE job = CreateJobObjectW(NULL, NULL);
    bool is_in_job = job && AssignProcessToJobObject(job, child.hProcess);
    ResumeThread(child.hThread);
    DWORD code = EXIT_KILLED;
    outcome->timed_out = !pipes_collect(pipes, timeout_ms) ||
                         WaitForSingleObject(child.hProcess, timeout_ms ? (DWORD)timeout_ms
                                                                        : INFINITE) == WAIT_TIMEOUT;
    if (!outcome->timed_out)
        GetExitCodeProcess(child.hProcess, &code);
    else if (!is_in_job || !TerminateJobObject(job, code))
        TerminateProcess(child.hProcess, code);
    outcome->exit_code = (int)code;
    outcome->output = buffer_text(&pipes[PIPE_OUTPUT].received);
    outcome->errors = buffer_text(&pipes[PIPE_ERRORS].received);
    CloseHandle(child.hThread);
    CloseHandle(child.hProcess);
    CloseHandle(job);
}

/* A handle of its own for each of the child's streams, as the list of handles demands. */
static HANDLE stream_share(DWORD stream)
{
    HANDLE self = GetCurrentProcess(), copy = NULL;
    DuplicateHandle(self, GetStdHandle(stream), self, &copy, 0, TRUE, DUPLICATE_SAME_ACCESS);
    return copy;
}

static bool run_piped(Arena *arena, const OsCommand *command, Pipe *pipes, OsOutcome *outcome,
                      Error *err)
{
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    HANDLE input = command->is_foreground ? stream_share(STD_INPUT_HANDLE) : NULL;
    HANDLE streams[] = {
        input ? input
              : CreateFileW(L"NUL", GENERIC_READ, SHARE_ALL, &inherited, OPEN_EXISTING, 0, NULL),
        command->is_foreground ? stream_share(STD_ERROR_HANDLE) : pipes[PIPE_OUTPUT].writing,
        command->is_foreground ? stream_share(STD_ERROR_HANDLE) : pipes[PIPE_ERRORS].writing};
    PROCESS_INFORMATION child;
    bool ok = child_start(arena, command, streams, &child) ||
              fail_windows(err, "run", command->arguments.items[0]);
    for (int i = 0; i < (command->is_foreground ? 3 : 1); i++)
        CloseHandle(streams[i]);
    if (ok)
        child_finish(child, pipes, command->timeout_ms, outcome);
    return ok;
}

static BOOL WINAPI interrupt_ignore(DWORD event)
{
    return event == CTRL_C_EVENT;
}

bool os_run(Arena *arena, const OsCommand *command, OsOutcome *outcome, Error *err)
{
    const char *program = command->arguments.items[0];
    const char *lower = text_lower(arena, os_absolute_path(arena, program));
    /* Windows would hand it to cmd.exe, which reads the words by rules of its own. */
    if (text_ends_with(lower, ".bat") || text_ends_with(lower, ".cmd"))
        return fail(err, "could not run `%s`: it is a batch file, not a program", program);
    Pipe pipes[PIPE_COUNT];
    if (command->is_foreground)
        SetConsoleCtrlHandler(interrupt_ignore, TRUE);
    bool ok = (pipes_open(arena, pipes) || fail_windows(err, "run", program)) &&
              run_piped(arena, command, pipes, outcome, err);
    pipes_close(pipes);
    if (command->is_foreground)
        SetConsoleCtrlHandler(interrupt_ignore, FALSE);
    return ok;
}
