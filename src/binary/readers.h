/* The reader of each format, for binary.c. What one cannot parse marks the scanner as damaged. */
#pragma once

#include "binary/binary.h"
#include "binary/scanner.h"

void elf_read(Scanner *scanner, BinaryDepth depth, Binary *binary);
/* Changes `copy`, which has the scanner's bytes. */
void elf_filter_run_paths(Scanner *scanner, RunPathFilter *is_kept, char *copy);
void pe_read(Scanner *scanner, BinaryDepth depth, Binary *binary);
void macho_read(Scanner *scanner, const char *arch, BinaryDepth depth, Binary *binary);
