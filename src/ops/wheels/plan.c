#include "ops/wheels/plan.h"

#include "base/path.h"
#include "format/distribution.h"
#include "format/view.h"
#include "format/wheel_name.h"
#include "model/name.h"

#include <string.h>

#define PYTHON_FOLDER "python/"
#define LICENSES "LICENSE* LICENCE* COPYING* NOTICE* licenses/*"
#define LIBRARIES "*.so *.so.* *.dylib *.dll *.pyd"
/* To pip or to Python, these mean something else at the top of site-packages. */
#define RESERVED_NAMES "*.dist-info *.data *.pth *.start qpkg_*.loader"

extern const NamedFiles loader_files;

typedef struct {
    Arena *arena;
    Builds builds;
    Manifests manifests;
    WheelPlan *plan;
} Planner;

static const Manifest *manifest_of(const Planner *planner, const Build *build)
{
    return LIST_FIND(planner->manifests, Manifest, build.name, build->name);
}

/* NULL for a path outside `python/`. */
static const char *python_path(const char *path)
{
    return text_starts_with(path, PYTHON_FOLDER) ? path + strlen(PYTHON_FOLDER) : NULL;
}

static const char *first_name(Arena *arena, const char *path)
{
    return text_slice(arena, path, strcspn(path, "/"));
}

bool wheel_plan_has_python(const Manifest *manifest)
{
    FOR_EACH (const PackageFile, file, manifest->files)
        if (python_path(file->path))
            return true;
    return false;
}

/* ---- The package's own files ---- */

static bool python_has_name(const Manifest *manifest, const char *name)
{
    FOR_EACH (const PackageFile, file, manifest->files)
        if (python_path(file->path) && text_equal(path_name(file->path), name))
            return true;
    return false;
}

/* Python code could reach it by a relative path or an rpath, and no wheel can put it there. */
static bool is_library_out_of_reach(Arena *arena, const Manifest *manifest, const char *path)
{
    return !text_starts_with(path, "beam/") &&
           text_matches_any(arena, path_name(path), LIBRARIES) &&
           !python_has_name(manifest, path_name(path));
}

/* For a package that was made from a wheel, whose `.dist-info` was `own`: the files that had a
 * place of their own there go back to it. The path is NULL for any other. */
static WheelFile former_place(Arena *arena, const WheelPlan *plan, const char *own,
                              const PackageFile *file)
{
    const char *top = first_name(arena, file->path), *path = python_path(file->path);
    if (path_is_within(file->path, own)) {
        const char *name = file->path + strlen(own) + 1;
        return (WheelFile){file, path_join(arena, plan->dist_info, name),
                           text_equal(name, "METADATA")           ? AMEND_METADATA
                           : text_equal(name, "entry_points.txt") ? AMEND_ENTRY_POINTS
                                                                  : AMEND_NOTHING};
    }
    if (text_matches_any(arena, file->path, "bin/* data/* headers/*"))
        return (WheelFile){
            file, .path = text_format(
                      arena, "%s/%s%s", text_replace(arena, plan->dist_info, ".dist-info", ".data"),
                      text_equal(top, "bin") ? "scripts" : top, file->path + strlen(top))};
    bool is_path_file = path && text_matches_any(arena, first_name(arena, path), "*.pth *.start") &&
                        !text_starts_with(text_lower(arena, path), "qpkg");
    return (WheelFile){file, .path = is_path_file ? path : NULL};
}

/* Each wheel and each installer writes these anew. */
static bool is_written_anew(Arena *arena, const char *own, const char *path)
{
    return text_equal(path_parent(arena, path), own) &&
           (text_equal(path_name(path), "WHEEL") || distribution_is_installer_file(arena, path));
}

static bool own_files_add(const Planner *planner, const Manifest *manifest, Error *err)
{
    Arena *arena = planner->arena;
    WheelPlan *plan = planner->plan;
    WheelPart part = {.build = plan->build};
    const PackageFile *metadata = distribution_own_metadata(arena, manifest);
    const char *own = metadata ? path_parent(arena, metadata->path) : NULL;
    FOR_EACH (const PackageFile, file, manifest->files) {
        WheelFile former = own ? former_place(arena, plan, own, file) : (WheelFile){0};
        if (former.path && !is_written_anew(arena, own, file->path))
            LIST_PUSH(arena, &part.files, former);
        if (former.path)
            continue;
        const char *top = first_name(arena, file->path), *path = python_path(file->path);
        if (path && text_matches_any(arena, first_name(arena, path), RESERVED_NAMES))
            return fail(err, "it has `%s`, which would mean something else in a wheel", file->path);
        if (!path && is_library_out_of_reach(arena, manifest, file->path))
            return fail(err, "its Python code may load `%s`, and a wheel holds only `python/`",
                        file->path);
        if (!path && text_matches_any(arena, file->path, LICENSES))
            path = text_format(arena, "%s/licenses/%s", plan->dist_info, file->path);
        if (path)
            LIST_PUSH(arena, &part.files, (WheelFile){file, .path = path});
        else
            text_list_add_once(arena, &plan->left_out, top);
    }
    LIST_PUSH(arena, &plan->parts, part);
    return true;
}

