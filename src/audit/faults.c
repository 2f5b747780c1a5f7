#include "audit/faults.h"

#include <string.h>

/* For the last line, which counts what is left out. */
enum { SPARE_ROOM = 64 };

void faults_add(Arena *arena, Faults *faults, const char *path, const Error *err)
{
    LIST_PUSH(arena, faults,
              (Fault){path, text_copy(arena, err->causes[0]), text_copy(arena, err->details),
                      text_copy(arena, err->hint)});
}

static bool fail_for_one(const Fault *fault, Error *err)
{
    error_set(err, ERROR_OTHER, "%s", fault->cause);
    error_detail(err, "%s", fault->details);
    error_hint(err, "%s", fault->remedy);
    return fault->path ? fail_while(err, "`%s` fails the audit", fault->path) : false;
}

static const char *fault_text(Arena *arena, const Fault *fault)
{
    Buffer text = {.arena = arena};
    if (fault->path)
        buffer_format(&text, "`%s`: ", fault->path);
    buffer_add_text(&text, fault->cause);
    TextList details = text_split(arena, fault->details, '\n');
    FOR_EACH (Text, line, details)
        buffer_format(&text, "\n    %s", *line);
    return buffer_text(&text);
}

/* Lists the faults from `first` on that share its remedy, and then that. Gives their number. */
static size_t group_list(Arena *arena, Faults faults, const Fault *first, size_t room, Error *err)
{
    const char *remedy = *first->remedy ? text_format(arena, "  remedy: %s", first->remedy) : NULL;
    size_t end = strlen(err->details) + room, listed = 0;
    for (const Fault *fault = first; fault < faults.items + faults.count; fault++) {
        if (!text_equal(fault->remedy, first->remedy))
            continue;
        const char *text = fault_text(arena, fault);
        if (strlen(err->details) + strlen(text) + (remedy ? strlen(remedy) : 0) + 2 > end)
            break;
        error_detail(err, "%s", text);
        listed++;
    }
    if (listed && remedy)
        error_detail(err, "%s", remedy);
    return listed;
}

/* A long run of one fault must leave room for the others, so each remedy keeps a share. */
static size_t room_for_group(const Error *err, size_t groups_left)
{
    enum { SHARE = 400 };
    size_t room = sizeof err->details - SPARE_ROOM - strlen(err->details);
    size_t reserved = (groups_left - 1) * SHARE;
    return room > reserved + SHARE ? room - reserved : room < SHARE ? room : SHARE;
}

bool faults_report(Arena *arena, Faults faults, Error *err)
{
    if (faults.count < 2)
        return faults.count == 0 || fail_for_one(faults.items, err);
    Faults firsts = {0};
    FOR_EACH (const Fault, fault, faults)
        if (!LIST_FIND(firsts, Fault, remedy, fault->remedy))
            LIST_PUSH(arena, &firsts, *fault);
    error_set(err, ERROR_OTHER, "the audit found %zu faults", faults.count);
    size_t listed = 0;
    for (size_t i = 0; i < firsts.count; i++)
        listed +=
            group_list(arena, faults, LIST_FIND(faults, Fault, remedy, firsts.items[i].remedy),
                       room_for_group(err, firsts.count - i), err);
    if (listed < faults.count)
        error_detail(err, "and %zu more", faults.count - listed);
    return false;
}
