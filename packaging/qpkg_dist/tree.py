"""Files in memory, and the containers that hold them. The same files give the same bytes."""

from __future__ import annotations

import gzip
import io
import os
import tarfile
import time
import zipfile
from pathlib import Path, PurePosixPath
from typing import Dict, NamedTuple

# Zip cannot say an earlier time than 1980.
MOMENT = max(int(os.environ.get("SOURCE_DATE_EPOCH", "0")), 315532800)


class File(NamedTuple):
    contents: bytes
    mode: int = 0o644


Tree = Dict[str, File]


def read_file(path: Path) -> File:
    return File(path.read_bytes(), 0o755 if path.stat().st_mode & 0o100 else 0o644)


def read_tree(folder: Path) -> Tree:
    return {
        path.relative_to(folder).as_posix(): read_file(path)
        for path in sorted(folder.rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
    }


def moved(tree: Tree, source: str, destination: str) -> Tree:
    """The files whose paths start with `source`, with `destination` in its place."""
    return {
        destination + path[len(source) :]: file
        for path, file in tree.items()
        if path.startswith(source)
    }


def gzipped(contents: bytes) -> bytes:
    return gzip.compress(contents, mtime=0)


def as_tar(tree: Tree) -> bytes:
    # dpkg makes no folder that the archive does not list.
    folders = {str(folder) for path in tree for folder in PurePosixPath(path).parents} - {"."}
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for path in sorted([*folders, *tree]):
            file = tree.get(path, File(b"", 0o755))
            entry = tarfile.TarInfo(path)
            entry.type = tarfile.REGTYPE if path in tree else tarfile.DIRTYPE
            entry.size, entry.mode, entry.mtime = len(file.contents), file.mode, MOMENT
            entry.uname = entry.gname = "root"
            archive.addfile(entry, io.BytesIO(file.contents))
    return buffer.getvalue()


def as_tar_gz(tree: Tree) -> bytes:
    return gzipped(as_tar(tree))


def as_zip(tree: Tree) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, file in tree.items():
            entry = zipfile.ZipInfo(path, time.gmtime(MOMENT)[:6])
            entry.external_attr = (0o100000 | file.mode) << 16
            archive.writestr(entry, file.contents, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
