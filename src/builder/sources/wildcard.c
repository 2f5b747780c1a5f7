#include "builder/sources/wildcard.h"

#include "base/path.h"
#include "os/os.h"
#include "probe/venv.h"

#include <string.h>

#define GIT_IGNORES "which git ignores"
#define LEADS_OUT "which is a link that leads out of the source folder"

/* Keeps a command line within Windows' limit. */
enum { NAMES_AT_ONCE = 100, OMISSIONS_SHOWN = 5 };

static bool is_top(const char *folder)
{
    return text_equal(folder, "/") || !text_matches(folder, "*/*");
}

/* The nearest folder with a `.git`, from this one up; or NULL. */
static const char *repository_around(Arena *arena, const char *folder)
{
    while (!os_is_file(path_join(arena, folder, ".git")) &&
           !os_is_file(path_join(arena, folder, ".git/HEAD"))) {
        if (is_top(folder))
            return NULL;
        folder = path_parent(arena, folder);
    }
    return folder;
}

/* The `.git` file of a worktree or a submodule leads nowhere once it is copied or mounted alone. */
static bool has_repository(Arena *arena, const char *top)
{
    const char *data = path_join(arena, top, ".git");
    Bytes link = os_file_contents(arena, data, 64 * KIB);
    if (link.data && text_starts_with(link.data, "gitdir:")) {
        data = text_trim(arena, link.data + strlen("gitdir:"));
        if (data[0] && data[0] != '/' && data[1] != ':')
            data = path_join(arena, top, data);
    }
    return os_is_file(path_join(arena, data, "HEAD"));
}

static bool has_ignore_file(Arena *arena, const char *folder)
{
    return os_look(path_join(arena, folder, ".gitignore")).size > 0;
}

/* Whether git has any rule for the names in `folder`, which is within `top`. */
static bool has_rules(Arena *arena, const char *top, const char *folder)
{
    while (!has_ignore_file(arena, folder) && !text_equal(folder, top) && !is_top(folder))
        folder = path_parent(arena, folder);
    return has_ignore_file(arena, folder) || has_repository(arena, top);
}

/* With no repository, an empty one has git read the `.gitignore` files alone. */
static bool git_folder_get(const WildcardFilter *filter, const char *top, const char **folder,
                           Error *err)
{
    Arena *arena = filter->arena;
    bool is_own = has_repository(arena, top);
    *folder = is_own ? path_join(arena, top, ".git") : path_join(arena, filter->work, "empty.git");
    const char *head = path_join(arena, *folder, "HEAD");
    return is_own || os_is_file(head) ||
           (os_make_folders(path_join(arena, *folder, "objects"), err) &&
            os_make_folders(path_join(arena, *folder, "refs"), err) &&
            os_create_file_with_folders(arena, head, bytes_of("ref: refs/heads/main\n"), err));
}

/* A line is `FILE:NUMBER:RULE`, a tab and the name. With no rule, the three are empty. */
static bool line_ignores(const char *line)
{
    for (const char *at = line; (at = strchr(at, ':')); at++) {
        size_t digits = strspn(at + 1, DIGITS);
        if (at[digits + 1] == ':')
            return digits > 0 && at[digits + 2] != '!';
    }
    return false;
}

/* The repository is named, since a builder in a container seldom owns it. So that its settings can
 * start no program, git is allowed neither a monitor nor a fetch. */
static bool git_ask(const WildcardFilter *filter, const char *top, const char *folder,
                    TextList names, TextList *ignored, Error *err)
{
    Arena *arena = filter->arena;
    const char *git = os_find_program(arena, "git"), *git_folder;
    OsCommand command = {.folder = folder, .variables = TEXT_LIST("GIT_ALLOW_PROTOCOL=none")};
    OsOutcome outcome;
    if (!git)
        return fail(err, "there is no `git` on PATH");
    if (!git_folder_get(filter, top, &git_folder, err))
        return false;
    TEXT_LIST_ADD(arena, &command.arguments, git, "--git-dir", git_folder, "--work-tree", top, "-c",
                  "core.fsmonitor=", "check-ignore", "--verbose", "--non-matching", "--");
    text_list_add_prefixed(arena, &command.arguments, "./", names);
    if (!os_run(arena, &command, &outcome, err))
        return false;
    TextList lines = text_split(arena, outcome.output, '\n');
    if (outcome.exit_code > 1 || lines.count != names.count)
        return fail(err, "git says: %s", text_trim(arena, outcome.errors));
    for (size_t i = 0; i < names.count; i++)
        if (line_ignores(lines.items[i]))
            LIST_PUSH(arena, ignored, names.items[i]);
    return true;
}

/* By the rules of `top` and of the folders between it and `folder`. */
static bool ignored_find(const WildcardFilter *filter, const char *top, const char *folder,
                         TextList names, TextList *ignored, Error *err)
{
    if (!has_rules(filter->arena, top, folder))
        return true;
    for (size_t done = 0; done < names.count; done += NAMES_AT_ONCE) {
        size_t count = names.count - done < NAMES_AT_ONCE ? names.count - done : NAMES_AT_ONCE;
        if (git_ask(filter, top, folder, (TextList){names.items + done, count, 0}, ignored, err))
            continue;
        error_hint(err, "install git or mend the repository, or name the files with no wildcard");
        return fail_while(err, "could not learn what git ignores in `%s`", top);
    }
    return true;
}

