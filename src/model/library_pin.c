#include "model/library_pin.h"

#include "model/name.h"

#include <string.h>

LibraryPin library_pin_split(Arena *arena, const char *text)
{
    const char *mark = text ? strstr(text, "==") : NULL;
    if (!mark)
        return (LibraryPin){0};
    const char *name = text_trim(arena, text_slice(arena, text, (size_t)(mark - text)));
    return name_is_build_label(name)
               ? (LibraryPin){name_fold(arena, name), text_trim(arena, mark + 2)}
               : (LibraryPin){0};
}

LibraryPin library_pin_of(Arena *arena, const Build *build)
{
    return library_pin_split(arena, requirement_text(build->needs, "library"));
}

static bool public_version_parse(Arena *arena, const char *text, Version *version)
{
    Error unreadable;
    return version_parse(arena, text_slice(arena, text, strcspn(text, "+")), version, &unreadable);
}

const char *library_pin_normalise(Arena *arena, const char *text)
{
    LibraryPin pin = library_pin_split(arena, text);
    Version version;
    return pin.name && public_version_parse(arena, pin.version, &version)
               ? text_format(arena, "%s==%s", pin.name, version.text)
               : NULL;
}

bool library_versions_match(Arena *arena, const char *a, const char *b)
{
    Version first, second;
    return public_version_parse(arena, a, &first) && public_version_parse(arena, b, &second) &&
           version_compare(&first, &second) == 0;
}

static const char *version_if_named(const char *text, const char *name)
{
    size_t length = strlen(name);
    return text_starts_with(text, name) && text_starts_with(text + length, "==") ? text + length + 2
                                                                                 : NULL;
}

const char *library_version_on(const Host *host, const char *name)
{
    FOR_EACH (Text, text, host->libraries)
        if (version_if_named(*text, name))
            return version_if_named(*text, name);
    return NULL;
}

void library_pin_set(Arena *arena, Host *host, LibraryPin pin)
{
    TextList libraries = {0};
    FOR_EACH (Text, text, host->libraries)
        if (!version_if_named(*text, pin.name))
            LIST_PUSH(arena, &libraries, *text);
    LIST_PUSH(arena, &libraries, text_format(arena, "%s==%s", pin.name, pin.version));
    text_list_sort(&libraries);
    host->libraries = libraries;
}
