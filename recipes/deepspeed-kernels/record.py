"""Makes DeepSpeed's calls for CPUAdam, one for each kind of x86 processor, and for its quantizer.

With the release installed, and `extensions` and `provides.jit` taken out of the recipe:

    qpkg new deepspeed-kernels --from-jit --add --gpu 9.0 -- \
        python recipes/deepspeed-kernels/record.py
"""

import os

os.environ["DS_ACCELERATOR"] = "cuda"

from deepspeed.ops.op_builder import CPUAdamBuilder, QuantizerBuilder

for width in ("-D__AVX512__", "-D__AVX256__", "-D__SCALAR__"):
    builder = CPUAdamBuilder()
    builder.simd_width = lambda width=width: width
    builder.jit_load(verbose=False)
QuantizerBuilder().jit_load(verbose=False)
