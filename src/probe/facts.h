/* The parts of probe_host. Each fills in its own facts, and leaves out what the machine lacks. */
#pragma once

#include "model/environment.h"
#include "model/host.h"
#include "probe/library.h"

/* glibc or musl, and glibcxx; or msvc_runtime. */
void libc_probe(Arena *arena, const Library *program, Host *host);

/* torch, torch_debug, torch_cuda and torch_cxx11_abi. */
bool torch_probe(Arena *arena, const Environment *environment, const Library *program, Host *host,
                 Error *err);
/* Where the libraries that `import torch` loads may lie, in the order in which they are found. */
TextList torch_library_folders(Arena *arena, const Environment *environment);

/* cuda_driver, gpus, tegra and cuda_error. */
void cuda_probe(Arena *arena, const char *cache_folder, Host *host);
/* The child's answer is JSON after this mark, since a driver may print things of its own. */
#define DRIVER_ANSWER_MARK "qpkg driver answer: "
