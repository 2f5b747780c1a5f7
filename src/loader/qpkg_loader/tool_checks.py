"""Answers a library that asks torch for ninja, a compiler or nvcc before a call that is prebuilt.

Only the modules that a package serves get a yes. torch's own code, and so its builds and
BuildExtension, get the truth, as does every other library.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import re
import sys
from collections.abc import Callable, Sized
from types import FrameType, ModuleType
from typing import Any

from . import CPP_EXTENSION, libraries
from .installed import View

_ORIGINAL = "_qpkg_original"


def _is_missing(compiler: str) -> bool:
    import shutil

    return not shutil.which(compiler)


def _accept_compiler(original: Callable[..., Any], compiler: str) -> Any:
    return _is_missing(compiler) or original(compiler)


def _is_gcc(original: Callable[..., Any], compiler: str) -> Any:
    return sys.platform == "linux" if _is_missing(compiler) else original(compiler)


def _compiler_version(original: Callable[..., Any], compiler: str) -> Any:
    """A missing one passes for the compiler that built torch."""
    if not _is_missing(compiler):
        return original(compiler)
    torch = importlib.import_module("torch")
    found = re.search(r"GCC (\d+)\.(\d+)|MSVC (\d\d)(\d\d)", torch.__config__.show())
    numbers = filter(None, found.groups()) if found else "00"
    return True, type(torch.__version__)(".".join([*numbers, "0"]))


def _paths(original: Callable[..., Any], *positional: Any, **named: Any) -> Any:
    """Without CUDA's, where there is no toolkit."""
    try:
        return original(*positional, **named)
    except OSError:
        return original()


# Each takes torch's function, and its arguments.
_ANSWERS: dict[str, Callable[..., Any]] = {
    "is_ninja_available": lambda original: True,
    "verify_ninja_availability": lambda original: None,
    "check_compiler_ok_for_platform": _accept_compiler,
    "check_compiler_is_gcc": _is_gcc,
    "get_compiler_abi_compatibility_and_version": _compiler_version,
    "include_paths": _paths,
    "library_paths": _paths,
}


class _WithCudaHome(ModuleType):
    """torch's own functions read the variable from their globals, which this leaves alone."""

    def __getattribute__(self, name: str) -> Any:
        value = super().__getattribute__(name)
        if name != "CUDA_HOME" or value is not None:
            return value
        view = View()
        served = _packages_serving(sys._getframe(1), view)
        modules = (one for one in view.modules.values() if one.package in served)
        return next((one.folder for one in modules if "torch_cuda" in one.ties), None)

    def __reduce__(self) -> tuple[Any, ...]:
        return importlib.import_module, (CPP_EXTENSION,)


def wrap(cpp_extension: ModuleType, observers: Sized) -> None:
    """While there are observers, any caller's build may be answered."""
    for name, answer in _ANSWERS.items():
        original = getattr(cpp_extension, name, None)
        if original and not hasattr(original, _ORIGINAL):
            setattr(cpp_extension, name, _wrapped(original, answer, observers))
    view = View()
    has_cuda_code = any("torch_cuda" in one.ties for one in view.modules.values())
    if has_cuda_code and view.extensions and vars(cpp_extension).get("CUDA_HOME", "") is None:
        cpp_extension.__class__ = _WithCudaHome


def _wrapped(original: Callable[..., Any], answer: Callable[..., Any], observers: Sized) -> Any:
    @functools.wraps(original)
    def wrapper(*positional: Any, **named: Any) -> Any:
        frame = sys._getframe(1)
        if (observers and not _is_torchs(frame)) or _packages_serving(frame, View()):
            return answer(original, *positional, **named)
        return original(*positional, **named)

    setattr(wrapper, _ORIGINAL, original)
    return wrapper


def _is_torchs(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] == "torch"


def _packages_serving(frame: FrameType, view: View) -> set[str]:
    """Those that are for the asker's library, or have an extension that its text names."""
    if _is_torchs(frame):
        return set()
    asker = str(frame.f_globals.get("__name__"))
    served = {one for one, named in view.served.items() if libraries.is_beside(asker, named)}
    served = served or libraries.packages_for(frame.f_code.co_filename, view)
    unclaimed = {name: one for name, one in view.extensions.items() if not one.importers}
    texts = _quoted_words(frame) if unclaimed and not served else ()
    return served.union(*(one.packages for name, one in unclaimed.items() if name in texts))


def _quoted_words(frame: FrameType) -> set[object]:
    """Those of the running code, and of its whole file if it has one."""
    words: set[object] = {one for one in frame.f_code.co_consts if isinstance(one, str)}
    with contextlib.suppress(OSError), open(frame.f_code.co_filename, "rb") as file:
        words.update(word.decode() for word in re.findall(rb"""["'](\w+)["']""", file.read()))
    return words
