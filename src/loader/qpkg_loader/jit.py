"""`load` and `load_inline` that answer with a prebuilt module where there is one."""

from __future__ import annotations

import builtins
import functools
import importlib
import os
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType, SimpleNamespace
from typing import Any

from . import CPP_EXTENSION, fingerprint, say
from .view import View

_FINGERPRINTS = {"load": fingerprint.of_load, "load_inline": fingerprint.of_load_inline}
# The parameters that have the same position in every torch.
_LEADING = {
    "load": ("name", "sources", "extra_cflags", "extra_cuda_cflags"),
    "load_inline": ("name", "cpp_sources", "cuda_sources"),
}
_ORIGINAL = "_qpkg_original"

# Each is told of every call: the function's name, and its arguments by name.
observers: list[Callable[[str, Mapping[str, Any]], None]] = []


def wrap(cpp_extension: ModuleType) -> None:
    """Puts a stand-in in front of each of torch's two functions, once."""
    for function in _FINGERPRINTS:
        original = getattr(cpp_extension, function, None)
        if original and not hasattr(original, _ORIGINAL):
            setattr(cpp_extension, function, _wrapped(function, original))


def _wrapped(function: str, original: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(original)
    def stand_in(*positional: Any, **named: Any) -> Any:
        names = _LEADING[function]
        if len(positional) > len(names):
            import inspect

            names = tuple(inspect.signature(original).parameters)
        prebuilt = _answer(function, {**dict(zip(names, positional)), **named})
        return prebuilt or original(*positional, **named)

    setattr(stand_in, _ORIGINAL, original)
    return stand_in


def prepare_importer(module: ModuleType) -> None:
    """Makes `from torch.utils.cpp_extension import load`, in this module alone, import nothing."""
    vars(module)["__builtins__"] = {**vars(builtins), "__import__": _import}


def _import(
    name: str,
    globals: Mapping[str, object] | None = None,
    locals: Mapping[str, object] | None = None,
    fromlist: Sequence[str] = (),
    level: int = 0,
) -> object:
    if name == CPP_EXTENSION and level == 0 and fromlist and set(fromlist) <= set(_FINGERPRINTS):
        return SimpleNamespace(**{one: functools.partial(_call, one) for one in fromlist})
    return builtins.__import__(name, globals, locals, fromlist, level)


def _call(function: str, /, *positional: Any, **named: Any) -> Any:
    """An importer's `load` or `load_inline`, which imports torch's only if it must."""
    names = _LEADING[function]
    if len(positional) > len(names):
        return _of_torch(function)(*positional, **named)
    prebuilt = _answer(function, {**dict(zip(names, positional)), **named})
    if prebuilt:
        return prebuilt
    wrapped = _of_torch(function)
    return getattr(wrapped, _ORIGINAL, wrapped)(*positional, **named)


def _of_torch(function: str) -> Any:
    return getattr(importlib.import_module(CPP_EXTENSION), function)


def _answer(function: str, arguments: Mapping[str, Any]) -> ModuleType | str | None:
    """What torch's function would return, or None if torch is to compile."""
    for observer in observers:
        observer(function, arguments)
    name = str(arguments.get("name"))
    # A standalone build is a program, for which no module can stand in.
    known = None if arguments.get("is_standalone") else View().extensions.get(name)
    is_forbidden = os.environ.get("QPKG_NO_JIT", "") not in ("", "0")
    if not known and not is_forbidden:
        return None
    try:
        found = _FINGERPRINTS[function](arguments)
    except (OSError, TypeError, ValueError, AttributeError) as error:
        reason = f"the sources of `{name}` cannot be read ({error})"
    else:
        if known and found in known.modules:
            module = _import_prebuilt(known.modules[found])
            return module if arguments.get("is_python_module", True) else module.__file__ or name
        reason = f"no installed package has `{name}` prebuilt (fingerprint {found})"
        if known:
            packages = " and ".join(sorted(known.packages))
            reason = f"`{name}` in {packages} was built from other sources than these ({found})"
    if is_forbidden:
        raise RuntimeError(f"qpkg: {reason}, and QPKG_NO_JIT forbids compiling it")
    say(f"{reason}; leaving it to torch to compile")
    return None


def _import_prebuilt(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise ImportError(
            f"qpkg: the prebuilt module `{name}` is missing; if packages have changed since this "
            "process started, call `qpkg_loader.activate()`, or else run `qpkg doctor`",
            name=name,
        ) from None
