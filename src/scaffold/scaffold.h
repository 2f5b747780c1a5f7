/* A new recipe's files, before they are written. */
#pragma once

#include "base/error.h"
#include "base/event.h"
#include "base/named_file.h"

typedef struct {
    Arena *arena;
    const Events *events;
    const char *name; /* a recording or a project finds one, if it is NULL */
    NamedFiles files;
} Scaffold;

bool scaffold_from_template(Scaffold *scaffold, const char *kind, Error *err);

/* The name as Python can import it. */
const char *scaffold_module(const Scaffold *scaffold);
