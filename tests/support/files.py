"""Writes, damages and compares files."""

import hashlib


def write(path, contents=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return path


def site_of(prefix):
    (site,) = {path.resolve() for path in prefix.glob("lib/python3*/site-packages")}
    return site


def contents_of(folder):
    """Every file's digest and every folder, but for the lock, which holds no state."""
    return {
        str(path.relative_to(folder)): path.is_file() and hashlib.sha256(path.read_bytes()).digest()
        for path in folder.rglob("*")
        if not path.is_symlink() and path.name not in ("lock", ".lock", "var", "qpkg", "_qpkg")
    }


def flip_byte(path, offset):
    data = bytearray(path.read_bytes())
    data[offset] ^= 1
    path.write_bytes(data)
