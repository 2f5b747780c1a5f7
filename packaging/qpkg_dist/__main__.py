"""python -m qpkg_dist TARGET PREFIX FOLDER: packs the qpkg installed in PREFIX into FOLDER."""

from __future__ import annotations

import sys
from pathlib import Path

from . import project
from .deb import write_deb
from .tree import File, Tree, as_tar, as_tar_gz, as_zip, moved, read_tree
from .wheel import write_wheel

DEBIAN_ARCHITECTURES = {"linux-x86_64": "amd64", "linux-aarch64": "arm64"}
REGISTRY = "share/qpkg/registry"


def _with_registry_in_tar(installed: Tree) -> Tree:
    """The paths in a registry would leave too few of Windows' 260 characters for its folder."""
    others = {path: file for path, file in installed.items() if not path.startswith(f"{REGISTRY}/")}
    return {**others, f"{REGISTRY}.tar": File(as_tar(moved(installed, f"{REGISTRY}/", "")))}


def pack(target: str, prefix: Path, folder: Path) -> None:
    installed = read_tree(prefix)
    stem = f"qpkg-{project.version()}-{target}"
    if target == "windows-x86_64":
        installed = _with_registry_in_tar(installed)
        write_wheel(installed, ["win_amd64"], folder)
        (folder / f"{stem}.zip").write_bytes(as_zip(moved(installed, "", f"{stem}/")))
    else:
        arch = target.partition("-")[2]
        write_wheel(installed, [f"manylinux2014_{arch}", f"manylinux_2_17_{arch}"], folder)
        write_deb(installed, DEBIAN_ARCHITECTURES[target], folder)
        (folder / f"{stem}.tar.gz").write_bytes(as_tar_gz(moved(installed, "", f"{stem}/")))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    pack(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
