/* Where the dynamic loader looks for a library, and loading one. */
#include "os/machine.h"

#include "base/path.h"
#include "os/os.h"

#include <dlfcn.h>
#include <string.h>

#ifdef __APPLE__
#define SEARCH_VARIABLE "DYLD_LIBRARY_PATH"
#define PRELOAD_VARIABLE "DYLD_INSERT_LIBRARIES"
#else
#define SEARCH_VARIABLE "LD_LIBRARY_PATH"
#define PRELOAD_VARIABLE "LD_PRELOAD"
#endif

/* glibc's cache of library names. Before 2.32 a table in an older format comes first. */
#define CACHE_PATH "/etc/ld.so.cache"
#define CACHE_MAGIC "glibc-ld.so.cache1.1"
#define OLD_CACHE_MAGIC "ld.so-1.7.0"
enum { CACHE_HEADER = 48, CACHE_ENTRY = 24, OLD_CACHE_HEADER = 16, OLD_CACHE_ENTRY = 12 };

static size_t word_at(Bytes bytes, size_t offset)
{
    uint32_t word;
    memcpy(&word, bytes.data + offset, sizeof word);
    return word;
}

static Bytes cache_skip_old_table(Bytes cache)
{
    if (cache.size < OLD_CACHE_HEADER || !text_starts_with(cache.data, OLD_CACHE_MAGIC))
        return cache;
    size_t start = (OLD_CACHE_HEADER + word_at(cache, 12) * OLD_CACHE_ENTRY + 7) / 8 * 8;
    return start < cache.size ? (Bytes){cache.data + start, cache.size - start} : cache;
}

static void add_cached_paths(Arena *arena, const char *name, TextList *paths)
{
    Bytes cache = cache_skip_old_table(os_file_contents(arena, CACHE_PATH, 16 * MIB));
    if (cache.size < CACHE_HEADER || !text_starts_with(cache.data, CACHE_MAGIC))
        return;
    size_t count = word_at(cache, 20);
    for (size_t i = 0; i < count && i < (cache.size - CACHE_HEADER) / CACHE_ENTRY; i++) {
        size_t key = word_at(cache, CACHE_HEADER + i * CACHE_ENTRY + 4);
        size_t path = word_at(cache, CACHE_HEADER + i * CACHE_ENTRY + 8);
        if (key < cache.size && path < cache.size && text_equal(cache.data + key, name))
            LIST_PUSH(arena, paths, cache.data + path);
    }
}

/* A preloaded `libstdc++.so.6.0.33` answers for `libstdc++.so.6`. */
static TextList preloaded_paths(Arena *arena, const char *name)
{
    TextList paths = {0}, groups = os_variable_folders(arena, PRELOAD_VARIABLE);
    FOR_EACH (Text, group, groups) {
        TextList files = text_split(arena, *group, ' ');
        FOR_EACH (Text, file, files)
            if (strchr(*file, '/') && text_starts_with(path_name(*file), name))
                LIST_PUSH(arena, &paths, *file);
    }
    return paths;
}

OsLibraryPlaces os_library_places(Arena *arena, const char *name)
{
    TextList usual = TEXT_LIST("/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/lib64",
                               "/usr/lib64", "/lib", "/usr/lib");
    OsLibraryPlaces places = {.preloaded = preloaded_paths(arena, name)};
    TextList folders = os_variable_folders(arena, SEARCH_VARIABLE);
    FOR_EACH (Text, folder, folders)
        LIST_PUSH(arena, &places.by_user, path_join(arena, *folder, name));
    add_cached_paths(arena, name, &places.by_system);
    FOR_EACH (Text, folder, usual)
        LIST_PUSH(arena, &places.by_system, path_join(arena, *folder, name));
    return places;
}

void *os_load_library(Arena *arena, const char *name, const char **why)
{
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        *why = text_format(arena, "%s", dlerror());
    return library;
}

OsFunction os_library_function(void *library, const char *name)
{
    /* ISO C has no cast from an object pointer to a function pointer. */
    union {
        void *address;
        OsFunction function;
    } found = {dlsym(library, name)};
    return found.function;
}
