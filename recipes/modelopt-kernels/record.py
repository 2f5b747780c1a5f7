"""Makes modelopt's JIT calls. To record a release, name it in the recipe and install it.

Remove the recipe's `extensions` and `provides`, and run this. The calls are the same on every GPU.

    qpkg new modelopt-kernels --from-jit --add --gpu 9.0 \
        -- python recipes/modelopt-kernels/record.py

Record on Linux, which alone has the recipe's cells. On Windows modelopt adds `-DUSE_CUDA=1`, which
makes other calls than these. The cells end at torch 2.15: this release needs `torch.jit.script`, so
it cannot be imported with 2.16.
"""

from modelopt.torch.quantization.extensions import precompile

precompile()
