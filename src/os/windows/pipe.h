/* Takes in what a child writes, from two pipes at once and with a time limit. */
#pragma once

#include "os/windows/win32.h"

enum { PIPE_OUTPUT, PIPE_ERRORS, PIPE_COUNT };

typedef struct {
    HANDLE reading, writing; /* a child can inherit the writing end */
    OVERLAPPED transfer;
    bool is_waiting;
    char block[16 * KIB];
    Buffer received; /* the first MiB */
} Pipe;

/* Close them whether this fails or not. */
bool pipes_open(Arena *arena, Pipe pipes[PIPE_COUNT]);
/* Gives up the writing ends, and reads until the child has too. False when the time ran out. */
bool pipes_collect(Pipe pipes[PIPE_COUNT], int timeout_ms);
void pipes_close(Pipe pipes[PIPE_COUNT]);
