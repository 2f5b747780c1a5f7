/* The compilers, folders and defines with which a job compiles against its torch. */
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
    TextList path_options;      /* those in that file */
    TextList cross_inputs;      /* for the linker, in place of torch's libraries; mostly empty */
} TorchSettings;
