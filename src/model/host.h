/* What a build has to fit. docs/hosts.md says what each fact means. */
#pragma once

#include "base/text.h"

typedef enum { FLAG_UNKNOWN, FLAG_FALSE, FLAG_TRUE } Flag;

/* NULL, an empty list or FLAG_UNKNOWN means that the machine has no such thing. */
typedef struct {
    /* ABI. `os` and `arch` describe the interpreter, not the machine and not qpkg. */
    const char *os, *arch;
    TextList cpu;
    const char *python_abi;
    const char *torch;
    Flag torch_debug;
    const char *nif;
    /* `nncf==3.4.0`. Only those that some build asks about; see model/library_pin.h. */
    TextList libraries;

    /* Compiler */
    const char *glibc, *musl, *macos, *glibcxx, *msvc_runtime;
    Flag torch_cxx11_abi;

    /* CUDA */
    const char *torch_cuda, *cuda_driver;
    TextList gpus;
    Flag torch_rocm; /* torch is a build for AMD's GPUs */
    Flag tegra;
    const char *cuda_error; /* why a driver that is there did not answer */
} Host;

/* `cp314t`, taken apart. */
typedef struct {
    int major, minor;
    bool debug, free_threaded;
} PythonAbi;

bool python_abi_parse(const char *text, PythonAbi *abi);

/* The compiler/CUDA/ABI triple on one line. */
const char *host_triple(Arena *arena, const Host *host);
/* Whether its torch is a build for AMD's GPUs. */
bool host_uses_rocm(const Host *host);
