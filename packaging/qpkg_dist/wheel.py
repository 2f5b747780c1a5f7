"""A wheel of an installed qpkg."""

from __future__ import annotations

import base64
import hashlib
from pathlib import Path

from . import project
from .tree import File, Tree, as_zip, moved, read_tree

LICENSES = "share/doc/qpkg/licenses/"


def _program_as_script(installed: Tree, data: str) -> Tree:
    """The command is the program itself, and starts without Python."""
    shared = {path: file for path, file in installed.items() if not path.startswith("share/doc/")}
    return {
        **moved(installed, "bin/", f"{data}/scripts/"),
        **moved(shared, "share/", f"{data}/data/share/"),
    }


def _program_in_package(installed: Tree, info: str) -> Tree:
    """On Windows, uv copies a tool's scripts away, and pip's --user puts them apart from data."""
    return {
        **moved(installed, "bin/", "qpkg/bin/"),
        **moved(installed, "share/qpkg/", "qpkg/share/qpkg/"),
        f"{info}/entry_points.txt": File(b"[console_scripts]\nqpkg = qpkg:main\n"),
    }


def _description(platforms: list[str]) -> File:
    lines = ["Wheel-Version: 1.0", "Generator: qpkg_dist", "Root-Is-Purelib: false"]
    lines += [f"Tag: py3-none-{platform}" for platform in platforms]
    return File("".join(f"{line}\n" for line in lines).encode())


def record(tree: Tree, own_path: str) -> File:
    lines = []
    for path, file in tree.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(file.contents).digest()).rstrip(b"=")
        lines.append(f"{path},sha256={digest.decode()},{len(file.contents)}\n")
    return File("".join([*lines, f"{own_path},,\n"]).encode())


def write_wheel(installed: Tree, platforms: list[str], folder: Path) -> Path:
    stem = f"qpkg-{project.version()}"
    info = f"{stem}.dist-info"
    licenses = moved(installed, LICENSES, "")
    tree = moved(read_tree(project.ROOT / "packaging/qpkg"), "", "qpkg/")
    if "bin/qpkg.exe" in installed:
        tree.update(_program_in_package(installed, info))
    else:
        tree.update(_program_as_script(installed, f"{stem}.data"))
    tree.update(moved(licenses, "", f"{info}/licenses/"))
    tree[f"{info}/METADATA"] = File(project.metadata(list(licenses)))
    tree[f"{info}/WHEEL"] = _description(platforms)
    tree[f"{info}/RECORD"] = record(tree, f"{info}/RECORD")
    path = folder / f"{stem}-py3-none-{'.'.join(platforms)}.whl"
    path.write_bytes(as_zip(tree))
    return path
