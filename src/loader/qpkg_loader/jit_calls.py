"""`load` and its like, answered with a prebuilt module where there is one."""

from __future__ import annotations

import builtins
import functools
import importlib
import os
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType, SimpleNamespace
from typing import Any

from . import CPP_EXTENSION, fingerprints, libraries, say, tool_checks, variants
from .call import UNREADABLE, Call
from .finder import ask_other_finders
from .installed import Extension, Prebuilt, View
from .provided import import_prebuilt, shadowing_file

# The parameters that have the same position in every torch.
_LEADING = {
    "load": ("name", "sources", "extra_cflags", "extra_cuda_cflags"),
    "load_inline": ("name", "cpp_sources", "cuda_sources"),
}
# Private to torch, yet libraries call it. It is wrapped only where it exists.
_JIT_COMPILE = "_jit_compile"
_ORIGINAL = "_qpkg_original"

# Each is told of every call: the function's name, and its arguments by name. What one returns,
# unless that is None, is the call's result.
observers: list[Callable[[str, Mapping[str, Any]], object]] = []
# The reason for each call that QPKG_NO_JIT forbade, since a caller may hide the error.
refusals: list[str] = []
_loaded_names: set[str] = set()
_thread = threading.local()


def wrap(cpp_extension: ModuleType) -> None:
    """Puts a wrapper in front of each of torch's functions, once."""
    for function in (*_LEADING, _JIT_COMPILE):
        original = getattr(cpp_extension, function, None)
        if original and not hasattr(original, _ORIGINAL):
            setattr(cpp_extension, function, _wrapped(function, original))
    tool_checks.wrap(cpp_extension, observers)


