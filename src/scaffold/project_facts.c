#include "scaffold/project_facts.h"

#include "base/path.h"
#include "format/toml.h"
#include "format/wheel_metadata.h"
#include "model/name.h"
#include "os/os.h"
#include "scaffold/python_literals.h"

#include <string.h>

enum { LICENSE_LIMIT = 80, SWITCH_LIMIT = 16 };

/* The texts are empty where there is no such file. */
typedef struct {
    Arena *arena;
    const char *folder;
    const char *setup, *configuration, *cmake;
    TomlValues pyproject;
} Project;

static const char *file_text(const Project *project, const char *name)
{
    Arena *arena = project->arena;
    Bytes bytes = os_file_contents(arena, path_join(arena, project->folder, name), 16 * MIB);
    return bytes.data ? text_replace(arena, bytes_skip_bom(bytes).data, "\r\n", "\n") : "";
}

bool project_is_in(Arena *arena, const char *folder)
{
    return os_is_file(path_join(arena, folder, "setup.py")) ||
           os_is_file(path_join(arena, folder, "pyproject.toml"));
}

static const char *pyproject_text(const Project *project, const char *path)
{
    TomlValues values = toml_select(project->arena, project->pyproject, path);
    return values.count && values.items[0]->kind == TOML_STRING ? values.items[0]->text : NULL;
}

/* From the `[metadata]` of `setup.cfg`, unless that only says where to look. */
static const char *configuration_text(const Project *project, const char *key)
{
    Arena *arena = project->arena;
    TextList lines = text_split(arena, project->configuration, '\n');
    bool is_inside = false;
    FOR_EACH (Text, line, lines) {
        TextList sides = text_split(arena, *line, '=');
        is_inside = **line == '[' ? text_equal(*line, "[metadata]") : is_inside;
        if (is_inside && sides.count == 2 && text_equal(sides.items[0], key))
            return text_matches_any(arena, sides.items[1], "attr:* file:*") ? NULL : sides.items[1];
    }
    return NULL;
}

static const char *declared(const Project *project, const char *key)
{
    Arena *arena = project->arena;
    const char *text = pyproject_text(project, text_format(arena, "project.%s", key));
    text = text ? text : pyproject_text(project, text_format(arena, "project.%s.text", key));
    text = text ? text : pyproject_text(project, text_format(arena, "tool.poetry.%s", key));
    text = text ? text : python_setup_text(arena, project->setup, key);
    text = text ? text : configuration_text(project, key);
    return text && text_is_printable(text) ? text : NULL;
}

/* Where projects keep a version that their build reads. */
static const char *version_find(const Project *project, const char *name)
{
    static const char *const places[] = {"@/__init__.py",    "@/version.py",
                                         "@/_version.py",    "src/@/__init__.py",
                                         "src/@/version.py", "src/@/_version.py"};
    Arena *arena = project->arena;
    const char *module = name_for_files(arena, name_fold(arena, name)), *version = NULL;
    for (size_t i = 0; i < COUNT_OF(places) && !version; i++)
        version = python_variable_text(
            arena, file_text(project, text_replace(arena, places[i], "@", module)), "__version__");
    const char *file = pyproject_text(project, "tool.setuptools.dynamic.version.file");
    return version && !file ? version
                            : text_trim(arena, file_text(project, file ? file : "version.txt"));
}

/* An sdist's PKG-INFO has what its build has computed. */
static bool identity_read(const Project *project, ProjectFacts *facts, Error *err)
{
    Arena *arena = project->arena;
    const char *text = file_text(project, "PKG-INFO");
    WheelMetadata metadata;
    if (!*text) {
        *facts = (ProjectFacts){declared(project, "name"), declared(project, "version"),
                                declared(project, "description"),
                                .license = declared(project, "license")};
        if (facts->name && !facts->version)
            facts->version = version_find(project, facts->name);
        return true;
    }
    text = text_replace(arena, text, "\nLicense: UNKNOWN\n", "\n");
    if (!wheel_metadata_parse(arena, bytes_of(text), &metadata, err))
        return fail_while(err, "could not read its `PKG-INFO`");
    *facts = (ProjectFacts){metadata.name, metadata.version.text, metadata.summary,
                            .license = metadata.license};
    return true;
}

/* Whether `setup.py` does more with the name than import it. */
static bool is_used(const Project *project, const char *name)
{
    const char *first = strstr(project->setup, name);
    return first && (first[strlen(name)] == '(' || strstr(first + 1, name));
}

static void needs_read(const Project *project, ProjectFacts *facts)
{
    Arena *arena = project->arena;
    TomlValues needs = toml_select(arena, project->pyproject, "build-system.requires.*");
    bool has_cmake_torch = strstr(project->cmake, "find_package(Torch") != NULL;
    bool has_cmake_cuda = has_cmake_torch && strstr(project->cmake, "CUDA");
    facts->uses_torch = has_cmake_torch || strstr(project->setup, "import torch") ||
                        strstr(project->setup, "from torch.") ||
                        strstr(project->setup, "from torch ");
    FOR_EACH (TomlValueRef, need, needs) {
        PipRequirement requirement;
        Error unreadable;
        facts->uses_torch |=
            (*need)->kind == TOML_STRING &&
            pip_requirement_parse(arena, (*need)->text, &requirement, &unreadable) &&
            text_equal(requirement.name, "torch");
    }
    facts->uses_cuda = facts->uses_torch && (has_cmake_cuda || is_used(project, "CUDAExtension"));
    facts->builds_without_cuda =
        is_used(project, "CppExtension") || strstr(project->cmake, "enable_language(CUDA");
}

/* Strings in capitals with `FORCE_` in them. */
static void switches_read(const Project *project, ProjectFacts *facts)
{
    Arena *arena = project->arena;
    TextList words = text_split_at(arena, project->setup, "()[],=\n");
    FOR_EACH (Text, word, words)
        if (facts->switches.count < SWITCH_LIMIT &&
            text_is_made_of(*word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_\"'" DIGITS) &&
            text_matches_any(arena, *word, "\"*FORCE_*\" '*FORCE_*'"))
            text_list_add_once(arena, &facts->switches,
                               text_slice(arena, *word + 1, strlen(*word) - 2));
}

bool project_facts_read(Arena *arena, const char *folder, ProjectFacts *facts, Error *err)
{
    Project project = {arena, .folder = folder};
    project.setup = file_text(&project, "setup.py");
    project.configuration = file_text(&project, "setup.cfg");
    project.cmake = file_text(&project, "CMakeLists.txt");
    if (!project_is_in(arena, folder))
        return fail(err, "it has neither `setup.py` nor `pyproject.toml`");
    if (!toml_parse(arena, file_text(&project, "pyproject.toml"), &project.pyproject, err))
        return fail_while(err, "could not read its `pyproject.toml`");
    if (!identity_read(&project, facts, err))
        return false;
    if (facts->license && strlen(facts->license) > LICENSE_LIMIT)
        facts->license = NULL;
    needs_read(&project, facts);
    switches_read(&project, facts);
    return true;
}
