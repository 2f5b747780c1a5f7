/* What it takes to compile against the job's torch. */
#pragma once

#include "builder/toolchain/torch_settings.h"

/* Narrows the job's recipe to what this build has. Checks that the job's torch is one that the
 * recipe and the cell take, and readies MSVC. */
bool torch_prepare(BuildJob *job, Error *err);
/* Adds to the manifest the processor that the compiler aims at, and the GPUs where no cell has said
 * which the build is for. */
bool torch_settings_find(const BuildJob *job, TorchSettings *torch, Manifest *manifest, Error *err);
/* As the linker's arguments. */
TextList torch_libraries(const BuildJob *job, const TorchSettings *torch, bool uses_cuda);
