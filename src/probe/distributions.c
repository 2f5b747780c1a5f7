#include "probe/distributions.h"

#include "base/path.h"
#include "model/name.h"
#include "model/version.h"
#include "os/os.h"

#include <string.h>

#define METADATA_LIMIT (16 * MIB)

/* The fields end at the first empty line, and the description follows. */
static TextList field_values(Arena *arena, const char *path, const char *field)
{
    const char *line = os_file_contents(arena, path, METADATA_LIMIT).data;
    size_t skipped = strlen(field);
    TextList values = {0};
    while (line && !strchr("\r\n", *line)) {
        size_t length = strcspn(line, "\n");
        if (text_starts_with(line, field))
            LIST_PUSH(arena, &values,
                      text_trim(arena, text_slice(arena, line + skipped, length - skipped)));
        line += length + (line[length] != '\0');
    }
    return values;
}

static const char *version_normalise(Arena *arena, const char *text)
{
    Version version;
    Error unreadable;
    return version_parse(arena, text, &version, &unreadable) ? version.text : NULL;
}

/* `entry` is as `nncf-3.4.0.dist-info`, `nncf-3.4.0-py3.11.egg-info` or `nncf.egg-info`. */
static Distribution distribution_read(Arena *arena, const char *folder, const char *entry)
{
    const char *stem = text_slice(arena, entry, (size_t)(strrchr(entry, '.') - entry));
    const char *file = text_ends_with(entry, ".dist-info") ? "METADATA" : "PKG-INFO";
    TextList parts = text_split(arena, stem, '-');
    Distribution found = {name_fold(arena, parts.count ? parts.items[0] : ""),
                          parts.count > 1 ? version_normalise(arena, parts.items[1]) : NULL,
                          path_join(arena, path_join(arena, folder, entry), file)};
    TextList stated =
        found.version ? (TextList){0} : field_values(arena, found.metadata, "Version:");
    if (stated.count)
        found.version = version_normalise(arena, stated.items[0]);
    found.version = found.version ? found.version : "0";
    return found;
}

/* Uninstalling can leave an empty folder behind. An old `.egg-info` is a file. */
static bool is_installed(Arena *arena, const Distribution *distribution)
{
    return os_is_file(distribution->metadata) ||
           os_is_file(path_parent(arena, distribution->metadata));
}

Distributions distributions_list(Arena *arena, const Environment *environment)
{
    Distributions all = {0};
    FOR_EACH (Text, folder, environment->import_path) {
        TextList entries = os_folder_names(arena, *folder);
        FOR_EACH (Text, entry, entries) {
            if (!text_ends_with(*entry, ".dist-info") && !text_ends_with(*entry, ".egg-info"))
                continue;
            Distribution found = distribution_read(arena, *folder, *entry);
            if (name_is_build_label(found.name) &&
                !LIST_FIND(all, Distribution, name, found.name) && is_installed(arena, &found))
                LIST_PUSH(arena, &all, found);
        }
    }
    LIST_SORT_BY(&all, Distribution, name);
    return all;
}

TextList distribution_requirements(Arena *arena, const Distribution *distribution)
{
    return field_values(arena, distribution->metadata, "Requires-Dist:");
}
