"""Makes NNCF's JIT calls. To record a release, name it in the recipe and install it.

Remove the recipe's `extensions` and `provides`, and run this. The calls are the same on every GPU.

    qpkg new nncf-kernels --from-jit --add --gpu 9.0 -- python recipes/nncf-kernels/record.py
"""

import os

os.environ["NNCF_CI"] = "1"  # no telemetry

from nncf.torch.quantization.extensions import QuantizedFunctionsCPU, QuantizedFunctionsCUDA

for functions in (QuantizedFunctionsCPU, QuantizedFunctionsCUDA):
    functions.get("Quantize_forward")
