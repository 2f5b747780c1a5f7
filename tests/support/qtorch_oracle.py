"""The JIT builds of the qtorch releases on PyPI, against which our kernels are held.

    RELEASES                   the releases by name: "qtorch-0.2.0", "qtorch-0.3.0", ...
    load_oracle(name)          that release's own `quant_cpu`, compiled on first use
    load_oracle(name, True)    the same, rebuilt with -O3
    load_replacement(name)     our module for it
    extensions_folder(name)    the TORCH_EXTENSIONS_DIR that holds its build
    oracle_environment(name)   variables with which a child process imports the release and finds
                               that build warm (after `build_oracle(name)`)

`python -m tests.support.qtorch_oracle` builds all three, in about 40 s each.
"""

import functools
import importlib
import importlib.util
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from tests.support.kernels import import_ours
from tests.support.paths import CACHE


class Release(NamedTuple):
    package: str
    replacement: str


RELEASES = {
    "qtorch-0.2.0": Release("qtorch", "qtorch_kernels.qtorch02_cpu"),
    "qtorch-0.3.0": Release("qtorch", "qtorch_kernels.qtorch03_cpu"),
    "qtorch-plus-0.2.0": Release("qtorch_plus", "qtorch_kernels.plus_cpu"),
}


def release_folder(name):
    return CACHE / "releases" / name


def extensions_folder(name, optimized=False):
    """One folder a release, since all three call their extension `quant_cpu`."""
    import torch  # Not at the top: a pytest without torch loads this file too.

    key = f"torch-{torch.__version__}-{sys.implementation.cache_tag}"
    return CACHE / "oracles" / key / (name + "-O3" * optimized)


def oracle_environment(name):
    return {
        **os.environ,
        "CUDA_VISIBLE_DEVICES": "",
        "MAX_JOBS": "1",
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "PYTHONPATH": str(release_folder(name)),
        "TORCH_EXTENSIONS_DIR": str(extensions_folder(name)),
    }


def optimizing_environment(folder):
    """The releases pass no flags, so -O3 comes in with the compiler."""
    compiler = folder / "c++"
    folder.mkdir(parents=True, exist_ok=True)
    compiler.write_text('#!/bin/sh\nexec c++ -O3 "$@"\n')
    compiler.chmod(0o755)
    return {"CXX": str(compiler), "TORCH_EXTENSIONS_DIR": str(folder)}


def build_oracle(name, optimized=False):
    """Lets the release compile itself, as it does for its users, and returns the library."""
    folder = extensions_folder(name, optimized)
    if not (folder / "complete").exists():
        # An interrupted build leaves a lock on which older torch would wait for ever.
        (folder / "quant_cpu" / "lock").unlink(missing_ok=True)
        command = [sys.executable, "-c", f"import {RELEASES[name].package}.quant"]
        changes = optimizing_environment(folder) if optimized else {}
        subprocess.run(command, env={**oracle_environment(name), **changes}, check=True)
        (folder / "complete").touch()
    return folder / "quant_cpu" / "quant_cpu.so"


@functools.lru_cache(maxsize=None)
def load_oracle(name, optimized=False):
    # pybind11 remembers a module by its full name, so each release needs a prefix of its own.
    full_name = f"oracle{list(RELEASES).index(name)}{'_O3' * optimized}.quant_cpu"
    spec = importlib.util.spec_from_file_location(full_name, build_oracle(name, optimized))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def load_replacement(name):
    return import_ours(RELEASES[name].replacement)


if __name__ == "__main__":
    for release in RELEASES:
        print(build_oracle(release))