/* ---- Borrowed libraries ---- */

static const WheelFile *file_at(const WheelPlan *plan, const char *path)
{
    const WheelFile *found = NULL;
    FOR_EACH (const WheelPart, part, plan->parts)
        found = found ? found : LIST_FIND(part->files, WheelFile, path, path);
    return found;
}

/* The builds fit one host, so of two versions of anything the higher serves both. */
static void need_merge(Arena *arena, Requirements *needs, Requirement need)
{
    const Requirement *earlier = requirement_find(*needs, need.key, need.shape);
    if (earlier && need.shape == SHAPE_LIST) {
        TextList more = need.list;
        need.list = (TextList){0};
        text_list_add_all(arena, &need.list, earlier->list);
        FOR_EACH (Text, item, more)
            text_list_add_once(arena, &need.list, *item);
    }
    if (!earlier || need.shape == SHAPE_LIST || earlier->cuda.optional ||
        (need.shape == SHAPE_TEXT && numbers_compare(need.text, earlier->text) > 0))
        requirement_set(arena, needs, need);
}

/* `folder` is empty, or ends in a slash. As in an installation, all that is lent comes along. */
static bool lent_files_add(const Planner *planner, const Build *lender, const char *folder,
                           Error *err)
{
    Arena *arena = planner->arena;
    WheelPlan *plan = planner->plan;
    PackageFiles files = manifest_of(planner, lender)->files;
    size_t last = plan->parts.count;
    LIST_PUSH(arena, &plan->parts, (WheelPart){.build = lender});
    FOR_EACH (const PackageFile, file, files) {
        if (!package_file_is_lent(file->path))
            continue;
        const char *path = text_format(arena, "%s%s", folder, path_name(file->path));
        const WheelFile *rival = file_at(plan, path);
        if (!rival)
            LIST_PUSH(arena, &plan->parts.items[last].files, (WheelFile){file, .path = path});
        else if (!text_equal(rival->file->digest, file->digest))
            return fail(err, "it has another `%s` than %s lends it", path,
                        build_title(arena, lender));
    }
    if (plan->parts.items[last].files.count == 0)
        plan->parts.count--;
    else if (!builds_find(plan->lenders, lender->name))
        LIST_PUSH(arena, &plan->lenders, lender);
    return true;
}

static bool borrowed_files_add(const Planner *planner, Error *err)
{
    Arena *arena = planner->arena;
    const Build *build = planner->plan->build;
    Builds needed = builds_needed_by(arena, planner->builds, build);
    FOR_EACH (Text, borrowed, build->borrows) {
        const char *path = python_path(*borrowed);
        if (!path)
            continue;
        const char *folder = text_slice(arena, path, strlen(path) - strlen(path_name(path)));
        FOR_EACH (BuildRef, lender, needed)
            if (!lent_files_add(planner, *lender, folder, err))
                return false;
        if (!file_at(planner->plan, path))
            return fail(err, "it needs `%s`, and no package that it depends on has that in `lib/`",
                        path_name(path));
    }
    return true;
}

static Requirements needs_merged(Arena *arena, const WheelPlan *plan)
{
    Requirements needs = {0};
    FOR_EACH (const WheelPart, part, plan->parts)
        FOR_EACH (const Requirement, need, part->build->needs)
            need_merge(arena, &needs, *need);
    return needs;
}

/* ---- What no archive has ---- */

/* The loader answers JIT calls, and checks the torch that pip may have replaced since. */
static bool needs_loader(const Build *build)
{
    FOR_EACH (const Requirement, need, build->needs)
        if (text_starts_with(need->key, "torch"))
            return true;
    return build->provides.jit.count + build->provides.adapters.count > 0;
}

/* Each wheel has a copy in a folder of its own, so that pip removes no file that another needs. The
 * first copy on `sys.path` runs, and serves the views of all. */
