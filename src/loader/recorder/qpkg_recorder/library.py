"""What the recorder finds out about the installed library that makes a call."""

from __future__ import annotations

import ast
import base64
import hashlib
import os
import re
import sys
from collections.abc import Iterable, Mapping
from importlib import metadata
from pathlib import Path

from qpkg_loader import CPP_EXTENSION
from qpkg_loader.headers import File

_LOADS = ("load", "load_inline")


class OutsideReleaseError(Exception):
    """The call reads something that a build from the release would not have."""


def release_folder(release: str, files: Mapping[str, File]) -> str:
    """Where `NAME==VERSION` lies on `sys.path`. All of `files` are its own, and unchanged."""
    name, _, version = release.partition("==")
    try:
        installed = metadata.distribution(name)
    except metadata.PackageNotFoundError:
        raise OutsideReleaseError(f"{name} is not installed for `{sys.executable}`") from None
    if _plain(installed.version) != _plain(version):
        raise OutsideReleaseError(f"the {name} that is installed is {installed.version}")
    top = os.path.abspath(str(installed.locate_file("")))
    hashes = {os.path.normpath(os.path.join(top, one)): one.hash for one in installed.files or ()}
    # A library may resolve the links in its own path, as from a venv's `lib64` to its `lib`.
    named = top if all(path in hashes for path in files) else os.path.realpath(top)
    for path, file in files.items():
        if not os.path.isabs(path):
            raise OutsideReleaseError("the sources of `load_inline` are not among its files")
        own = top + path[len(named) :] if path.startswith(named) else path
        if own not in hashes:
            raise OutsideReleaseError(f"`{path}` is not one of its files")
        if (stated := hashes[own]) and stated.value != _hash(stated.mode, file.contents):
            raise OutsideReleaseError(f"`{path}` was changed after it was installed")
    return named


def _plain(version: str) -> str:
    return re.sub(r"(\.0)*(\+.*)?$", "", version.lower())


def _hash(mode: str, contents: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.new(mode, contents).digest()).decode().rstrip("=")


def importers(name: str) -> list[str]:
    """The module that made the call, if it is a library's and works the same as an importer."""
    path = Path(getattr(sys.modules.get(name), "__file__", None) or "")
    depth = name.count(".") + (path.stem == "__init__")
    if name == "__main__" or path.suffix != ".py" or depth >= len(path.parents):
        return []
    # The name of a script's own module, as `utils`, would also stand for other people's.
    if not any(path.parents[depth].glob("*.dist-info")):
        return []
    package = path.parents[depth - 1].rglob("*.py") if depth else [path]
    try:
        is_safe = _works_as_importer(ast.parse(path.read_bytes()), map(Path.read_bytes, package))
    except (OSError, SyntaxError, ValueError):
        return []
    return [name] if is_safe else []


def _works_as_importer(module: ast.AST, package: Iterable[bytes]) -> bool:
    """An importer has its own `builtins`, and a `load` that is not torch's and imports nothing."""
    nodes = list(ast.walk(module))
    imports = [one for one in nodes if isinstance(one, ast.ImportFrom)]
    lazy = [
        one.names
        for one in imports
        if one.module == CPP_EXTENSION and all(alias.name in _LOADS for alias in one.names)
    ]
    names = {alias.asname or alias.name for aliases in lazy for alias in aliases}
    called = {one.func for one in nodes if isinstance(one, ast.Call)}
    return all(
        one in called for one in nodes if isinstance(one, ast.Name) and one.id in names
    ) and not any(_changes_builtins(text) or (lazy and _omits_import(text)) for text in package)


def _changes_builtins(text: bytes) -> bool:
    change = rb"\b(__)?builtins(__)?(\.\w+|\[.*\]) *=[^=]|setattr\(builtins"
    return b"builtins" in text and bool(re.search(change, text))


def _omits_import(text: bytes) -> bool:
    """Whether it counts on another module to have imported `cpp_extension`."""
    imports = rb"import torch\.utils\.cpp_extension|from torch\.utils import .*cpp_extension"
    uses = rb"(?m)^[^#`\n]*\butils\.cpp_extension\.\w+(?!\w|\(\))"
    return b"cpp_extension" in text and bool(re.search(uses, text) and not re.search(imports, text))
