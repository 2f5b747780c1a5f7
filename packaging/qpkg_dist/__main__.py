"""python -m qpkg_dist TARGET PREFIX FOLDER: packs the qpkg installed in PREFIX into FOLDER."""

from __future__ import annotations

import sys
from pathlib import Path

from . import project
from .deb import write_deb
from .tree import as_tar_gz, as_zip, moved, read_tree
from .wheel import write_wheel

DEBIAN_ARCHITECTURES = {"linux-x86_64": "amd64", "linux-aarch64": "arm64"}


def pack(target: str, prefix: Path, folder: Path) -> None:
    installed = read_tree(prefix)
    stem = f"qpkg-{project.version()}-{target}"
    in_one_folder = moved(installed, "", f"{stem}/")
    if target == "windows-x86_64":
        write_wheel(installed, ["win_amd64"], folder)
        (folder / f"{stem}.zip").write_bytes(as_zip(in_one_folder))
    else:
        arch = target.partition("-")[2]
        write_wheel(installed, [f"manylinux2014_{arch}", f"manylinux_2_17_{arch}"], folder)
        write_deb(installed, DEBIAN_ARCHITECTURES[target], folder)
        (folder / f"{stem}.tar.gz").write_bytes(as_tar_gz(in_one_folder))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    pack(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
