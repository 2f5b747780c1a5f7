"""Each qtorch release's own `quant_cuda`, compiled for the host: a black box that needs no GPU.

It shows what upstream's CUDA sources compute and which random numbers they draw. It cannot show
what a GPU adds, such as its NaN payloads. `python oracle_cuda.py` builds all three.
"""

import hashlib
import os
import re
import subprocess
import sysconfig
import tempfile
from pathlib import Path

import torch

PACKAGES = {"qtorch-0.2.0": "qtorch", "qtorch-0.3.0": "qtorch", "qtorch-plus-0.2.0": "qtorch_plus"}
SHIM = Path(__file__).with_name("upstream_on_host.h")
LAUNCH = re.compile(r"(\w+)\s*<<<(.*?)>>>", re.DOTALL)
DEVICE_CHECK = re.compile(r"\w+(\.\w+\(\))?\.is_cuda\(\)")


def for_host(text):
    """Launches become loops, and tensors stay on the CPU."""
    text = DEVICE_CHECK.sub("true", LAUNCH.sub(r"LAUNCH(\1, \2)", text))
    return f"#pragma once\n{text.replace('kCUDA', 'kCPU')}\n"


def write_host_sources(release, folder):
    """The files that use torch are compiled as one, since its headers take most of the time."""
    original = Path(os.environ["QPKG_CI_CACHE"], "releases", release, PACKAGES[release])
    units = {"with_torch.cpp": ["torch/extension.h", SHIM], "kernels.cpp": [SHIM]}
    for path in sorted((original / "quant/quant_cuda").glob("[!.]*")):
        (folder / path.name).write_text(for_host(path.read_text()))
        if path.suffix != ".h":
            units["with_torch.cpp" if path.name.startswith("quant") else "kernels.cpp"] += [
                path.name
            ]
    for header in ("cuda.h", "cuda_runtime.h"):
        (folder / header).touch()
    for unit, names in units.items():
        (folder / unit).write_text("".join(f'#include "{name}"\n' for name in names))
    return [folder / unit for unit in units]


def compile_module(sources, library):
    home = Path(torch.__file__).parent
    includes = [library.parent, home / "include", home / "include/torch/csrc/api/include"]
    includes.append(sysconfig.get_path("include"))
    command = ["g++", "-std=c++20", "-shared", "-fPIC", "-w", "-ffp-contract=off", *sources]
    command += ["-fvisibility=hidden", "-DTORCH_EXTENSION_NAME=quant_cuda", "-o", library]
    command += [*(f"-I{folder}" for folder in includes), f"-L{home / 'lib'}"]
    subprocess.run([*command, "-lc10", "-ltorch_cpu", "-ltorch_python"], check=True)


def build_oracle(release):
    recipe = hashlib.sha256(SHIM.read_bytes() + Path(__file__).read_bytes()).hexdigest()[:8]
    key = f"cuda-on-host-{torch.__version__}-{sysconfig.get_python_version()}-{recipe}"
    library = Path(os.environ["QPKG_CI_CACHE"], "oracles", key, f"{release}.so")
    if not library.exists():
        library.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=library.parent) as scratch:
            compile_module(write_host_sources(release, Path(scratch)), Path(scratch, "module.so"))
            Path(scratch, "module.so").rename(library)
    return library


if __name__ == "__main__":
    for release in PACKAGES:
        print(build_oracle(release))
