/* What a program or shared library is built for, needs and offers. Any bytes are safe to give. */
#pragma once

#include "base/error.h"

typedef enum { BINARY_NONE, BINARY_ELF, BINARY_PE, BINARY_MACHO } BinaryFormat;

/* The outline costs a few pages of a file of any size. */
typedef enum { BINARY_OUTLINE, BINARY_WITH_SYMBOLS } BinaryDepth;

typedef struct {
    const char *name;
    const char *library; /* NULL where any loaded library may supply it */
    const char *version; /* ELF's `GLIBC_2.34`, or NULL */
    bool weak;           /* the binary loads without it */
} BinaryImport;

typedef struct {
    const char *library, *name;
} SymbolVersion;

typedef struct {
    BinaryFormat format;
    const char *os, *arch; /* as host facts name them, where they have a name for it */
    TextList other_arches; /* of a universal Mach-O; the rest describes its slice for `arch` */

    const char *loader; /* the dynamic loader that an ELF program asks for, or NULL */
    TextList needed;
    TextList run_paths;
    bool run_paths_are_inherited; /* DT_RPATH: they serve all that the process loads, and first */
    bool executable_stack;

    LIST(SymbolVersion) versions_needed;
    TextList versions_defined;
    const char *macos;  /* the oldest that loads it */
    const char *linker; /* a PE's `14.38` */

    /* With BINARY_WITH_SYMBOLS. C names have no leading underscore, on any platform. */
    LIST(BinaryImport) imports;
    TextList exports;
} Binary;

BinaryFormat binary_format(Bytes bytes);

/* Of a universal Mach-O it reads the slice for `arch`, or else the first. `arch` may be NULL. The
 * result does not point into `bytes`. */
bool binary_read(Arena *arena, Bytes bytes, const char *arch, BinaryDepth depth, Binary *binary,
                 Error *err);

typedef bool RunPathFilter(const char *path);

/* A copy of an ELF file with only the run paths that are to be kept. Nothing in it moves, and the
 * text of the others may stay, unused. False for another format, or if more would have changed. */
bool binary_filter_run_paths(Arena *arena, Bytes bytes, RunPathFilter *is_kept, Bytes *copy);

/* The highest number among the versions that it defines with `prefix`, as `GLIBCXX_`, or NULL. */
const char *binary_newest_version(const Binary *binary, const char *prefix);
