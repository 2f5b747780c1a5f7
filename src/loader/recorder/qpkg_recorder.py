"""Notes each call of torch's `load` and `load_inline`, in a folder under $QPKG_RECORDINGS."""

from __future__ import annotations

import json
import os
import re
import shlex
import time
from collections.abc import Iterable, Mapping
from typing import Any

import qpkg_loader
from qpkg_loader import fingerprint, jit
from qpkg_loader.fingerprint import as_list

_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*([<"])([^">\n]+)', re.MULTILINE)
_INCLUDE_BY_MACRO = re.compile(rb"^[ \t]*#[ \t]*include[ \t]+\w", re.MULTILINE)
_HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".cuh", ".inc", ".inl")
# A folder with one of these is the toolchain's, and each cell has its own.
_TOOLCHAIN_HEADERS = ("Python.h", "cuda_runtime.h", "stdio.h")
_CUDA_HEADERS = ["#include <torch/types.h>", "#include <cuda.h>", "#include <cuda_runtime.h>"]


def start() -> None:
    jit.observers.append(_record)
    qpkg_loader.start()


def _record(function: str, arguments: Mapping[str, Any]) -> None:
    name = f"call-{time.time_ns()}-{os.getpid()}"
    draft = os.path.join(os.environ["QPKG_RECORDINGS"], f"draft-{name}")
    whole = os.path.join(os.path.dirname(draft), name)
    os.mkdir(draft)
    try:
        call = _describe(function, arguments, draft, whole)
    except (OSError, TypeError, ValueError, AttributeError) as error:
        call = {"problem": " ".join(str(error).split())}
    with open(os.path.join(draft, "call.json"), "w", encoding="utf-8") as file:
        json.dump({"format": 1, "name": str(arguments.get("name")), **call}, file)
    os.rename(draft, whole)


def _describe(
    function: str, arguments: Mapping[str, Any], draft: str, whole: str
) -> dict[str, Any]:
    """Files are copied to `draft`, since a script may delete them. That will be renamed `whole`."""
    if arguments.get("is_standalone"):
        raise ValueError("it is a program, for which no module can stand in")
    paths = [os.path.abspath(path) for path in as_list(arguments.get("sources"))]
    if arguments.get("sycl_sources") or any(path.endswith(".sycl") for path in paths):
        raise ValueError("qpkg does not build SYCL")
    folders = as_list(arguments.get("extra_include_paths"))
    flags = _flags(arguments.get("extra_cflags"), folders)
    cuda_flags = _flags(arguments.get("extra_cuda_cflags"), folders)
    folders = [folder for folder in map(os.path.abspath, folders) if _is_own(folder)]

    inline = _inline_sources(arguments) if function == "load_inline" else {}
    texts = {path: _read(path) for path in paths}
    for path, text in [*texts.items(), *(("", text) for text in inline.values())]:
        _add_headers(path, text, folders, texts)
    unreached = []
    if any(map(_INCLUDE_BY_MACRO.search, [*texts.values(), *inline.values()])):
        unused = [one for one in folders if not _holds_any(one, texts)]
        unreached = sorted({path for one in unused for path in _headers_below(one)})
    for path in unreached:
        texts[path] = _read(path)
        _add_headers(path, texts[path], folders, texts)
    folders = [one for one in folders if _holds_any(one, texts)]
    top = os.path.commonpath([*folders, *map(os.path.dirname, texts)]) if texts else ""

    def relative(path: str) -> str:
        return os.path.relpath(path, top).replace(os.sep, "/")

    files = {**{relative(path): text for path, text in texts.items()}, **inline}
    for number, text in enumerate(files.values()):
        with open(os.path.join(draft, str(number)), "wb") as file:
            file.write(text)
    return {
        "fingerprint": (fingerprint.of_load_inline if inline else fingerprint.of_load)(arguments),
        "files": {path: os.path.join(whole, str(number)) for number, path in enumerate(files)},
        "sources": [*map(relative, paths), *inline],
        "include": list(dict.fromkeys(map(relative, folders))),
        "unreached": list(map(relative, unreached)),
        "flags": flags,
        "cuda_flags": cuda_flags,
        "link_flags": _words(arguments.get("extra_ldflags")),
        "msvc": os.name == "nt",
        "python_module": bool(arguments.get("is_python_module", True)),
        "cuda": bool(arguments.get("with_cuda")),
    }


def _words(flags: Any) -> list[str]:
    """torch hands them to a shell, on one line."""
    lexer = shlex.shlex(" ".join(as_list(flags)), posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    lexer.escape = "" if os.name == "nt" else "\\"
    return list(lexer)


def _flags(flags: Any, folders: list[str]) -> list[str]:
    """Each define becomes one word, `-DNAME`, and each `-I` goes to `folders`."""
    words, kept = iter(_words(flags)), []
    for word in words:
        option = re.match(r"-isystem|-[ID]|/[ID]" if os.name == "nt" else r"-isystem|-[ID]", word)
        value = option and (word[option.end() :] or next(words, ""))
        if not option or not value:
            kept.append(word)
        elif option[0].endswith("D"):
            kept.append(f"-D{value}")
        else:
            folders.append(value)
    return kept


def _is_own(folder: str) -> bool:
    marks = (os.path.join(folder, header) for header in _TOOLCHAIN_HEADERS)
    return not fingerprint.belongs_to_torch(folder) and not any(map(os.path.isfile, marks))


def _holds_any(folder: str, paths: Iterable[str]) -> bool:
    return any(path.startswith(folder + os.sep) for path in paths)


def _headers_below(folder: str) -> list[str]:
    paths = (os.path.join(top, name) for top, _, names in os.walk(folder) for name in names)
    return [path for path in paths if path.endswith(_HEADER_SUFFIXES) and os.path.isfile(path)]


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _add_headers(path: str, text: bytes, folders: list[str], texts: dict[str, bytes]) -> None:
    """Unlike the fingerprint, a build also needs those in angle brackets."""
    for mark, name in _INCLUDE.findall(text.lstrip(b"\xef\xbb\xbf")):
        beside = [os.path.dirname(path)] if path and mark == b'"' else []
        places = (os.path.join(one, name.decode(errors="replace")) for one in beside + folders)
        header = next(map(os.path.normpath, filter(os.path.isfile, places)), None)
        if header and header not in texts:
            texts[header] = _read(header)
            _add_headers(header, texts[header], folders, texts)


def _inline_sources(arguments: Mapping[str, Any]) -> dict[str, bytes]:
    """The files that `load_inline` compiles."""
    cpp, cuda = as_list(arguments.get("cpp_sources")), as_list(arguments.get("cuda_sources"))
    if not arguments.get("no_implicit_headers"):
        cpp, cuda = ["#include <torch/extension.h>", *cpp], cuda and _CUDA_HEADERS + cuda
    files = {"inline.cpp": cpp + _bindings(arguments), **({"inline.cu": cuda} if cuda else {})}
    return {name: "\n".join([*lines, ""]).encode() for name, lines in files.items()}


def _bindings(arguments: Mapping[str, Any]) -> list[str]:
    functions = arguments.get("functions")
    if functions is None:
        return []
    texts = functions if isinstance(functions, dict) else {one: one for one in as_list(functions)}
    is_wrapped = arguments.get("with_pytorch_error_handling", True)
    form = "torch::wrap_pybind_function({})" if is_wrapped else "{}"
    lines = [f'    m.def("{name}", {form.format(name)}, "{text}");' for name, text in texts.items()]
    return ["PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {", *lines, "}"]
