#include "ops/why.h"

#include "engine/operand.h"
#include "engine/resolver.h"
#include "solve/explain.h"

static bool index_files_add_candidates(Resolver *resolver, TextList paths, Error *err)
{
    Arena *arena = resolver->context->arena;
    resolver->has_all_candidates = paths.count > 0;
    FOR_EACH (Text, path, paths) {
        Bytes bytes;
        Index index;
        if (!os_read_file(arena, *path, INDEX_SIZE_LIMIT, &bytes, err))
            return false;
        if (!saved_text_decode(arena, &bytes, err) || !index_parse(arena, bytes, NULL, &index, err))
            return fail_while(err, "could not read the index `%s`", *path);
        if (index.shards.count) {
            error_set(err, ERROR_USAGE, "the index `%s` lists shards, and not builds", *path);
            return fail_with_hint(err, "add its registry, and leave out `--index`");
        }
        resolver_set_index(resolver, index.name, &index);
    }
    return true;
}

static WhyReport report_make(Arena *arena, const Decision *decision)
{
    WhyReport report = {decision->chosen, decision_rejections(arena, decision)};
    FOR_EACH (Rejection, rejection, report.rejected)
        *rejection = rejection_word(arena, decision, *rejection);
    return report;
}

bool op_why(Context *context, const WhyOptions *options, WhyReport *report, Error *err)
{
    Arena *arena = context->arena;
    Wish wish = {.backend = options->backend};
    Generation current = {0};
    /* What is installed here does not matter to another machine, or to other indexes. */
    bool is_for_here = !context->host_file && options->index_files.count == 0;
    *report = (WhyReport){0};
    if (!operand_spec(arena, options->spec, &wish.spec, err) || !context_need_host(context, err) ||
        (is_for_here && !context_read_installed(context, &current, err)))
        return false;
    context_announce_host(context);
    Resolver resolver = resolver_make(context, &current);
    resolver.backend = options->backend;
    resolver_add_wishes(&resolver, (Wishes){&wish, 1, 1});
    resolver_reconsider(&resolver, wish.spec.name);
    solver_find(&resolver.input, wish.spec.name)->loads_every_shard = !context->is_offline;
    if (!index_files_add_candidates(&resolver, options->index_files, err) ||
        !resolver_run(&resolver, err))
        return false;
    const Solution *solution = &resolver.solution;
    if (solution->outcome == SOLVED) {
        const Decision *decision = &solution->decisions.items[0];
        *report = report_make(arena, decision);
        TextList notes = explain_choice(arena, &resolver.input, decision);
        FOR_EACH (Text, note, notes)
            event_emit(&context->events, EVENT_NOTE, "%s", *note);
        Builds wrapped = builds_wrapped_by(arena, resolver_chosen(&resolver), decision->chosen);
        FOR_EACH (BuildRef, build, wrapped)
            event_emit(&context->events, EVENT_NOTE,
                       "its machine code comes from %s; see `qpkg why %s`",
                       build_title(arena, *build), (*build)->name);
        return true;
    }
    if (text_equal(solution->dead_end->name, wish.spec.name))
        *report = report_make(arena, solution->dead_end);
    resolver_explain(&resolver, err);
    return false;
}
