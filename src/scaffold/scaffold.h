/* A new recipe's files, before they are written. */
#pragma once

#include "base/event.h"
#include "wrap/plain_tar.h"

typedef struct {
    Arena *arena;
    const Events *events;
    const char *name; /* a recording finds one, if it is NULL */
    TextList command; /* to record */
    PlainFiles files;
} Draft;

bool draft_from_template(Draft *draft, const char *kind, Error *err);
/* Runs the command, and makes a recipe of all that it gives to torch's `load` and `load_inline`. */
bool draft_record(Draft *draft, Error *err);

/* The name as Python can import it. */
const char *draft_module(const Draft *draft);
bool draft_write(const Draft *draft, const char *folder, Error *err);
