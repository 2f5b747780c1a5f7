#include "solve/rank.h"

#include "solve/gpu_cover.h"

#include <string.h>

/* All that the order looks at. In each number, more is better. */
typedef struct {
    const Build *build;
    int uses_gpu, carries_no_idle_code, cover, torch_freedom, python_match, cpu_features, toolkit,
        torch_floor;
} Score;

bool rank_uses_toolkit(const Host *host, const char *toolkit)
{
    if (host->gpus.count)
        return !host->torch || host->torch_cuda;
    return host->torch_cuda && numbers_part(host->torch_cuda, 0) == numbers_part(toolkit, 0);
}

bool rank_uses_gpu(const Host *host, const Build *build)
{
    const CudaCode *code = build_cuda(build);
    return code && rank_uses_toolkit(host, code->toolkit);
}

static int torch_freedom(Requirements needs)
{
    return requirement_text(needs, "torch_exact")    ? 0
           : requirement_text(needs, "torch")        ? 1
           : requirement_text(needs, "torch_stable") ? 2
                                                     : 3;
}

static int python_match(const Host *host, Requirements needs)
{
    const char *abi = requirement_text(needs, "python_abi");
    if (abi)
        return text_equal(abi, host->python_abi) ? 2 : 1;
    return requirement_text(needs, "python_abi3") ? 0 : 2;
}

/* `12.9.1` as 12009001. */
static int version_number(const char *version)
{
    int number = 0;
    for (int i = 0; i < 3; i++)
        number = number * 1000 + (int)(numbers_part(version, i) % 1000);
    return number;
}

static Score score_of(const Host *host, const Build *build)
{
    const CudaCode *code = build_cuda(build);
    const Requirement *cpu = requirement_find(build->needs, "cpu", SHAPE_LIST);
    const char *floor = requirement_text(build->needs, "torch_stable");
    bool uses_gpu = rank_uses_gpu(host, build);
    return (Score){
        .build = build,
        .uses_gpu = uses_gpu,
        .carries_no_idle_code = uses_gpu || !code,
        .cover = (int)(code ? gpu_cover_all(host, code) : COVER_CUBIN),
        .torch_freedom = torch_freedom(build->needs),
        .python_match = python_match(host, build->needs),
        .cpu_features = cpu ? (int)cpu->list.count : 0,
        .toolkit = code ? version_number(code->toolkit) : 0,
        .torch_floor = floor ? version_number(floor) : 0,
    };
}

typedef struct {
    int lead; /* positive when the first is better */
    const char *advantage;
} Criterion;

static Criterion deciding_criterion(const Score *a, const Score *b)
{
    const Build *x = a->build, *y = b->build;
    const Criterion criteria[] = {
        {a->uses_gpu - b->uses_gpu, "GPU code that this environment will use"},
        {version_compare(&x->version, &y->version), "a newer version"},
        {a->carries_no_idle_code - b->carries_no_idle_code, "no GPU code that would lie unused"},
        {a->cover - b->cover, "compiled code for every GPU, not just PTX"},
        {a->torch_freedom - b->torch_freedom, "a looser tie to torch"},
        {a->python_match - b->python_match, "a closer match to this Python"},
        {a->cpu_features - b->cpu_features, "more processor features"},
        {a->toolkit - b->toolkit, "a newer CUDA toolkit"},
        {a->torch_floor - b->torch_floor, "the use of a newer torch"},
        {strcmp(y->label, x->label), "a name that sorts first"},
        {(x->revision > y->revision) - (x->revision < y->revision), "a later revision"},
    };
    for (size_t i = 0; i < COUNT_OF(criteria); i++)
        if (criteria[i].lead)
            return criteria[i];
    return (Criterion){0, "the same merits"};
}

static int compare_scores(const void *a, const void *b)
{
    return -deciding_criterion(a, b).lead;
}

void rank_sort(const Host *host, Builds *builds)
{
    if (builds->count < 2)
        return;
    Arena scratch = {0};
    Score *scores = arena_alloc(&scratch, builds->count, sizeof *scores);
    for (size_t i = 0; i < builds->count; i++)
        scores[i] = score_of(host, builds->items[i]);
    arena_sort(scores, builds->count, sizeof *scores, compare_scores);
    for (size_t i = 0; i < builds->count; i++)
        builds->items[i] = scores[i].build;
    arena_release(&scratch);
}

const char *rank_advantage(const Host *host, const Build *winner, const Build *loser)
{
    Score first = score_of(host, winner), second = score_of(host, loser);
    /* A wrapper wins against GPU code, or a newer version, only where it counts as GPU code. */
    first.uses_gpu =
        first.uses_gpu || second.uses_gpu || version_compare(&winner->version, &loser->version) < 0;
    return deciding_criterion(&first, &second).advantage;
}
