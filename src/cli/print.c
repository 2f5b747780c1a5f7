#include "cli/print.h"

#include "wrap/url.h"

#include <string.h>

#define RED "\033[1;31m"
#define YELLOW "\033[1;33m"
#define CYAN "\033[1;36m"
#define BOLD "\033[1m"
#define PLAIN "\033[0m"

enum { BAR_WIDTH = 30, BAR_INTERVAL_MS = 100 };

static struct {
    Verbosity verbosity;
    int bar_length; /* of the progress bar that is showing */
    int64_t bar_drawn;
} console = {.verbosity = VERBOSITY_NORMAL};

void print_set_verbosity(Verbosity verbosity)
{
    console.verbosity = verbosity;
}

static void sanitized_add(Buffer *line, const char *text, const char *line_break)
{
    for (Bytes rest = bytes_of(urls_hide_logins(line->arena, text)); rest.size;) {
        size_t length = text_character_length(rest);
        if (rest.data[0] == '\t' || text_harmless_length(rest))
            buffer_add(line, rest.data, length);
        else
            buffer_add_text(line, rest.data[0] == '\n' ? line_break : "?");
        length = length ? length : 1;
        rest = (Bytes){rest.data + length, rest.size - length};
    }
}

static void bar_clear(void)
{
    Arena scratch = {0};
    if (console.bar_length)
        os_print(OS_ERRORS, text_format(&scratch, "\r%*s\r", console.bar_length, ""));
    arena_release(&scratch);
    console.bar_length = 0;
}

/* In one write, so that the lines of processes that share a terminal do not mix. */
static void line_write(OsStream stream, const char *colour, const char *label, const char *text)
{
    Arena scratch = {0};
    Buffer line = {.arena = &scratch};
    bool is_coloured = colour && os_shows_colour(OS_ERRORS) && !os_variable(&scratch, "NO_COLOR") &&
                       !text_equal(os_variable(&scratch, "TERM"), "dumb");
    buffer_format(&line, "%s%s%s", is_coloured ? colour : "", label, is_coloured ? PLAIN : "");
    /* Indented, what a server wrote cannot pass for a hint of ours. */
    sanitized_add(&line, text, label[0] ? "\n    " : "\n");
    buffer_add_text(&line, "\n");
    bar_clear();
    os_print(stream, buffer_text(&line));
    arena_release(&scratch);
}

static void line_format(OsStream stream, const char *format, va_list arguments)
{
    Arena scratch = {0};
    line_write(stream, NULL, "", text_format_list(&scratch, format, arguments));
    arena_release(&scratch);
}

void print_status(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (console.verbosity != VERBOSITY_QUIET)
        line_format(OS_ERRORS, format, arguments);
    va_end(arguments);
}

void print_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    line_format(OS_OUTPUT, format, arguments);
    va_end(arguments);
}

static void bar_draw(const Event *event)
{
    static const char full[BAR_WIDTH + 1] = "==============================";
    if (event->done == event->total) {
        bar_clear();
        return;
    }
    if (os_milliseconds() - console.bar_drawn < BAR_INTERVAL_MS || !os_is_terminal(OS_ERRORS))
        return;
    Arena scratch = {0};
    Buffer bar = {.arena = &scratch};
    sanitized_add(&bar,
                  text_format(&scratch, "%.20s [%-*.*s] %s of %s", event->text, BAR_WIDTH,
                              (int)(event->done * BAR_WIDTH / event->total), full,
                              text_size(&scratch, event->done), text_size(&scratch, event->total)),
                  "?");
    bar_clear();
    os_print(OS_ERRORS, buffer_text(&bar));
    console.bar_length = (int)bar.size;
    console.bar_drawn = os_milliseconds();
    arena_release(&scratch);
}

void print_event(void *listener, const Event *event)
{
    static const struct {
        Verbosity least;
        const char *colour, *label;
    } kinds[] = {
        [EVENT_WARNING] = {VERBOSITY_QUIET, YELLOW, "warning: "},
        [EVENT_NOTE] = {VERBOSITY_NORMAL, CYAN, "note: "},
        [EVENT_STEP] = {VERBOSITY_VERBOSE, NULL, ""},
        [EVENT_HOST] = {VERBOSITY_NORMAL, BOLD, "Host  "},
        [EVENT_WAITING] = {VERBOSITY_NORMAL, NULL, "Waiting for "},
        [EVENT_PROGRESS] = {VERBOSITY_NORMAL, NULL, ""},
    };
    (void)listener;
    if (console.verbosity < kinds[event->kind].least)
        return;
    if (event->kind == EVENT_PROGRESS)
        bar_draw(event);
    else
        line_write(OS_ERRORS, kinds[event->kind].colour, kinds[event->kind].label, event->text);
}

void print_error_evidence(const Error *err)
{
    for (int i = err->depth - 2; i >= 0; i--)
        line_write(OS_ERRORS, NULL, "  cause: ", err->causes[i]);
    Arena scratch = {0};
    for (const char *line = err->details; *line;) {
        size_t length = strcspn(line, "\n");
        line_write(OS_ERRORS, NULL, "  ", text_slice(&scratch, line, length));
        line += length + (line[length] == '\n');
    }
    arena_release(&scratch);
    if (err->hint[0])
        line_write(OS_ERRORS, CYAN, "hint: ", err->hint);
}

void print_error(const Error *err)
{
    line_write(OS_ERRORS, RED, "error: ", err->causes[err->depth - 1]);
    print_error_evidence(err);
}

char *print_prompt(Arena *arena, const char *question, OsEcho echo)
{
    Buffer line = {.arena = arena};
    sanitized_add(&line, question, "\n");
    os_print(OS_ERRORS, buffer_text(&line));
    return os_read_line(arena, echo);
}

void print_json(Arena *arena, const Json *json)
{
    os_print(OS_OUTPUT, json_print(arena, json).data);
}

void table_add(Table *table, TextList cells)
{
    TextList row = {0};
    text_list_add_all(table->arena, &row, cells);
    while (row.count > 1 && !row.items[row.count - 1][0])
        row.count--;
    LIST_PUSH(table->arena, &table->rows, row);
}

/* A row's last cell is not padded, and does not widen its column. */
void print_table(const Table *table)
{
    LIST(size_t) widths = {0};
    FOR_EACH (const TextList, row, table->rows) {
        for (size_t i = 0; i + 1 < row->count; i++) {
            if (i == widths.count)
                LIST_PUSH(table->arena, &widths, 0);
            size_t length = strlen(row->items[i]);
            widths.items[i] = length > widths.items[i] ? length : widths.items[i];
        }
    }
    FOR_EACH (const TextList, row, table->rows) {
        Buffer line = {.arena = table->arena};
        for (size_t i = 0; i < row->count; i++)
            buffer_format(&line, "%-*s",
                          i + 1 < row->count && i < widths.count ? (int)widths.items[i] + 2 : 0,
                          row->items[i]);
        print_line("%s", buffer_text(&line));
    }
}
