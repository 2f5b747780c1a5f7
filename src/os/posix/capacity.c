/* How much of the machine this process may use. Linux tells that in files, which others lack. */
#include "os/machine.h"

#include "base/path.h"
#include "os/os.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CGROUPS "/sys/fs/cgroup"

static const char *file_text(Arena *arena, const char *path)
{
    const char *text = os_file_contents(arena, path, 64 * KIB).data;
    return text ? text : "";
}

/* The rest of the line that starts with `key`; empty when there is none. */
static const char *file_value(Arena *arena, const char *path, const char *key)
{
    TextList lines = text_split(arena, file_text(arena, path), '\n');
    FOR_EACH (Text, line, lines)
        if (text_starts_with(*line, key))
            return *line + strlen(key);
    return "";
}

/* 0 for `max`, for -1 and for a file that is not there, which all mean that there is no limit. */
static uint64_t number_of(const char *text)
{
    long long number = strtoll(text, NULL, 10);
    return number > 0 ? (uint64_t)number : 0;
}

static uint64_t limited(uint64_t value, uint64_t limit)
{
    return limit && limit < value ? limit : value;
}

/* This process's groups and all above them, in either version of cgroups. A container has its own
 * at the top, whatever path is listed. */
static TextList cgroup_folders(Arena *arena, const char *controller)
{
    TextList lines = text_split(arena, file_text(arena, "/proc/self/cgroup"), '\n'), folders = {0};
    FOR_EACH (Text, line, lines) {
        const char *path = strchr(*line, '/');
        if (!path)
            continue;
        TextList fields =
            text_split_at(arena, text_slice(arena, *line, (size_t)(path - *line)), ":,");
        if (fields.count > 1 && !text_list_has(fields, controller))
            continue;
        const char *top = fields.count > 1 ? path_join(arena, CGROUPS, controller) : CGROUPS;
        for (; !text_equal(path, "/"); path = path_parent(arena, path))
            LIST_PUSH(arena, &folders, text_format(arena, "%s%s", top, path));
        LIST_PUSH(arena, &folders, top);
    }
    return folders;
}

/* From `0-3,8`. */
static uint64_t ranges_count(Arena *arena, const char *list)
{
    TextList ranges = text_split(arena, list, ',');
    uint64_t count = 0;
    FOR_EACH (Text, range, ranges) {
        const char *dash = strchr(*range, '-');
        count += 1 + (dash ? number_of(dash + 1) - number_of(*range) : 0);
    }
    return count;
}

/* The processors that a group's share of time comes to, rounded up; 0 for no limit. */
static uint64_t cgroup_processors(Arena *arena, const char *folder)
{
    const char *both = file_text(arena, path_join(arena, folder, "cpu.max"));
    const char *space = strchr(both, ' ');
    uint64_t quota =
        number_of(space ? both : file_text(arena, path_join(arena, folder, "cpu.cfs_quota_us")));
    uint64_t period =
        number_of(space ? space : file_text(arena, path_join(arena, folder, "cpu.cfs_period_us")));
    return period ? (quota + period - 1) / period : 0;
}

size_t os_processor_count(Arena *arena)
{
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    const char *allowed = file_value(arena, "/proc/self/status", "Cpus_allowed_list:");
    uint64_t count = limited(online > 0 ? (uint64_t)online : 1, ranges_count(arena, allowed));
    TextList folders = cgroup_folders(arena, "cpu");
    FOR_EACH (Text, folder, folders)
        count = limited(count, cgroup_processors(arena, *folder));
    return (size_t)count;
}

uint64_t os_available_memory(Arena *arena)
{
    uint64_t whole = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t bytes =
        limited(whole, KIB * number_of(file_value(arena, "/proc/meminfo", "MemAvailable:")));
    TextList folders = cgroup_folders(arena, "memory");
    TextList names = TEXT_LIST("memory.max", "memory.high", "memory.limit_in_bytes");
    FOR_EACH (Text, folder, folders)
        FOR_EACH (Text, name, names)
            bytes = limited(bytes, number_of(file_text(arena, path_join(arena, *folder, *name))));
    return bytes;
}
