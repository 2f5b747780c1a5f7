#include "solve/nogood.h"

/* One that blames more choices is unlikely to apply again. */
enum { NOGOOD_LIMIT = 32768, CULPRIT_LIMIT = 28 };

struct Nogood {
    const Nogoods *owner; /* what it is about now */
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

/* The owner's own oldest if it has all that it may have, and else the next in turn. */
static Nogood *nogood_allot(Search *search, const Nogoods *owner)
{
    Nogood *oldest = owner->latest[NOGOODS_EACH - 1];
    if (oldest && oldest->owner == owner)
        return oldest;
    if (search->nogoods.count < NOGOOD_LIMIT)
        LIST_PUSH(search->arena, &search->nogoods, ARENA_NEW(search->arena, Nogood));
    return search->nogoods.items[search->nogood_count++ % NOGOOD_LIMIT];
}

void nogood_learn(Search *search, Nogoods *owner, const DeadEnd *dead_end)
{
    Nogood learned = {owner, dead_end->name, .cause = dead_end->decision};
    if (!culprits_find(search, &dead_end->blame, &learned))
        return;
    Nogood *nogood = nogood_allot(search, owner);
    *nogood = learned;
    for (size_t i = NOGOODS_EACH - 1; i > 0; i--)
        owner->latest[i] = owner->latest[i - 1];
    owner->latest[0] = nogood;
}

static bool are_all_chosen(const Nogood *nogood)
{
    for (size_t i = nogood->culprit_count; i-- > 0;)
        if (nogood->culprits[i]->package->chosen != nogood->culprits[i])
            return false;
    return true;
}

bool nogood_applies(Search *search, const Nogoods *owner, Conflict *conflict, Blame *blame)
{
    for (size_t i = 0; i < NOGOODS_EACH && owner->latest[i]; i++) {
        const Nogood *nogood = owner->latest[i];
        search->checks++;
        if (nogood->owner != owner || !are_all_chosen(nogood))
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
        search->nogoods.items[i]->owner = NULL;
}
