#include "builder/toolchain/cpu.h"

#include "base/path.h"
#include "builder/toolchain/flags.h"
#include "builder/toolchain/flags_cpu.h"

/* With the words of each `@FILE` among the recipe's files in its place. */
static TextList files_expanded(const BuildJob *job, TextList words)
{
    Arena *arena = job->arena;
    TextList all = {0};
    FOR_EACH (Text, word, words) {
        const char *path = (*word)[0] != '@' ? NULL
                           : (*word)[1] == '/'
                               ? *word + 1
                               : path_join(arena, job_source_folder(job), *word + 1);
        const char *text = path ? os_file_contents(arena, path, MIB).data : NULL;
        if (text)
            text_list_add_all(arena, &all, flags_split(arena, text));
        else
            LIST_PUSH(arena, &all, *word);
    }
    return all;
}

static bool features_require(Arena *arena, TextList flags, Manifest *manifest, Error *err)
{
    const Requirement *stated = requirement_find(manifest->build.needs, "cpu", SHAPE_LIST);
    TextList features = {0};
    text_list_add_all(arena, &features, stated ? stated->list : features);
    if (!flags_cpu_add_features(arena, flags, &features, err))
        return false;
    if (features.count)
        requirement_set(arena, &manifest->build.needs,
                        (Requirement){"cpu", SHAPE_LIST, .list = features});
    return true;
}

bool cpu_require(const BuildJob *job, TextList words, Manifest *manifest, Error *err)
{
    TextList flags = files_expanded(job, words);
    return job->recipe.dispatches_by_cpu ? flags_cpu_add_features(job->arena, flags, NULL, err)
                                         : features_require(job->arena, flags, manifest, err);
}

bool cpu_require_for_module(const BuildJob *job, TextList words, const char *module,
                            Manifest *manifest, Error *err)
{
    TextList flags = files_expanded(job, words);
    FOR_EACH (JitExtension, entry, manifest->build.provides.jit)
        if (text_equal(entry->module, module) &&
            !flags_cpu_add_features(job->arena, flags, &entry->cpu, err))
            return false;
    return true;
}

bool cpu_require_default(const BuildJob *job, const Cc *cc, Manifest *manifest, Error *err)
{
    Arena *arena = job->arena;
    OsCommand command = {0};
    OsOutcome outcome;
    if (cc->is_pinned)
        return true;
    text_list_add_all(arena, &command.arguments, cc->words);
    TEXT_LIST_ADD(arena, &command.arguments, "-dM", "-E", "-x", "c", "-");
    return features_require(arena, cc->words, manifest, err) &&
           job_run(job, &command, "asking which processor the compiler aims at", &outcome, err) &&
           features_require(arena, flags_cpu_from_macros(arena, outcome.output), manifest, err);
}
