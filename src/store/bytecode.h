/* The bytecode of the loader's first file. Where users may not write, as in most images, every
 * start of Python would else compile it again. Failing to make it is no failure.
 *
 * Running `py_compile` takes longer than all the rest of a small install. So a bare Python compiles
 * the text while the packages are picked and unpacked, and qpkg fills in the file's time once it
 * has one. */
#pragma once

#include "os/os.h"

/* Start with `Bytecode bytecode = {0}`. Must stay where it is until it is released. */
typedef struct {
    Arena arena;
    OsThread thread;
    bool is_begun, is_running;
    OsCommand command;
    OsOutcome outcome;
} Bytecode;

void bytecode_begin(Bytecode *bytecode, const char *python, Bytes source);
/* Writes it for the source file at `path`. */
void bytecode_install(Bytecode *bytecode, const char *path);
void bytecode_release(Bytecode *bytecode);
