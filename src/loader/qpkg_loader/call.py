"""What a call of torch's `load`, or its like, would compile, for the loader and the recorder."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from . import flags, headers
from .headers import File, Headers

UNREADABLE = (OSError, TypeError, ValueError, AttributeError)
# The language of a source, by its suffix. Any other is C++.
_LANGUAGES = {".cu": "cuda", ".cuh": "cuda", ".sycl": "sycl", ".c": "c"}
_FLAG_ARGUMENTS = {"cuda": "extra_cuda_cflags", "sycl": "extra_sycl_cflags"}
_IMPLICIT_HEADERS = {
    "cpp": ["torch/extension.h"],
    "cuda": ["torch/types.h", "cuda.h", "cuda_runtime.h"],
    "sycl": ["torch/types.h", "sycl/sycl.hpp"],
}
# Those that are read here or change nothing. A later torch's others count as they are given.
_KNOWN_ARGUMENTS = """
    name sources cpp_sources cuda_sources sycl_sources functions extra_cflags extra_cuda_cflags
    extra_sycl_cflags extra_ldflags extra_include_paths build_directory verbose with_cuda with_sycl
    is_python_module is_standalone keep_intermediates use_pch no_implicit_headers gil_not_used
    with_pytorch_error_handling
"""


def as_list(value: Any) -> list[Any]:
    return [value] if isinstance(value, (str, os.PathLike)) else list(value or ())


class Unit:
    """One source, as it is compiled. An inline one's `path` is a bare name."""

    def __init__(self, path: str, language: str, given: flags.Flags, found: Headers) -> None:
        self.path, self.language, self.flags, self.headers = path, language, given, found
        # What each `-include` finds: a file of the project's, or the name of the toolchain's.
        self.forced: dict[str, str] = {}
        self.foreign: dict[str, str] = {}


class Call:
    """`arguments` are by name. Raises one of UNREADABLE if what they name cannot be read."""

    def __init__(self, function: str, arguments: Mapping[str, Any]) -> None:
        self.is_inline = function == "load_inline"
        self._arguments = arguments
        self._cache: dict[str, File] = {}
        build_folders = [os.path.abspath(one) for one in as_list(arguments.get("build_directory"))]
        # The compiler runs in the build's folder, though a script's author may not know that.
        self.bases = [*build_folders, os.getcwd()]
        self.include = [
            folder
            for path in as_list(arguments.get("extra_include_paths"))
            if not headers.is_toolchain(folder := os.path.abspath(os.fspath(path).strip()))
        ]
        if self.is_inline:
            texts = _inline_sources(arguments).items()
            self.units = [self._unit(name, text.encode(), build_folders) for name, text in texts]
        else:
            paths = map(os.path.abspath, as_list(arguments.get("sources")))
            self.units = [self._unit(p, headers.read(p), [os.path.dirname(p)]) for p in paths]
        self.link_flags = flags.split(as_list(arguments.get("extra_ldflags")))
        self.settings = sorted(
            f"{name}={value!r}"
            for name, value in arguments.items()
            if name not in _KNOWN_ARGUMENTS.split() and value is not None
        )
        for language in ("cuda", "sycl"):
            is_used = any(unit.language == language for unit in self.units)
            chosen = arguments.get(f"with_{language}")
            if chosen is not None and bool(chosen) != is_used:
                self.settings.append(f"with_{language}={bool(chosen)}")

    def own_folders(self, paths: list[str]) -> list[str]:
        """Where folders that flags name may lie, apart from the toolchain's."""
        places = (os.path.abspath(os.path.join(base, one)) for one in paths for base in self.bases)
        return [place for place in dict.fromkeys(places) if not headers.is_toolchain(place)]

    def _unit(self, path: str, contents: bytes, beside: list[str]) -> Unit:
        language = _LANGUAGES.get(os.path.splitext(path)[1], "c++")
        given = _flags(self._arguments, language)
        named = [*(("-I", folder) for folder in self.include), *given]
        from_environment = _environment_folders()
        given, every = given + from_environment, named + from_environment
        quoted, bracketed = (self.own_folders(flags.searched(every, one)) for one in (True, False))
        macros = (value.replace("=", " ", 1) for option, value in given if option == "-D")
        defines = [f"#define {text}".encode() for text in macros]
        unit = Unit(path, language, given, Headers(self._cache, quoted, bracketed, defines))
        unit.headers.add(path, File(contents), beside)
        for name in flags.forced(given):
            if matches := unit.headers.force(name, self.bases):
                unit.forced[name] = matches[0]
            else:
                unit.foreign[name] = os.path.basename(name) if os.path.isabs(name) else name
        unit.headers.follow(self.own_folders(flags.searched(named, False)))
        return unit


def _flags(arguments: Mapping[str, Any], language: str) -> flags.Flags:
    """With those that the compiler takes from variables."""
    variable = flags.split_variable
    words = flags.split(as_list(arguments.get(_FLAG_ARGUMENTS.get(language, "extra_cflags"))))
    if language == "sycl":
        words = flags.split(as_list(arguments.get("extra_cflags"))) + words
    elif language == "cuda":
        words = variable("NVCC_PREPEND_FLAGS") + words + variable("NVCC_APPEND_FLAGS")
    elif os.name == "nt":
        words = variable("CL") + words + variable("_CL_")
    else:
        words = [word for word in variable("CXX") if word[0] == "-"] + words
    return flags.parse(words, language == "cuda")


def _environment_folders() -> flags.Flags:
    given = []
    for name, option in (("CPATH", "-I"), ("CPLUS_INCLUDE_PATH", "-isystem")):
        folders = os.environ.get(name, "").split(":") if os.name != "nt" else []
        given += [(option, folder) for folder in folders if folder]
    return given


def _inline_sources(arguments: Mapping[str, Any]) -> dict[str, str]:
    """The files that `load_inline` compiles."""
    files = {}
    for language, suffix in (("cpp", "cpp"), ("cuda", "cu"), ("sycl", "sycl")):
        lines = as_list(arguments.get(f"{language}_sources") or None)
        if not lines and language != "cpp":
            continue
        implicit = [] if arguments.get("no_implicit_headers") else _IMPLICIT_HEADERS[language]
        lines[:0] = [f"#include <{header}>" for header in implicit]
        lines += _bindings(arguments) if language == "cpp" else []
        files[f"inline.{suffix}"] = "\n".join([*lines, ""])
    return files


def _bindings(arguments: Mapping[str, Any]) -> list[str]:
    functions = arguments.get("functions")
    if functions is None:
        return []
    texts = functions if isinstance(functions, dict) else {one: one for one in as_list(functions)}
    is_wrapped = arguments.get("with_pytorch_error_handling", True)
    form = "torch::wrap_pybind_function({})" if is_wrapped else "{}"
    lines = [f'    m.def("{name}", {form.format(name)}, "{text}");' for name, text in texts.items()]
    gil = ", pybind11::mod_gil_not_used()" if arguments.get("gil_not_used") else ""
    return [f"PYBIND11_MODULE(TORCH_EXTENSION_NAME, m{gil}) {{", *lines, "}"]
