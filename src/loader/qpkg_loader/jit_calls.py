"""`load` and `load_inline` that answer with a prebuilt module where there is one."""

from __future__ import annotations

import builtins
import contextlib
import functools
import importlib
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType, SimpleNamespace
from typing import Any

from . import CPP_EXTENSION, fingerprints, say
from .call import UNREADABLE, Call
from .finder import ask_other_finders, find_spec
from .installed import Extension, View, owner

# The parameters that have the same position in every torch.
_LEADING = {
    "load": ("name", "sources", "extra_cflags", "extra_cuda_cflags"),
    "load_inline": ("name", "cpp_sources", "cuda_sources"),
}
_ORIGINAL = "_qpkg_original"

# Each is told of every call: the function's name, and its arguments by name.
observers: list[Callable[[str, Mapping[str, Any]], None]] = []
# The reason for each call that QPKG_NO_JIT forbade, since a caller may hide the error.
refusals: list[str] = []
_loaded_names: set[str] = set()


def wrap(cpp_extension: ModuleType) -> None:
    """Puts a wrapper in front of each of torch's two functions, once."""
    for function in _LEADING:
        original = getattr(cpp_extension, function, None)
        if original and not hasattr(original, _ORIGINAL):
            setattr(cpp_extension, function, _wrapped(function, original))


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


def _call(
    function: str, original: Callable[[], Any], positional: Sequence[Any], named: dict[str, Any]
) -> Any:
    names = _LEADING[function]
    if len(positional) > len(names):
        import inspect

        names = tuple(inspect.signature(original()).parameters)
    arguments = {**dict(zip(names, positional)), **named}
    for observer in observers:
        observer(function, arguments)
    name = str(arguments.get("name"))
    module = _answer(function, arguments, sys._getframe(2).f_globals.get("__name__", ""))
    if not module:
        # torch adds to lists that it is given, which would change a later call that shares one.
        result = original()(*map(_copied, positional), **{k: _copied(v) for k, v in named.items()})
    elif arguments.get("is_python_module", True):
        result = module
        # torch gives any later build of one name another.
        if name not in _loaded_names and _takes_name(name, module):
            sys.modules[name] = module
    else:
        result = module.__file__ or name
    _loaded_names.add(name)
    return result


def _copied(argument: Any) -> Any:
    return argument.copy() if isinstance(argument, list) else argument


def _answer(function: str, arguments: Mapping[str, Any], caller: str) -> ModuleType | None:
    """The prebuilt module, or None if torch is to compile."""
    name = str(arguments.get("name"))
    view = View()
    # A standalone build is a program, for which no module can stand in.
    prebuilt = None if arguments.get("is_standalone") else view.extensions.get(name)
    is_forbidden = os.environ.get("QPKG_NO_JIT", "") not in ("", "0")
    if not prebuilt and not is_forbidden:
        return None
    try:
        call = Call(function, arguments)
        found = fingerprints.candidates(call)
    except UNREADABLE as error:
        reason = f"the sources or flags of `{name}` cannot be read ({error})"
    else:
        module = _match(prebuilt, call, found, caller) if prebuilt else None
        if not module:
            reason = _mismatch(name, prebuilt, found[0])
        elif path := _shadowing_file(owner(module, view.modules) or module, view):
            reason = f"the prebuilt `{name}` is hidden by {path}"
        else:
            return _import_prebuilt(module)
    if is_forbidden:
        refusals.append(reason)
        raise RuntimeError(f"qpkg: {reason}, and QPKG_NO_JIT forbids compiling it")
    say(f"{reason}; leaving it to torch to compile")
    return None


def _match(prebuilt: Extension, call: Call, found: list[str], caller: str) -> str | None:
    module = next(filter(None, map(prebuilt.modules.get, found)), None)
    if module or caller not in prebuilt.importers:
        return module
    # `v1` does not say which flags a build had. Only for a caller that it names are those known.
    old = fingerprints.v1_of(call)
    return prebuilt.modules[old] if old in prebuilt.importers[caller] else None


def _shadowing_file(top: str, view: View) -> str | None:
    """What `import TOP` would give in place of the package's module: a user's, or an older one."""
    namespace = top.rpartition(".")[0]
    path = getattr(_import_prebuilt(namespace), "__path__", []) if namespace else None
    spec = getattr(sys.modules.get(top), "__spec__", None) or find_spec(top, path)
    if not spec or not spec.origin or top not in view.modules:
        return None
    folder = os.path.dirname(spec.origin)
    if spec.submodule_search_locations is not None:
        folder = os.path.dirname(folder)
    with contextlib.suppress(OSError):
        if os.path.samefile(folder, view.modules[top].folder):
            return None
    return f"`{spec.origin}`" + (", which this process has imported" if top in sys.modules else "")


def _mismatch(name: str, prebuilt: Extension | None, found: str) -> str:
    if not prebuilt:
        return f"no installed package has `{name}` prebuilt (fingerprint {found})"
    subject = f"`{name}` in {' and '.join(sorted(prebuilt.packages))}"
    if all(one.startswith("v1:") for one in prebuilt.modules):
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
