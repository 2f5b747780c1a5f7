"""Makes Brevitas's JIT call. To record a release, name it in the recipe and install it.

Remove the recipe's `extensions` and `provides`, and run:

    qpkg new brevitas-kernels --from-jit --add --no-compile \
        -- python recipes/brevitas-kernels/record.py
"""

import importlib
import os

os.environ["BREVITAS_NATIVE_STE_BACKEND"] = "1"
importlib.import_module("brevitas")
