"""Lets a package's adapter change a module of its library, just after that has run."""

from __future__ import annotations

from types import ModuleType
from weakref import WeakKeyDictionary

from . import libraries, say
from .installed import View
from .provided import import_prebuilt, shadowing_file

# The adapters that have seen each module.
_applied: WeakKeyDictionary[ModuleType, set[str]] = WeakKeyDictionary()


def apply(name: str, module: ModuleType, view: View) -> None:
    """The module has run, perhaps not for the first time."""
    _applied.pop(module, None)
    _apply_new(name, module, view)


def apply_once(name: str, module: ModuleType) -> None:
    """For a module that may have been imported before its adapter was installed."""
    _apply_new(name, module, View())


def _apply_new(name: str, module: ModuleType, view: View) -> None:
    applied = _applied.setdefault(module, set())
    for adapter in view.adapters.get(name, ()):
        if adapter in applied:
            continue
        if reason := _adapt(adapter, name, module, view):
            say(f"{reason}; leaving `{libraries.top_package(name)}` as it is")
        else:
            applied.add(adapter)


def _adapt(adapter: str, name: str, module: ModuleType, view: View) -> str | None:
    """Gives the reason if it does not. No fingerprint vouches for an adapter, only the version."""
    try:
        provided = view.holder(adapter)
        if not provided:
            return f"no package provides the adapter `{adapter}` (run `qpkg doctor`)"
        if reason := libraries.mismatch(provided, name):
            return reason
        if path := shadowing_file(adapter, view):
            return f"the adapter `{adapter}` is hidden by {path}"
        # The import checks the package's ties.
        import_prebuilt(adapter).adapt(module)
    except Exception as error:  # the library works without it
        return f"the adapter `{adapter}` failed: {' '.join(str(error).split()) or repr(error)}"
    return None
