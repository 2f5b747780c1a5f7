/* What a fuzz target is given, and what it defines. */
#pragma once

#include "base/error.h"

/* Each target defines it. The input ends where its memory does, with no NUL after it. */
void fuzz_input(Arena *arena, Bytes input);

_Noreturn void fuzz_fail(const char *claim, const char *file, int line);
#define REQUIRE(claim) ((claim) ? (void)0 : fuzz_fail(#claim, __FILE__, __LINE__))

/* The input up to its first NUL. */
const char *fuzz_text(Arena *arena, Bytes input);

/* Reads a document and writes it out again. False if it is refused. */
typedef bool Reprinter(Arena *arena, Bytes bytes, Bytes *printed, Error *err);

/* A refusal gives a reason. What is accepted prints as a document that is accepted too, and that
 * prints as itself. Tells whether the input was accepted. */
bool fuzz_round_trip(Arena *arena, Bytes input, Reprinter *reprint);

/* libFuzzer's own names. */
/* NOLINTBEGIN(readability-identifier-naming) */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
/* NOLINTEND(readability-identifier-naming) */
