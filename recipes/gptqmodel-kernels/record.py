"""Makes GPTQModel's calls for its CPU operators and for Marlin. Swordfish is AGPL, and stays out.

With the release installed:

    qpkg new recorded --from-jit --gpu 9.0 -- python recipes/gptqmodel-kernels/record.py

Take the fingerprints and flags from there. The recipe builds Marlin without the generated
`kernel_*.cu`; see instantiate.patch. Marlin has two fingerprints. GPTQModel passes
`-static-global-template-stub=false` only if it finds nvcc 12.8 or later, since earlier ones act so
without it. A machine with no nvcc makes the call that lacks the flag.
"""

import os
import tempfile

from gptqmodel import extension
from gptqmodel.utils import marlin

# With a build of its own in its cache, GPTQModel would make no call.
cache = tempfile.TemporaryDirectory()
os.environ["GPTQMODEL_TORCH_EXTENSIONS_DIR"] = cache.name
for name in ("pack_block_cpu", "floatx_cpu"):
    extension.is_available(name)
for has_nvcc in (True, False):
    marlin.is_nvcc_compatible = lambda has_nvcc=has_nvcc: has_nvcc
    marlin.clear_marlin_extension_cache()
    for name in ("marlin_fp16", "marlin_bf16"):
        extension.is_available(name)
