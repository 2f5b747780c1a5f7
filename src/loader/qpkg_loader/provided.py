"""Imports a package's own module, and never another of that name."""

from __future__ import annotations

import contextlib
import importlib
import os
import sys
from types import ModuleType

from .finder import find_spec
from .installed import View, owner


def shadowing_file(module: str, view: View) -> str | None:
    """What an import would give in place of the package's module: a user's, or an older one."""
    top = owner(module, view.modules) or module
    namespace = top.rpartition(".")[0]
    path = getattr(import_prebuilt(namespace), "__path__", []) if namespace else None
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


def import_prebuilt(name: str) -> ModuleType:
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
