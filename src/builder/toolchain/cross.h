/* What an extension for torch's stable ABI needs when zig builds it for another platform. */
#pragma once

#include "builder/toolchain/torch_settings.h"

/* Sets the compiler. */
bool cross_compiler_find(const BuildJob *job, TorchSettings *torch, Error *err);
/* Given the folders and defines, makes what each extension is linked with: a stub of torch's
 * library, and the code that turns exceptions into torch's. */
bool cross_inputs_make(const BuildJob *job, TorchSettings *torch, Error *err);
