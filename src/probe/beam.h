/* Erlang's virtual machine, which is asked in a child process. */
#pragma once

#include "os/os.h"

typedef struct {
    const char *nif;     /* `2.16` */
    const char *program; /* the binary that loads NIFs; `erl` is mostly a script */
} Beam;

bool beam_describe(Arena *arena, const char *erl, Beam *beam, Error *err);
/* Has a new VM open the NIF at `path`. `*fault` is NULL, or its words against it. */
bool beam_try_nif(Arena *arena, const char *erl, const char *path, const char **fault, Error *err);
