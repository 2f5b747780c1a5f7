#include "solve/nogood.h"

/* One that blames more choices is unlikely to apply again. */
enum { NOGOOD_LIMIT = 32768, CULPRIT_LIMIT = 28 };

struct Nogood {
    const Option *option; /* the one that it is about now */
    const char *blocked;
    const Decision *cause;
    size_t culprit_count;
    const Option *culprits[CULPRIT_LIMIT]; /* the earliest first */
};

static bool culprits_find(const Search *search, const Blame *blame, Nogood *nogood)
{
    for (size_t depth = 0; depth < search->depth; depth++) {
        if (blame->words[depth / 64] >> (depth % 64) == 0) {
            depth |= 63;
        } else if (blame_has(blame, depth)) {
            if (nogood->culprit_count == CULPRIT_LIMIT)
                return false;
            nogood->culprits[nogood->culprit_count++] = search->needed.items[depth]->chosen;
        }
    }
    return true;
}

/* The option's own oldest if it has all that it may have, and else the next in turn. */
static Nogood *nogood_allot(Search *search, const Option *option)
{
    Nogood *oldest = option->nogoods[NOGOODS_PER_OPTION - 1];
    if (oldest && oldest->option == option)
        return oldest;
    if (search->nogoods.count < NOGOOD_LIMIT)
        LIST_PUSH(search->arena, &search->nogoods, ARENA_NEW(search->arena, Nogood));
    return search->nogoods.items[search->nogood_count++ % NOGOOD_LIMIT];
}

void nogood_learn(Search *search, Option *option, const DeadEnd *dead_end)
{
    Nogood learned = {option, dead_end->name, .cause = dead_end->decision};
    if (!culprits_find(search, &dead_end->blame, &learned))
        return;
    Nogood *nogood = nogood_allot(search, option);
    *nogood = learned;
    for (size_t i = NOGOODS_PER_OPTION - 1; i > 0; i--)
        option->nogoods[i] = option->nogoods[i - 1];
    option->nogoods[0] = nogood;
}

static bool are_all_chosen(const Nogood *nogood)
{
    for (size_t i = nogood->culprit_count; i-- > 0;)
        if (nogood->culprits[i]->package->chosen != nogood->culprits[i])
            return false;
    return true;
}

bool nogood_applies(Search *search, const Option *option, Conflict *conflict, Blame *blame)
{
    for (size_t i = 0; i < NOGOODS_PER_OPTION && option->nogoods[i]; i++) {
        const Nogood *nogood = option->nogoods[i];
        search->checks++;
        if (nogood->option != option || !are_all_chosen(nogood))
            continue;
        for (size_t k = 0; k < nogood->culprit_count; k++)
            blame_add(blame, nogood->culprits[k]);
        conflict->blocked = nogood->blocked;
        conflict->cause = nogood->cause;
        return true;
    }
    return false;
}

void nogoods_forget(Search *search)
{
    for (size_t i = 0; i < search->nogoods.count; i++)
        search->nogoods.items[i]->option = NULL;
}
