/* What it takes to compile against the job's torch. */
#pragma once

#include "builder/toolchain/cc.h"
#include "builder/toolchain/nvcc.h"

typedef struct {
    Cc cxx;
    bool is_msvc;
    Nvcc nvcc;
    TextList nvcc_host;   /* tells nvcc of that compiler */
    const char *standard; /* `17` */
    TextList include, library_folders, defines, cuda_defines;
    const char *cuda_libraries; /* the first of those folders; NULL without CUDA, and with MSVC */
    const char *module_suffix;  /* `.cpython-311-x86_64-linux-gnu.so` */
    const char *path_flags;     /* a file of options that keep this machine's paths out */
} TorchSettings;

/* Narrows the job's recipe to what this build has. Checks that the job's torch is one that the
 * recipe and the cell take, and readies MSVC. */
bool torch_prepare(BuildJob *job, Error *err);
/* Adds to the manifest the processor that the compiler aims at, and the GPUs where no cell has said
 * which the build is for. */
bool torch_settings_find(const BuildJob *job, TorchSettings *torch, Manifest *manifest, Error *err);
/* As the linker's arguments. */
TextList torch_libraries(const BuildJob *job, const TorchSettings *torch, bool uses_cuda);
