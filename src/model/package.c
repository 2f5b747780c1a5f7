#include "model/package.h"

#include "base/name_table.h"
#include "model/name.h"

#include <string.h>

bool spec_parse(Arena *arena, const char *text, Spec *spec, Error *err)
{
    size_t length = strcspn(text, "<>=!~");
    return name_parse(arena, text_trim(arena, text_slice(arena, text, length)), &spec->name, err) &&
           range_parse(arena, text + length, &spec->range, err);
}

const char *spec_text(Arena *arena, const Spec *spec)
{
    return text_format(arena, "%s%s", spec->name, spec->range.text);
}

TextList provides_speeds_up(Arena *arena, const Provides *provides)
{
    TextList packages = {0};
    FOR_EACH (const JitExtension, extension, provides->jit)
        FOR_EACH (Text, importer, extension->importers)
            text_list_add_once(arena, &packages, name_top_level(arena, *importer));
    FOR_EACH (const Adapter, adapter, provides->adapters)
        text_list_add_once(arena, &packages, name_top_level(arena, adapter->after));
    return packages;
}

static const char *first_in_both(TextList a, TextList b)
{
    FOR_EACH (Text, item, a)
        if (text_list_has(b, *item))
            return *item;
    return NULL;
}

const char *provides_unanswered(const Provides *provides)
{
    FOR_EACH (const JitExtension, extension, provides->jit) {
        bool can_answer = extension->importers.count > 0;
        FOR_EACH (Text, fingerprint, extension->fingerprints)
            can_answer = can_answer || !text_starts_with(*fingerprint, "v1:");
        if (!can_answer)
            return extension->name;
    }
    return NULL;
}

const char *provides_owner(const Provides *provides, const char *module)
{
    FOR_EACH (Text, provided, provides->modules)
        if (name_is_within_module(module, *provided))
            return *provided;
    return NULL;
}

const char *provides_overlap(const Provides *a, const Provides *b)
{
    const char *shared = NULL;
    FOR_EACH (Text, module, a->modules)
        shared = shared ? shared : provides_owner(b, *module);
    FOR_EACH (Text, module, b->modules)
        shared = shared ? shared : provides_owner(a, *module);
    shared = shared ? shared : first_in_both(a->applications, b->applications);
    FOR_EACH (const JitExtension, ours, a->jit)
        FOR_EACH (const JitExtension, theirs, b->jit)
            if (!shared)
                shared = first_in_both(ours->fingerprints, theirs->fingerprints);
    return shared;
}

const char *build_title(Arena *arena, const Build *build)
{
    return text_format(arena, "%s %s (%s)", build->name, build->version.text, build->label);
}

const char *build_file_name(Arena *arena, const Build *build)
{
    return text_format(arena, "%s-%s-%s.qpkg", build->name, build->version.text, build->label);
}

uint64_t archive_chunk_count(const ArchiveHashes *hashes)
{
    return (hashes->size + hashes->chunk_size - 1) / hashes->chunk_size;
}

bool build_is_from_index(const Build *build)
{
    return build->registry && (build->hashes.chunks.count > 0 || build->hashes.chunks_digest);
}

const CudaCode *build_cuda(const Build *build)
{
    const Requirement *need = requirement_find(build->needs, "cuda", SHAPE_CUDA);
    return need ? &need->cuda : NULL;
}

bool builds_share_registry(const Build *a, const Build *b)
{
    return a->registry_fingerprint && b->registry_fingerprint
               ? text_equal(a->registry_fingerprint, b->registry_fingerprint)
               : text_equal(a->registry, b->registry);
}

const Build *builds_find(Builds builds, const char *name)
{
    FOR_EACH (BuildRef, build, builds)
        if (text_equal((*build)->name, name))
            return *build;
    return NULL;
}

const Build *builds_find_archive(Builds builds, const Build *build)
{
    FOR_EACH (BuildRef, each, builds)
        if (text_equal((*each)->hashes.digest, build->hashes.digest))
            return *each;
    return NULL;
}

static int compare_build_names(const void *a, const void *b)
{
    return strcmp((*(const BuildRef *)a)->name, (*(const BuildRef *)b)->name);
}

void builds_sort(Builds *builds)
{
    LIST_SORT(builds, compare_build_names);
}

Builds builds_needed_by(Arena *arena, Builds builds, const Build *build)
{
    Arena scratch = {0};
    NameTable unreached = {0};
    FOR_EACH (BuildRef, each, builds)
        if (!name_table_find(&unreached, (*each)->name) && !text_equal((*each)->name, build->name))
            *name_table_entry(&scratch, &unreached, (*each)->name) = (void *)*each;
    Builds needed = {0};
    for (size_t i = 0; i <= needed.count; i++) {
        const Build *dependant = i ? needed.items[i - 1] : build;
        FOR_EACH (const Spec, spec, dependant->depends) {
            void **found = name_table_entry(&scratch, &unreached, spec->name);
            if (*found)
                LIST_PUSH(arena, &needed, *found);
            *found = NULL;
        }
    }
    arena_release(&scratch);
    return needed;
}

static bool has_machine_code(const Build *build)
{
    return requirement_text(build->needs, "arch") || build_cuda(build);
}

bool build_is_wrapper(const Build *build)
{
    return build->depends.count && !has_machine_code(build);
}

Builds builds_wrapped_by(Arena *arena, Builds builds, const Build *build)
{
    Builds needed = build_is_wrapper(build) ? builds_needed_by(arena, builds, build) : (Builds){0};
    Builds wrapped = {0};
    FOR_EACH (BuildRef, other, needed)
        if (has_machine_code(*other))
            LIST_PUSH(arena, &wrapped, *other);
    return wrapped;
}

bool package_file_is_lent(const char *path)
{
    static const char *const patterns[] = {"lib/*.so", "lib/*.so.*", "lib/*.dylib", "lib/*.dll",
                                           "bin/*.dll"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (text_matches(path, patterns[i]) && strchr(path, '/') == strrchr(path, '/'))
            return true;
    return false;
}
