/* One release of a Python distribution, as `nncf==3.4.0`: what the requirement `library` and the
 * fact `libraries` hold. */
#pragma once

#include "model/host.h"
#include "model/package.h"

typedef struct {
    const char *name, *version; /* both NULL where there is none */
} LibraryPin;

/* The library whose JIT calls the build answers. */
LibraryPin library_pin_of(Arena *arena, const Build *build);
/* The name is normalised, and the version stays as it is. */
LibraryPin library_pin_split(Arena *arena, const char *text);
/* In qpkg's spelling, which has no local version. NULL for text that names no one release. */
const char *library_pin_normalise(Arena *arena, const char *text);
/* Equal as PEP 440 has it, whatever their local versions. */
bool library_versions_match(Arena *arena, const char *a, const char *b);

/* NULL unless the host is known to have that library. */
const char *library_version_on(const Host *host, const char *name);
/* Replaces any other version of it. The host's earlier list, which others may share, stays. */
void library_pin_set(Arena *arena, Host *host, LibraryPin pin);
