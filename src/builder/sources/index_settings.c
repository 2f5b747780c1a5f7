#include "builder/sources/index_settings.h"

#include "base/path.h"
#include "format/pip_config.h"
#include "os/os.h"

#include <string.h>

#define PYPI "https://pypi.org/simple"

static void file_add(Arena *arena, TextList *texts, const char *path)
{
    Bytes contents = os_file_contents(arena, path, MIB);
    if (contents.data)
        LIST_PUSH(arena, texts, bytes_skip_bom(contents).data);
}

/* `folder` may be NULL. */
static void folder_add(Arena *arena, TextList *texts, const char *folder, const char *below)
{
    if (!folder)
        return;
    file_add(arena, texts, text_format(arena, "%s/%spip.conf", folder, below));
    file_add(arena, texts, text_format(arena, "%s/%spip.ini", folder, below));
}

/* The contents of pip's files on any platform. A later one overrides an earlier one. */
static TextList files_read(Arena *arena, const char *prefix)
{
    const char *named = os_variable(arena, "PIP_CONFIG_FILE"), *home = os_home_folder(arena);
    const char *shared = os_variable(arena, "XDG_CONFIG_DIRS");
    TextList texts = {0}, folders = text_split(arena, shared ? shared : "/etc/xdg", ':');
    if (text_equal(named, "/dev/null") || text_equal(named, "nul"))
        return texts;
    FOR_EACH (Text, folder, folders)
        folder_add(arena, &texts, *folder, "pip/");
    folder_add(arena, &texts, os_system_folder(arena), "");
    folder_add(arena, &texts, "/Library/Application Support", "pip/");
    folder_add(arena, &texts, os_variable(arena, "ProgramData"), "pip/");
    if (!named || !os_is_file(named)) {
        folder_add(arena, &texts, home, ".pip/");
        folder_add(arena, &texts, home, "pip/");
        folder_add(arena, &texts, os_user_folder(arena, OS_CONFIGURATION), "pip/");
        folder_add(arena, &texts, home, "Library/Application Support/pip/");
    }
    folder_add(arena, &texts, prefix, "");
    if (named)
        file_add(arena, &texts, named);
    return texts;
}

/* As `pip install` would have it; empty when it is not set. */
static const char *setting_of(Arena *arena, TextList files, const char *key, const char *variable)
{
    const char *value = os_variable(arena, variable);
    TextList sections = TEXT_LIST("install", "global");
    FOR_EACH (Text, section, sections)
        for (size_t i = files.count; i > 0 && (!value || !value[0]); i--)
            value = pip_config_value(arena, files.items[i - 1], *section, key);
    return value ? value : "";
}

static const char *location_of(Arena *arena, const char *text)
{
    const char *home = os_home_folder(arena);
    if (strstr(text, "://") || text_starts_with(text, "file:"))
        return text;
    return home && text_starts_with(text, "~/") ? path_join(arena, home, text + 2)
                                                : os_absolute_path(arena, text);
}

static void locations_add(Arena *arena, TextList *locations, const char *words)
{
    TextList list = text_split_at(arena, words, "\t\r\n");
    FOR_EACH (Text, word, list)
        text_list_add_once(arena, locations, location_of(arena, *word));
}

/* uv lets an index have a name, as `NAME=URL`. */
static void uv_locations_add(Arena *arena, TextList *locations, const char *variable,
                             char separator)
{
    const char *value = os_variable(arena, variable);
    TextList list = text_split(arena, value ? value : "", separator);
    FOR_EACH (Text, word, list) {
        size_t name = strspn(*word, LETTERS DIGITS "._-");
        text_list_add_once(arena, locations,
                           location_of(arena, (*word)[name] == '=' ? *word + name + 1 : *word));
    }
}

static TextList indexes_find(Arena *arena, TextList files)
{
    TextList indexes = {0};
    locations_add(arena, &indexes, setting_of(arena, files, "index-url", "PIP_INDEX_URL"));
    if (!indexes.count)
        uv_locations_add(arena, &indexes, "UV_DEFAULT_INDEX", ' ');
    if (!indexes.count)
        uv_locations_add(arena, &indexes, "UV_INDEX_URL", ' ');
    if (!indexes.count)
        LIST_PUSH(arena, &indexes, PYPI);
    locations_add(arena, &indexes,
                  setting_of(arena, files, "extra-index-url", "PIP_EXTRA_INDEX_URL"));
    uv_locations_add(arena, &indexes, "UV_INDEX", ' ');
    uv_locations_add(arena, &indexes, "UV_EXTRA_INDEX_URL", ' ');
    return indexes;
}

IndexSettings index_settings_find(Arena *arena, const char *prefix)
{
    TextList files = files_read(arena, prefix);
    const char *no_index = text_lower(arena, setting_of(arena, files, "no-index", "PIP_NO_INDEX"));
    const char *ca_file = setting_of(arena, files, "cert", "PIP_CERT");
    IndexSettings settings = {.ca_file = ca_file[0] ? location_of(arena, ca_file) : NULL};
    settings.names_python = setting_of(arena, files, "python", "PIP_PYTHON")[0];
    if (!text_matches_any(arena, no_index, "1 y yes t true on"))
        settings.indexes = indexes_find(arena, files);
    locations_add(arena, &settings.find_links,
                  setting_of(arena, files, "find-links", "PIP_FIND_LINKS"));
    uv_locations_add(arena, &settings.find_links, "UV_FIND_LINKS", ',');
    return settings;
}
