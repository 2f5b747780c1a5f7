/* All that qpkg prints. Data goes to stdout, all else to stderr, and no text from a registry or a
 * file can steer the terminal. No line shows the login of a URL. */
#pragma once

#include "os/os.h"
#include "wrap/json.h"

typedef enum { VERBOSITY_QUIET, VERBOSITY_NORMAL, VERBOSITY_VERBOSE } Verbosity;

void print_set_verbosity(Verbosity verbosity);

/* ---- stderr ---- */

/* Left out under `--quiet`. */
void print_status(const char *format, ...) PRINTF_LIKE(1);
void print_event(void *listener, const Event *event);
void print_error(const Error *err);
/* All but its headline. */
void print_error_evidence(const Error *err);
char *print_prompt(Arena *arena, const char *question, OsEcho echo);

/* ---- stdout ---- */

void print_line(const char *format, ...) PRINTF_LIKE(1);
void print_json(Arena *arena, const Json *json);

/* Start with `Table table = {.arena = arena}`. */
typedef struct {
    Arena *arena;
    LIST(TextList) rows;
} Table;

#define TABLE_ROW(table, ...) table_add((table), TEXT_LIST(__VA_ARGS__))

void table_add(Table *table, TextList cells);
void print_table(const Table *table);
