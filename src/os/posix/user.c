/* The user's variables and folders, the clock and the terminal. */
#include "os/os.h"

#include "base/path.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

const char *os_variable(Arena *arena, const char *name)
{
    const char *value = getenv(name);
    return value && value[0] ? text_copy(arena, value) : NULL;
}

const char *os_home_folder(Arena *arena)
{
    return os_variable(arena, "HOME");
}

const char *os_user_folder(Arena *arena, OsPurpose purpose)
{
    static const struct {
        const char *variable, *under_home;
    } places[] = {
        [OS_CONFIGURATION] = {"XDG_CONFIG_HOME", ".config"},
        [OS_STATE] = {"XDG_STATE_HOME", ".local/state"},
        [OS_CACHE] = {"XDG_CACHE_HOME", ".cache"},
    };
    const char *chosen = os_variable(arena, places[purpose].variable);
    if (chosen)
        return chosen;
    const char *home = os_home_folder(arena);
    return home ? path_join(arena, home, places[purpose].under_home) : NULL;
}

const char *os_system_folder(Arena *arena)
{
    (void)arena;
    return "/etc";
}

void os_create_for_everyone(void)
{
    umask(022);
}

const char *os_temporary_folder(Arena *arena)
{
    const char *chosen = os_variable(arena, "TMPDIR");
    return chosen ? os_absolute_path(arena, chosen) : "/tmp";
}

int64_t os_now(void)
{
    return time(NULL);
}

int64_t os_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

TextList os_start(Arena *arena, int argc, char **argv)
{
    /* A reader that goes away, as in `qpkg install X 2>&1 | head -1`, must not end the work. */
    signal(SIGPIPE, SIG_IGN);
    TextList arguments = {0};
    for (int i = 1; i < argc; i++)
        LIST_PUSH(arena, &arguments, argv[i]);
    return arguments;
}

bool os_is_terminal(OsStream stream)
{
    static const int handles[] = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};
    return isatty(handles[stream]);
}

bool os_shows_colour(OsStream stream)
{
    return os_is_terminal(stream);
}

void os_print(OsStream stream, const char *text)
{
    if (stream == OS_ERRORS)
        fflush(stdout);
    fputs(text, stream == OS_ERRORS ? stderr : stdout);
}

bool os_finish_output(Error *err)
{
    return (fflush(stdout) == 0 && !ferror(stdout)) || errno == EPIPE ||
           fail(err, "could not write the output: %s", strerror(errno));
}

const char *os_quote_word(Arena *arena, const char *word)
{
    if (text_is_made_of(word, LETTERS DIGITS "/._-+:@,"))
        return word;
    return text_format(arena, "'%s'", text_replace(arena, word, "'", "'\\''"));
}

static char *read_line(Arena *arena)
{
    Buffer line = {.arena = arena};
    int next;
    while ((next = getchar()) != EOF && next != '\n')
        if (next != '\r')
            buffer_add(&line, &(char){(char)next}, 1);
    return next == EOF && line.size == 0 ? NULL : text_copy(arena, buffer_text(&line));
}

char *os_read_line(Arena *arena, OsEcho echo)
{
    struct termios before;
    if (echo == OS_SHOW_TYPING || tcgetattr(STDIN_FILENO, &before) != 0)
        return read_line(arena);
    struct termios hidden = before;
    hidden.c_lflag = (hidden.c_lflag & ~(tcflag_t)ECHO) | ECHONL;
    tcsetattr(STDIN_FILENO, TCSANOW, &hidden);
    char *line = read_line(arena);
    tcsetattr(STDIN_FILENO, TCSANOW, &before);
    return line;
}
