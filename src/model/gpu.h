/* NVIDIA's GPUs, and the targets that nvcc compiles for. A compute capability is held as nvcc
 * writes it: 8.6 is 86, and 10.0 is 100. A target is such a number with any suffix, as `90a`. */
#pragma once

#include "model/requirement.h"

/* The last that is taken for a GPU still to come. */
enum { CAPABILITY_LIMIT = 199 };

/* From `8.6`. */
int64_t capability_of(const char *gpu);
const char *capability_text(Arena *arena, int64_t capability);
/* Whether a GPU that has been made has it. */
bool capability_is_known(int64_t capability);
bool capability_is_jetson(int64_t capability);

bool cubin_runs_on(const char *target, int64_t capability);
/* Given a driver that can read it. */
bool ptx_runs_on(const char *target, int64_t capability);

/* `8.6`, `86`, `sm_86`, `compute_90a` or `8.6+PTX` as a target. NULL when no GPU has it. */
const char *gpu_target_normalise(Arena *arena, const char *text);
/* The items of a list such as TORCH_CUDA_ARCH_LIST or torch's `get_arch_list()`, in lower case.
 * The name of an architecture, as `Ampere`, gives what it stands for in torch. */
TextList gpu_list_split(Arena *arena, const char *list);