/* The folders above the source folder whose rules may reach it, outermost last: those with a
 * `.gitignore`, and then the nearest with a `.git`. */
static TextList tops_above(Arena *arena, const char *folder)
{
    const char *repository = repository_around(arena, folder);
    TextList tops = {0};
    while (!text_equal(folder, repository) && !is_top(folder)) {
        folder = path_parent(arena, folder);
        if (text_equal(folder, repository) || has_ignore_file(arena, folder))
            LIST_PUSH(arena, &tops, folder);
    }
    return tops;
}

/* A source folder that is ignored whole, as an unpacked library is, is no part of that project. */
static bool top_find(WildcardFilter *filter, Error *err)
{
    Arena *arena = filter->arena;
    TextList tops = tops_above(arena, filter->root), name = TEXT_LIST(path_name(filter->root));
    for (; tops.count; tops.count--) {
        TextList ignored = {0};
        if (!ignored_find(filter, tops.items[tops.count - 1], path_parent(arena, filter->root),
                          name, &ignored, err))
            return false;
        if (!ignored.count)
            break;
    }
    filter->top = tops.count ? tops.items[tops.count - 1] : filter->root;
    return true;
}

/* `folder` is real. A link that a pattern spells out can put it outside the source folder. */
static bool git_filter(WildcardFilter *filter, const char *folder, TextList names,
                       TextList *ignored, Error *err)
{
    Arena *arena = filter->arena;
    if (filter->is_download)
        return true;
    if (!filter->top && !top_find(filter, err))
        return false;
    const char *top = repository_around(arena, folder);
    if (path_is_within(folder, filter->root) && (!top || path_is_within(filter->root, top))) {
        top = filter->top;
    } else if (!top) {
        TextList tops = tops_above(arena, folder);
        top = tops.count ? tops.items[tops.count - 1] : folder;
    }
    return ignored_find(filter, top, folder, names, ignored, err);
}

static const char *generated_reason(Arena *arena, const char *path)
{
    if (text_equal(path_name(path), "__pycache__"))
        return "which is Python's cache";
    if (text_equal(path_name(path), ".git"))
        return "which is git's own";
    if (prefix_is_venv(arena, path))
        return "which is a venv";
    return prefix_is_conda(arena, path) ? "which is a conda environment" : NULL;
}

/* A link stands for what it leads to, which a wildcard must be able to reach as well. */
static bool link_reason(WildcardFilter *filter, const char *start, const char *target,
                        const char **reason, Error *err)
{
    Arena *arena = filter->arena;
    const char *top = path_is_within(target, start) ? start : filter->root;
    TextList name = TEXT_LIST(path_name(target)), ignored = {0};
    if (!path_is_within(target, top)) {
        *reason = LEADS_OUT;
        return true;
    }
    for (const char *at = target; !text_equal(at, top); at = path_parent(arena, at))
        if (generated_reason(arena, at))
            *reason = "which is a link into a cache or an environment";
    if (!*reason && !text_equal(target, top) &&
        !git_filter(filter, path_parent(arena, target), name, &ignored, err))
        return false;
    if (ignored.count)
        *reason = "which is a link to what git ignores";
    return true;
}

bool wildcard_filter(WildcardFilter *filter, const char *start, const char *path, TextList *names,
                     Error *err)
{
    Arena *arena = filter->arena;
    const char *folder = os_real_path(arena, path_join(arena, filter->root, path));
    TextList ignored = {0}, kept = {0};
    start = os_real_path(arena, path_join(arena, filter->root, start));
    if (!names->count || !folder || !start)
        return true;
    if (!git_filter(filter, folder, *names, &ignored, err))
        return false;
    FOR_EACH (Text, name, *names) {
        const char *whole = path_join(arena, folder, *name), *target = os_real_path(arena, whole);
        const char *reason = generated_reason(arena, whole);
        if (!reason && text_list_has(ignored, *name))
            reason = GIT_IGNORES;
        if (!reason && !filter->is_download && target && !text_equal(target, whole) &&
            !link_reason(filter, start, target, &reason, err))
            return false;
        if (reason)
            LIST_PUSH(arena, &filter->omitted,
                      (WildcardOmission){path_join(arena, path, *name) + strlen("./"), reason});
        else
            LIST_PUSH(arena, &kept, *name);
    }
    *names = kept;
    return true;
}

void wildcard_report(const WildcardFilter *filter, TextList taken, const Events *events)
{
    Arena *arena = filter->arena;
    TextList lines = {0};
    FOR_EACH (const WildcardOmission, omission, filter->omitted)
        if (!text_equal(path_name(omission->path), "__pycache__") &&
            !text_list_has(taken, omission->path))
            text_list_add_once(arena, &lines,
                               text_format(arena, "`%s`, %s", omission->path, omission->reason));
    for (size_t i = 0; i < lines.count; i++)
        event_emit(events, i < OMISSIONS_SHOWN ? EVENT_NOTE : EVENT_STEP, "a wildcard left out %s",
                   lines.items[i]);
    if (lines.count > OMISSIONS_SHOWN)
        event_emit(events, EVENT_NOTE, "wildcards left out %zu in all; `-v` lists them",
                   lines.count);
}
