"""Makes Quark's JIT call. To record a release, name it in the recipe and install it.

Remove the recipe's `extensions` and `provides`, and run this, and then the same with `--gpu 9.0`.
The call is the same on every GPU. Once it has made it, Quark's import fails for want of a real one.

    qpkg new quark-kernels --from-jit --add --no-compile -- python recipes/quark-kernels/record.py

Then take `pyinit_stub.cpp` out of the sources. It serves only setuptools, and would tie the build
to one Python. Name the modules `quark_kernels.cpu` and `quark_kernels.cuda`.
"""

import importlib

importlib.import_module("quark.torch.kernel.hw_emulation.extensions")
