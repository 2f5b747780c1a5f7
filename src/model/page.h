/* A large index keeps its builds in pages, so that a reader takes only the versions it needs. */
#pragma once

#include "model/package.h"

typedef struct Page Page;

typedef struct {
    bool (*read)(void *state, Arena *arena, const Page *page, Builds *builds, Error *err);
    void *state;
    Arena *arena; /* for the builds that a page keeps */
} PageSource;

/* Some or all builds of one version, and what is known of them unread. */
struct Page {
    Version version;
    bool has_cpu;       /* some build has no GPU code */
    TextList cuda;      /* `12`: the major versions of the toolkits of those that have */
    bool is_yanked;     /* every build is */
    TextList libraries; /* the distributions that their `requires.library` names */
    const char *digest;
    uint64_t size;

    PageSource source;
    Builds builds; /* empty until page_load */
};

/* The newest version first. */
typedef LIST(Page) Pages;

/* Fills `page->builds`, unless an earlier call has. */
bool page_load(Page *page, Error *err);
/* The builds, in `arena` unless they are loaded already. The page does not keep them. */
bool page_read(Arena *arena, const Page *page, Builds *builds, Error *err);
/* All that a page says of its builds, which are of one version. */
Page page_describe(Arena *arena, Builds builds);
