#include "format/distribution.h"

#include "base/path.h"
#include "model/name.h"

#include <string.h>

const char *distribution_folder(Arena *arena, const Build *build)
{
    return text_format(arena, "%s-%s.dist-info", name_for_files(arena, build->name),
                       build->version.text);
}

bool distribution_is_folder_of(Arena *arena, const char *folder, const char *name)
{
    if (!text_matches(folder, "*-*.dist-info"))
        return false;
    const char *stem = text_slice(arena, folder, strlen(folder) - strlen(".dist-info"));
    const char *dash = strrchr(stem, '-');
    return text_equal(name_fold(arena, text_slice(arena, stem, (size_t)(dash - stem))), name);
}

const PackageFile *distribution_own_metadata(Arena *arena, const Manifest *manifest)
{
    FOR_EACH (const PackageFile, file, manifest->files) {
        if (!text_matches(file->path, "python/*.dist-info/METADATA"))
            continue;
        TextList parts = text_split(arena, file->path, '/');
        if (parts.count == 3 &&
            distribution_is_folder_of(arena, parts.items[1], manifest->build.name))
            return file;
    }
    return NULL;
}

TextList distribution_requires_dist(Arena *arena, const Build *build)
{
    const char *minor = requirement_text(build->needs, "torch");
    const char *exact = requirement_text(build->needs, "torch_exact");
    const char *least = requirement_text(build->needs, "torch_stable");
    TextList lines = {0};
    FOR_EACH (const Spec, spec, build->depends)
        LIST_PUSH(arena, &lines, spec_text(arena, spec));
    if (minor)
        LIST_PUSH(arena, &lines, text_format(arena, "torch==%s.*", minor));
    /* PyPI's torch has its `+cu124` in `__version__`, and not in its metadata. */
    if (exact)
        LIST_PUSH(arena, &lines,
                  text_format(arena, "torch==%.*s", (int)strcspn(exact, "+"), exact));
    if (least)
        LIST_PUSH(arena, &lines, text_format(arena, "torch>=%s", least));
    return lines;
}

static void field_add(Buffer *metadata, const char *key, const char *value)
{
    if (value && *value)
        buffer_format(metadata, "%s: %s\n", key, value);
}

static Bytes metadata_print(Arena *arena, const Manifest *manifest)
{
    const Build *build = &manifest->build;
    TextList requirements = distribution_requires_dist(arena, build);
    Buffer metadata = {.arena = arena};
    buffer_format(&metadata, "Metadata-Version: 2.1\nName: %s\nVersion: %s\n", build->name,
                  build->version.text);
    field_add(&metadata, "Summary", manifest->summary);
    field_add(&metadata, "License", manifest->license);
    FOR_EACH (Text, requirement, requirements)
        field_add(&metadata, "Requires-Dist", *requirement);
    return buffer_bytes(&metadata);
}

static Bytes top_level_print(Arena *arena, TextList modules)
{
    TextList lines = {0};
    FOR_EACH (Text, module, modules)
        text_list_add_once(arena, &lines,
                           text_format(arena, "%s\n", name_top_level(arena, *module)));
    return bytes_of(text_join(arena, lines, ""));
}

NamedFiles distribution_files(Arena *arena, const Manifest *manifest, bool has_loader)
{
    static const char entry_points[] =
        "[pyinstaller40]\nhook-dirs = qpkg_loader.freezing:hook_folders\n";
    TextList modules = manifest->build.provides.modules;
    NamedFiles files = {0};
    LIST_PUSH(arena, &files, (NamedFile){"METADATA", metadata_print(arena, manifest)});
    if (modules.count)
        LIST_PUSH(arena, &files, (NamedFile){"top_level.txt", top_level_print(arena, modules)});
    if (modules.count && has_loader)
        LIST_PUSH(arena, &files, (NamedFile){"entry_points.txt", bytes_of(entry_points)});
    return files;
}

/* With an origin, `pip freeze` prints `NAME @ URL`. A bare name would be looked up on PyPI, where
 * anybody may have registered it. */
NamedFiles distribution_installer_files(Arena *arena, const Build *build)
{
    const char *origin = text_format(arena, "{\"url\": \"qpkg://%s/%s\", \"archive_info\": {}}\n",
                                     build->name, build->version.text);
    NamedFiles files = {0};
    LIST_PUSH(arena, &files, (NamedFile){"INSTALLER", bytes_of("qpkg\n")});
    LIST_PUSH(arena, &files, (NamedFile){"direct_url.json", bytes_of(origin)});
    return files;
}

bool distribution_is_installer_file(Arena *arena, const char *path)
{
    return text_matches(path, "python/*.dist-info/*") &&
           text_matches_any(arena, path_name(path), "INSTALLER direct_url.json RECORD") &&
           text_equal(path_parent(arena, path_parent(arena, path)), "python");
}
