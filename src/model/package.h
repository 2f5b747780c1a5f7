/* Builds of packages, and what is in their archives. */
#pragma once

#include "model/requirement.h"
#include "model/version.h"

/* `NAME`, `NAME==1.2`, `NAME>=1,<2`. */
typedef struct {
    const char *name;
    Range range;
} Spec;

typedef LIST(Spec) Specs;

bool spec_parse(Arena *arena, const char *text, Spec *spec, Error *err);
const char *spec_text(Arena *arena, const Spec *spec);

/* A module that answers `torch.utils.cpp_extension.load(name, sources)` in place of a compiler. */
typedef struct {
    const char *name;
    TextList fingerprints; /* of the sources that it stands in for */
    const char *module;
    TextList importers; /* the modules known to make that call */
    /* What a variant needs of the machine, beyond its build's requirements. */
    TextList cpu;  /* features */
    TextList gpus; /* `9.0`: the only GPUs that it has code for. Empty for all of the build's */
} JitExtension;

/* A module that is imported just after one of a library's, and makes that take what is prebuilt. */
typedef struct {
    const char *after, *module;
} Adapter;

typedef struct {
    TextList modules; /* in the archive's `python/`: top-level, or in a namespace package */
    LIST(JitExtension) jit;
    LIST(Adapter) adapters;
    TextList applications; /* Mix projects, in the archive's `beam/` */
} Provides;

/* The top-level Python packages whose compiling it saves. */
TextList provides_speeds_up(Arena *arena, const Provides *provides);
/* The name of a JIT extension that can answer no call, or NULL: a `v1` fingerprint says nothing of
 * flags, and so serves only the importers that it names. */
const char *provides_unanswered(const Provides *provides);
/* The one of its modules that is `module`, or holds it; or NULL. */
const char *provides_owner(const Provides *provides, const char *module);
/* A module, application or fingerprint that both provide, or NULL. */
const char *provides_overlap(const Provides *a, const Provides *b);

/* Digests are BLAKE2b-256, in hex. */
typedef struct {
    uint64_t size;
    const char *digest;
    size_t chunk_size;
    TextList chunks;           /* may be empty until its list is read, by registry/listed_file.h */
    const char *chunks_digest; /* of that list; NULL where the index has the chunks itself */
    const char *signature_digest; /* of its builder's signature, for mirrors; may be NULL */
} ArchiveHashes;

/* How many chunks its size makes. */
uint64_t archive_chunk_count(const ArchiveHashes *hashes);

typedef struct {
    const char *name;
    Version version;
    const char *label; /* `linux-x86_64-cpu` */
    int64_t revision;
    Requirements needs;
    Specs depends;
    Provides provides;
    TextList borrows;       /* paths in it at which it expects libraries of what it depends on */
    bool imports_from_host; /* its manifest lists symbols to look up before it is activated */

    /* Not in the manifest: */
    const char *yanked; /* why, or NULL. Only an index has it; see engine/yank_status.h */
    ArchiveHashes hashes;
    const char *registry; /* its name; NULL for a build that came as a file */
    /* NULL for the built-in registry, and in the views of qpkg 0.1.0, which have the name alone. */
    const char *registry_fingerprint;
    const char *registry_url; /* only of a registry that a lock names and the user has not added */
} Build;

typedef const Build *BuildRef;
typedef LIST(BuildRef) Builds;

/* "qtorch-kernels 1.0.0 (linux-x86_64-cpu)" */
const char *build_title(Arena *arena, const Build *build);
/* "qtorch-kernels-1.0.0-linux-x86_64-cpu.qpkg" */
const char *build_file_name(Arena *arena, const Build *build);
/* If not, it is from a view, a lock or a file, and no registry has given its chunks. */
bool build_is_from_index(const Build *build);
/* NULL for a build with no GPU code. */
const CudaCode *build_cuda(const Build *build);
/* By fingerprint where both have one, and else by name. Two files count as of one registry. */
bool builds_share_registry(const Build *a, const Build *b);
const Build *builds_find(Builds builds, const char *name);
/* The one whose archive has the same digest as `build`'s, or NULL. */
const Build *builds_find_archive(Builds builds, const Build *build);
/* By name. */
void builds_sort(Builds *builds);
/* Those of `builds` that it depends on, directly or not, the nearest first. */
Builds builds_needed_by(Arena *arena, Builds builds, const Build *build);
/* A wrapper has dependencies and no machine code, so the choice of CPU or GPU falls on those. */
bool build_is_wrapper(const Build *build);
/* Those of `builds` that have the machine code of a wrapper. None for any other build. */
Builds builds_wrapped_by(Arena *arena, Builds builds, const Build *build);

typedef struct {
    const char *path;
    uint64_t size;
    const char *digest;
    bool is_executable;
} PackageFile;

typedef LIST(PackageFile) PackageFiles;

/* A package lends the shared libraries in its `lib/`, and the DLLs in its `bin/`. */
bool package_file_is_lent(const char *path);

/* What a build takes from libraries that the host brings: libtorch, cudart, cuDNN. */
typedef struct {
    TextList libraries; /* by the names that the dynamic loader is asked for */
    TextList symbols;   /* each must be exported by one of them, or by what they load */
} HostImports;

typedef struct {
    Build build;
    const char *summary, *license;
    TextList keywords;
    PackageFiles files; /* sorted by path */
    HostImports imports;
    const char *recipe_digest, *toolchain;
    const char *sources_digest; /* of the tar of its recipe and sources; may be NULL */
} Manifest;
