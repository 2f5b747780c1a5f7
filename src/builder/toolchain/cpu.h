/* Makes a build require the processor features that its code is compiled for. */
#pragma once

#include "builder/toolchain/cc.h"

/* For the words of a compiler's command. */
bool cpu_require(const BuildJob *job, TextList words, Manifest *manifest, Error *err);
/* For those of a variant. Only the calls that `module` answers require the features. */
bool cpu_require_for_module(const BuildJob *job, TextList words, const char *module,
                            Manifest *manifest, Error *err);
/* For a compiler that takes gcc's options, which may aim above the platform's oldest processor
 * without being asked. */
bool cpu_require_default(const BuildJob *job, const Cc *cc, Manifest *manifest, Error *err);
