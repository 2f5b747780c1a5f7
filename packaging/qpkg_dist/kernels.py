"""python -m qpkg_dist.kernels QPKG FOLDER: writes the plain wheels of qkernels into FOLDER."""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from . import project
from .tree import File, Tree, as_zip, moved, read_file
from .wheel import record

# pip cannot choose among builds, and a CUDA build also serves a machine with no driver. That for
# CUDA 12 has machine code for the most GPUs, and runs on the drivers of CUDA 12 and 13.
_GPU = {"gpus": ["8.0"], "cuda_driver": "12.9"}
# The cell that each platform's wheel holds, and a host that gets that cell.
HOSTS: dict[str, dict[str, object]] = {
    "linux-x86_64-cuda12": {"os": "linux", "arch": "x86_64", "glibc": "2.17", **_GPU},
    "linux-aarch64-cuda12": {"os": "linux", "arch": "aarch64", "glibc": "2.17", **_GPU},
    "windows-x86_64-cuda12": {"os": "windows", "arch": "x86_64", **_GPU},
    "macos-aarch64-cpu": {"os": "macos", "arch": "aarch64", "macos": "11.0"},
}


def _export(qpkg: str, cell: str, scratch: Path) -> dict[str, str]:
    """What `qpkg wheels` says of the wheel that it wrote, whose tag it has measured."""
    host = scratch / "host.json"
    host.write_text(json.dumps({"format": 1, **HOSTS[cell]}))
    options = ["--registry", "builtin", "--host", str(host), "--out", str(scratch), "--json"]
    output = subprocess.check_output([qpkg, "--quiet", "wheels", "qkernels", *options])
    wheel: dict[str, str] = json.loads(output)[0]
    if wheel["build"] != cell:
        sys.exit(f"error: {qpkg} has no qkernels for {cell}\nhint: build it with -DQPKG_CELLS=all")
    return wheel


def _read_wheel(path: Path) -> Tree:
    with zipfile.ZipFile(path) as archive:
        return {name: File(archive.read(name)) for name in archive.namelist()}


def write_plain_wheel(qpkg: str, cell: str, folder: Path) -> Path:
    """An exported wheel has its build in its version, which an index such as PyPI refuses."""
    with tempfile.TemporaryDirectory() as scratch:
        wheel = _export(qpkg, cell, Path(scratch))
        exported = _read_wheel(Path(wheel["path"]))
    local, public = wheel["wheel_version"], wheel["version"]
    info = f"qkernels-{public}.dist-info"
    described = moved(exported, f"qkernels-{local}.dist-info/", "")
    metadata = described["METADATA"].contents.decode().replace(local, public)
    metadata += f"Requires-Python: {project.settings()['requires-python']}\n"
    tree = {
        **moved(exported, "qkernels/", "qkernels/"),
        f"{info}/LICENSE": read_file(project.ROOT / "LICENSE"),
        f"{info}/METADATA": File(metadata.encode()),
        f"{info}/WHEEL": described["WHEEL"],
    }
    tree[f"{info}/RECORD"] = record(tree, f"{info}/RECORD")
    path = folder / Path(wheel["path"]).name.replace(local, public)
    path.write_bytes(as_zip(tree))
    return path


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    for name in HOSTS:
        write_plain_wheel(sys.argv[1], name, Path(sys.argv[2]))
