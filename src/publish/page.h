/* The pages that a browser shows of a registry. Clients never read them. */
#pragma once

#include "format/index.h"

/* Start with `PageContents contents = {.articles.arena = arena}`. */
typedef struct {
    TextList names;
    Buffer articles;
} PageContents;

/* For an index with at least one build, in the order of their names. */
bool page_add_package(Arena *scratch, PageContents *contents, const Index *index, Error *err);
Bytes page_render(Arena *arena, const PageContents *contents, const char *fingerprint);
/* Without this page some hosts answer every missing path with index.html. */
#define PAGE_NOT_FOUND "<!doctype html><title>Not found</title>Not found\n"
/* Whether this is what page_render writes, but changed so that it lacks the fingerprint. */
bool page_is_falsified(const char *page, const char *fingerprint);
/* Whether `shown` is `written` after damage, and not a page that somebody has put in its place. */
bool page_is_damaged(Bytes shown, Bytes written);
