/* Reads numbers and names out of a binary that may be cut short or hostile.
 *
 * A read outside the bytes gives zero or "" and marks the scanner as damaged, so a parser reads on
 * without checks and asks once at the end. Every read also draws on a budget in proportion to
 * the file's size: a loop that stops at `damaged` is linear in time and memory, whatever the file
 * claims. */
#pragma once

#include "base/text.h"

typedef struct {
    Arena *arena;
    Bytes bytes;
    bool big_endian;
    bool damaged;
    uint64_t budget;
} Scanner;

/* A part of the file, and the address that it is loaded at. */
typedef struct {
    uint64_t address, offset, size;
} Segment;

typedef LIST(Segment) Segments;

Scanner scanner_start(Arena *arena, Bytes bytes);
bool scanner_holds(const Scanner *scanner, uint64_t offset, uint64_t size);
/* An unsigned number of 1 to 8 bytes. */
uint64_t scanner_number(Scanner *scanner, uint64_t offset, unsigned size);
/* A copy of the text that starts at `offset` and ends with a NUL. */
const char *scanner_text(Scanner *scanner, uint64_t offset);
/* The offset in the file of what is loaded at that address. */
uint64_t scanner_locate(Scanner *scanner, Segments loaded, uint64_t address);