static void loader_add(Arena *arena, const Build *build, NamedFiles *added)
{
    const char *folder = wheel_loader_folder(arena, build->name);
    const char *stem = text_slice(arena, folder, strcspn(folder, "."));
    LIST_PUSH(
        arena, added,
        (NamedFile){path_join(arena, folder, SITE_VIEW_NAME), view_print_pth(arena, build, "..")});
    FOR_EACH (const NamedFile, file, loader_files) {
        NamedFile copy = *file;
        copy.path = strchr(file->path, '/')
                        ? path_join(arena, folder, file->path)
                        : text_format(arena, "%s%s", stem, strrchr(file->path, '.'));
        if (text_ends_with(file->path, ".pth"))
            copy.contents = bytes_of(text_format(arena, "%s\n%s", folder, file->contents.data));
        LIST_PUSH(arena, added, copy);
    }
}

/* On each wheel that it needs, also by way of a package that has none. */
static Specs pins_make(const Planner *planner)
{
    Arena *arena = planner->arena;
    Builds needed = builds_needed_by(arena, planner->builds, planner->plan->build);
    Specs pins = {0};
    FOR_EACH (BuildRef, build, needed) {
        const char *pin = text_format(arena, "==%s", wheel_version(arena, planner->builds, *build));
        if (wheel_plan_has_python(manifest_of(planner, *build)))
            LIST_PUSH(arena, &pins, (Spec){(*build)->name, {.text = pin}});
    }
    return pins;
}

static void generated_files_add(Arena *arena, const Manifest *described, WheelPlan *plan)
{
    bool has_loader = needs_loader(&described->build);
    if (has_loader)
        loader_add(arena, &described->build, &plan->added);
    NamedFiles files = distribution_files(arena, described, has_loader);
    plan->requires_dist = distribution_requires_dist(arena, &described->build);
    FOR_EACH (const NamedFile, file, files) {
        const char *path = path_join(arena, plan->dist_info, file->path);
        const WheelFile *own = file_at(plan, path);
        if (!own)
            LIST_PUSH(arena, &plan->added, (NamedFile){path, file->contents});
        else if (own->amendment == AMEND_ENTRY_POINTS)
            plan->entry_points = file->contents.data;
    }
}

bool wheel_plan_make(Arena *arena, Builds builds, Manifests manifests, const Build *build,
                     WheelPlan *plan, Error *err)
{
    Planner planner = {arena, builds, manifests, plan};
    Manifest described = *manifest_of(&planner, build);
    *plan = (WheelPlan){build, .version = wheel_version(arena, builds, build)};
    described.build.version.text = plan->version;
    plan->dist_info = distribution_folder(arena, &described.build);
    if (!own_files_add(&planner, manifest_of(&planner, build), err))
        return fail_with_hint(err, "`qpkg install %s` installs it whole", build->name);
    if (!borrowed_files_add(&planner, err))
        return fail_with_hint(err, "send its publisher this message");
    described.build.needs = plan->needs = needs_merged(arena, plan);
    described.build.depends = pins_make(&planner);
    if (!wheel_tag(arena, plan->needs, &plan->tag, err))
        return fail_with_hint(err, "`qpkg install %s` needs none", build->name);
    plan->file_name = text_format(arena, "%s-%s-%s.whl", name_for_files(arena, build->name),
                                  plan->version, plan->tag);
    generated_files_add(arena, &described, plan);
    return true;
}

bool wheel_plans_check(Arena *arena, WheelPlans plans, Error *err)
{
    typedef struct {
        const char *path, *digest, *package;
    } Claim;
    LIST(Claim) claims = {0};
    FOR_EACH (const WheelPlan, plan, plans)
        FOR_EACH (const WheelPart, part, plan->parts)
            FOR_EACH (const WheelFile, each, part->files)
                LIST_PUSH(arena, &claims,
                          (Claim){each->path, each->file->digest, plan->build->name});
    LIST_SORT_BY(&claims, Claim, path);
    for (size_t i = 1; i < claims.count; i++) {
        const Claim *one = &claims.items[i - 1], *other = &claims.items[i];
        if (text_equal(one->path, other->path) && !text_equal(one->digest, other->digest)) {
            error_set(err, ERROR_OTHER, "the wheels of %s and %s would each install another `%s`",
                      one->package, other->package, one->path);
            return fail_with_hint(err, "`qpkg install` gives each package a folder of its own");
        }
    }
    return true;
}