def _wrapped(function: str, original: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(original)
    def wrapper(*positional: Any, **named: Any) -> Any:
        return _call(function, lambda: original, positional, named)

    setattr(wrapper, _ORIGINAL, original)
    return wrapper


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
    if name == CPP_EXTENSION and level == 0 and fromlist and set(fromlist) <= set(_LEADING):
        return SimpleNamespace(**{one: functools.partial(_call_lazily, one) for one in fromlist})
    return builtins.__import__(name, globals, locals, fromlist, level)


def _call_lazily(function: str, /, *positional: Any, **named: Any) -> Any:
    """An importer's `load` or `load_inline`, which imports torch's only if it must."""

    def original() -> Any:
        wrapped = getattr(importlib.import_module(CPP_EXTENSION), function)
        return getattr(wrapped, _ORIGINAL, wrapped)

    return _call(function, original, positional, named)


def caller() -> str:
    """For an observer: the name of the module that makes the call."""
    return str(_thread.caller.get("__name__", ""))


def _call(
    function: str, original: Callable[[], Any], positional: Sequence[Any], named: dict[str, Any]
) -> Any:
    # torch's `load` and `load_inline` go on to its `_jit_compile`.
    if function == _JIT_COMPILE and getattr(_thread, "is_in_torch", False):
        return original()(*positional, **named)
    arguments = _by_name(function, original, positional, named)
    _thread.caller = sys._getframe(2).f_globals
    for observer in observers:
        if (result := observer(function, arguments)) is not None:
            return result
    name = str(arguments.get("name"))
    module = _answer(function, arguments, _thread.caller)
    if not module:
        result = _compile(original(), positional, named)
    elif arguments.get("is_python_module", True):
        result = module
        # torch gives any later build of one name another.
        if name not in _loaded_names and _takes_name(name, module):
            sys.modules[name] = module
    else:
        result = module.__file__ or name
    _loaded_names.add(name)
    return result


def _by_name(
    function: str, original: Callable[[], Any], positional: Sequence[Any], named: dict[str, Any]
) -> dict[str, Any]:
    if function != _JIT_COMPILE and len(positional) <= len(_LEADING[function]):
        return {**dict(zip(_LEADING[function], positional)), **named}
    import inspect

    # Callers of `_jit_compile` try one torch's signature, and another's after a TypeError.
    signature = inspect.signature(original())
    signature.bind(*positional, **named)
    return {**dict(zip(signature.parameters, positional)), **named}


def _compile(original: Callable[..., Any], positional: Sequence[Any], named: dict[str, Any]) -> Any:
    was_in_torch, _thread.is_in_torch = getattr(_thread, "is_in_torch", False), True
    try:
        # torch adds to lists that it is given, which would change a later call that shares one.
        return original(*map(_copied, positional), **{k: _copied(v) for k, v in named.items()})
    finally:
        _thread.is_in_torch = was_in_torch


def _copied(argument: Any) -> Any:
    return argument.copy() if isinstance(argument, list) else argument


def _answer(
    function: str, arguments: Mapping[str, Any], calling: Mapping[str, Any]
) -> ModuleType | None:
    """The prebuilt module, or None if torch is to compile. `calling` has the caller's globals."""
    name = str(arguments.get("name"))
    view = View()
    # A standalone build is a program, for which no module can stand in.
    extension = None if arguments.get("is_standalone") else view.extensions.get(name)
    is_forbidden = os.environ.get("QPKG_NO_JIT", "") not in ("", "0")
    reason = None
    if extension or is_forbidden:
        found = _find(function, arguments, extension, view)
        if isinstance(found, Prebuilt):
            return import_prebuilt(found.module)
        reason = found
    if outdated := libraries.outdated_for(calling, extension.packages if extension else (), view):
        reason = f"{reason or f'`{name}` is not prebuilt'}: {outdated}"
    if is_forbidden:
        refusals.append(str(reason))
        raise RuntimeError(f"qpkg: {reason}, and QPKG_NO_JIT forbids compiling it")
    if reason:
        say(f"{reason}; leaving it to torch to compile")
    return None


def _find(
    function: str, arguments: Mapping[str, Any], extension: Extension | None, view: View
) -> Prebuilt | str:
    """What stands in for the call, or why nothing does."""
    name = str(arguments.get("name"))
    try:
        call = Call(function, arguments)
        found = fingerprints.candidates(call)
    except UNREADABLE as error:
        return f"the sources or flags of `{name}` cannot be read ({error})"
    matches = _matches(extension, call, found) if extension else []
    if not matches:
        return _mismatch(name, extension, found[0])
    chosen = variants.choose(matches)
    if isinstance(chosen, str):
        return f"`{name}` in {matches[0].package} {chosen}"
    if path := shadowing_file(chosen.module, view):
        return f"the prebuilt `{name}` is hidden by {path}"
    return chosen


def _matches(extension: Extension, call: Call, found: list[str]) -> list[Prebuilt]:
    matches = [prebuilt for one in found for prebuilt in extension.prebuilt.get(one, ())]
    if matches or caller() not in extension.importers:
        return matches
    # `v1` does not say which flags a build had. Only for a caller that it names are those known.
    old = fingerprints.v1_of(call)
    return extension.prebuilt[old] if old in extension.importers[caller()] else []


def _mismatch(name: str, extension: Extension | None, found: str) -> str:
    if not extension:
        return f"no installed package has `{name}` prebuilt (fingerprint {found})"
    subject = f"`{name}` in {' and '.join(sorted(extension.packages))}"
    if all(one.startswith("v1:") for one in extension.prebuilt):
        return (
            f"{subject} has only a `v1` fingerprint, which cannot vouch for this call ({found}): "
            "upgrade it, or have its publisher record it again"
        )
    return f"{subject} was built from other sources or flags than these ({found})"


def _takes_name(name: str, module: ModuleType) -> bool:
    """Whether `import NAME` is now to give the module.

    Under torch's JIT it does where the build's folder is on `sys.path`. Python also enters a module
    with single-phase initialisation in `sys.modules`, even in place of another.
    """
    from importlib.machinery import ExtensionFileLoader

    if name not in sys.modules:
        other = ask_other_finders(name, None)
        if not other or not other.loader or isinstance(other.loader, ExtensionFileLoader):
            return True
    if not isinstance(module.__loader__, ExtensionFileLoader):
        return False
    import ctypes

    definition = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object)
    find = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)
    address = definition(("PyModule_GetDef", ctypes.pythonapi))(module)
    return bool(address and find(("PyState_FindModule", ctypes.pythonapi))(address))
