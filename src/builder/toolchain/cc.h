/* The C compiler, and what differs by the platform that it compiles for. */
#pragma once

#include "builder/job.h"

typedef struct {
    TextList words;   /* that start it, with its target */
    const char *name; /* as a manifest records it */
    const char *os;   /* of what it makes */
    bool is_pinned;   /* a cell's zig, which is told its target */
} Cc;

/* A cell's is the pinned zig. Without a cell, or for this machine's own platform where that zig is
 * not to be had, it is `CC`, which must take gcc's options. */
bool cc_find(const BuildJob *job, Cc *cc, Error *err);
/* For C++, in a cell that has zig. */
bool cc_find_cxx(const BuildJob *job, Cc *cc, Error *err);
/* The compiler that the variable names, or else the usual one. */
bool cc_find_own(const BuildJob *job, const char *variable, const char *usual, Cc *cc, Error *err);

/* `libqk.so`, `qk.dll` or `libqk.dylib` */
const char *cc_library_file(Arena *arena, const Cc *cc, const char *name);
/* What programs are linked with: that file, or on Windows `qk.lib`. */
const char *cc_link_file(Arena *arena, const Cc *cc, const char *name);
/* `qk.so` or `qk.dll` */
const char *cc_nif_file(Arena *arena, const Cc *cc, const char *name);
/* The start of the command that makes a library. */
TextList cc_library_command(Arena *arena, const Cc *cc, const char *file);
/* Has the link file written to `path`, where that is a file of its own. */
void cc_add_link_file(Arena *arena, const Cc *cc, TextList *arguments, const char *path);
/* Has the library look in its own folder for those that it needs. */
void cc_add_own_folder(Arena *arena, const Cc *cc, TextList *arguments);
/* `-l` for each that is a library of its own on that platform. */
void cc_add_links(Arena *arena, const Cc *cc, TextList *arguments, TextList libraries);
/* Makes a library in `scratch` that has those functions and no more, and adds it to a link. */
bool cc_add_stub(const BuildJob *job, const Cc *cc, const RecipeImport *import, const char *scratch,
                 TextList *arguments, Error *err);
