"""The fingerprint of a JIT build: equal on every machine for equal code. See docs/loader.md."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)"', re.MULTILINE)
# What follows the name must be `=`, `(` or nothing, so that `-I /Data/include` is no define.
_DEFINE = r"""(?<!\S)[-/]D\s*(\w+(?:[=(](?:"[^"]*"|'[^']*'|\S)*)?)(?!\S)"""
_FLAGS = ("extra_cflags", "extra_cuda_cflags", "extra_sycl_cflags")
_INLINE_SOURCES = ("cpp_sources", "cuda_sources", "sycl_sources")


def of_load(arguments: Mapping[str, Any]) -> str:
    """`arguments` are those of `load`, by name. Raises OSError if a file cannot be read."""
    paths = [os.path.abspath(path) for path in as_list(arguments.get("sources"))]
    sources = [_read(path) for path in paths]
    headers = _Headers(arguments, paths)
    for path, source in zip(paths, sources):
        headers.follow(source, [os.path.dirname(path)])
    return _digest(sources, headers.texts, _defines(arguments), [])


def of_load_inline(arguments: Mapping[str, Any]) -> str:
    """`arguments` are those of `load_inline`, by name."""
    texts = [text for key in _INLINE_SOURCES for text in as_list(arguments.get(key))]
    sources = [_normalise(text.encode()) for text in texts]
    headers = _Headers(arguments, [])
    for source in sources:
        headers.follow(source, [])
    functions = [name.encode() for name in as_list(arguments.get("functions"))]
    return _digest(sources, headers.texts, _defines(arguments), functions)


class _Headers:
    """Collects the files that sources include in quotes: depth first, and each once."""

    def __init__(self, arguments: Mapping[str, Any], sources: Iterable[str]) -> None:
        folders = map(os.path.abspath, as_list(arguments.get("extra_include_paths")))
        self._folders = [folder for folder in folders if not belongs_to_torch(folder)]
        self._seen = set(map(os.path.realpath, sources))
        self.texts: list[bytes] = []

    def follow(self, text: bytes, beside: list[str]) -> None:
        for quoted in _INCLUDE.findall(text):
            name = quoted.decode(errors="replace").replace("\\", "/")
            places = (os.path.join(folder, name) for folder in beside + self._folders)
            path = next(filter(os.path.isfile, places), None)
            if path and (real := os.path.realpath(path)) not in self._seen:
                self._seen.add(real)
                self.texts.append(_read(path))
                self.follow(self.texts[-1], [os.path.dirname(path)])


def belongs_to_torch(folder: str) -> bool:
    if os.path.isfile(os.path.join(folder, "torch", "extension.h")):
        return True
    parent = os.path.dirname(folder)
    return parent != folder and belongs_to_torch(parent)


def as_list(value: Any) -> list[Any]:
    return [value] if isinstance(value, (str, os.PathLike)) else list(value or ())


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return _normalise(file.read())


def _normalise(text: bytes) -> bytes:
    if text.startswith(b"\xef\xbb\xbf"):
        text = text[3:]
    return text.replace(b"\r\n", b"\n")


def _defines(arguments: Mapping[str, Any]) -> list[bytes]:
    flags = " ".join(flag for key in _FLAGS for flag in as_list(arguments.get(key)))
    # Compiling the pattern takes longer than hashing the sources, and most calls have no flags.
    return sorted({define.encode() for define in re.findall(_DEFINE, flags)}) if flags else []


def _digest(*groups: list[bytes]) -> str:
    digest = hashlib.sha256()
    for group in groups:
        digest.update(len(group).to_bytes(8, "little"))
        for part in group:
            digest.update(len(part).to_bytes(8, "little"))
            digest.update(part)
    return "v1:" + digest.hexdigest()
