/* The bytecode of the loader's first file. Where users may not write, as in most images, every
 * start of Python would else compile it again. Starting a Python takes as long as all the rest of
 * a small install, so it runs meanwhile. Failing to make it is no failure. */
#pragma once

#include "model/environment.h"
#include "os/os.h"

/* Start with `Bytecode bytecode = {0}`. Must stay where it is until it is released. */
typedef struct {
    Arena arena;
    OsThread thread;
    bool is_begun, is_running;
    OsCommand command;
    OsOutcome outcome;
} Bytecode;

/* Does nothing a second time. */
void bytecode_begin(Bytecode *bytecode, const Environment *environment);
/* Writes it for the source file at `path`. */
void bytecode_install(Bytecode *bytecode, const char *path);
void bytecode_release(Bytecode *bytecode);
