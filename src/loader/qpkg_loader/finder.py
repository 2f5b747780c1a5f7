"""Steps into the import of the modules that the view names.

Finders run under the interpreter's import lock, so what they need not is imported later.
"""

from __future__ import annotations

import os
import sys
from _thread import get_ident

from . import CPP_EXTENSION, STORE_PART, Finder
from .installed import Module, View

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

# Another hook may ask all of `sys.meta_path` in turn, as this one does. By thread and name.
_being_found: set[tuple[int, str]] = set()


def find_spec(name: str, path: Sequence[str] | None) -> ModuleSpec | None:
    view = View()
    spec = ask_other_finders(name, path)
    provided = view.modules.get(name)
    own = provided and ask_other_finders(name, [provided.folder])
    # A bare folder of that name has no origin, and any module outranks it.
    origin = spec.origin if spec else None
    if own and (not origin or origin == own.origin or _is_ranked_by_views(origin)):
        spec = _find_editable(name, path, own) or own
    if not own or spec is not own:
        provided = None
    spec = spec or _find_namespace(name, view)
    if spec and hasattr(spec.loader, "exec_module"):
        spec.loader = _Loader(spec, provided, view)  # type: ignore[assignment]
    return spec


def _find_editable(name: str, path: Sequence[str] | None, own: ModuleSpec) -> ModuleSpec | None:
    """`pip install -e` may add a finder that Python asks after `sys.path`. That copy is pip's."""
    by_path = [one for one in sys.meta_path if getattr(one, "__name__", "") == "PathFinder"]
    spec = ask_other_finders(name, path, *by_path)
    origin = spec.origin if spec else None
    # Some hooks, such as pytest's, search `sys.path` themselves.
    return spec if origin and origin != own.origin and STORE_PART not in origin else None


def _find_namespace(name: str, view: View) -> ModuleSpec | None:
    """One that holds a provided module, and lies below somebody else's ordinary package."""
    for inner, module in view.modules.items():
        if inner.startswith(f"{name}."):
            folder = module.folder
            for _ in range(inner.count(".") - name.count(".")):
                folder = os.path.dirname(folder)
            return ask_other_finders(name, [folder])
    return None


def _is_ranked_by_views(origin: str) -> bool:
    """Whether it lies in a package's folder that follows its site-packages on `sys.path`.

    The views outrank such a folder. It may be a lower environment's, or of an earlier state that a
    spawned process has from its parent. One that comes first is the user's choice.
    """
    site, part, _ = origin.partition(STORE_PART)
    if not part:
        return False
    for entry in filter(None, map(str, sys.path)):
        if site.endswith(entry):  # as its long form does
            return True
        if STORE_PART in entry and origin.startswith(entry):
            break
    return False


def ask_other_finders(name: str, path: Sequence[str] | None, *skipped: object) -> ModuleSpec | None:
    search = get_ident(), name
    if search in _being_found:
        return None
    _being_found.add(search)
    try:
        others = [one for one in sys.meta_path if one not in (Finder, *skipped)]
        found = (one.find_spec(name, path) for one in others if hasattr(one, "find_spec"))
        return next(filter(None, found), None)
    finally:
        _being_found.discard(search)


class _Loader:
    """Stands in for a module's own loader until the module runs, and leaves no trace."""

    def __init__(self, spec: ModuleSpec, provided: Module | None, view: View) -> None:
        self._spec = spec
        self._loader: Any = spec.loader
        self._provided = provided
        self._view = view

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_loader"), name)

    def create_module(self, spec: ModuleSpec) -> Any:
        # For an extension module, this is the step that would meet an undefined symbol.
        if self._provided and self._provided.ties:
            from .tie_checks import check

            check(spec.name, self._provided)
        # And this is where it would first meet an illegal instruction.
        if variant := self._view.variants.get(spec.name):
            from .variants import check_processor

            check_processor(variant)
        return self._loader.create_module(spec)

    def exec_module(self, module: ModuleType) -> None:
        self._spec.loader = module.__loader__ = self._loader
        if self._spec.name in self._view.importers:
            from .jit_calls import prepare_importer

            prepare_importer(module)
        self._loader.exec_module(module)
        if self._spec.name == CPP_EXTENSION:
            from .jit_calls import wrap

            wrap(module)
        if self._spec.name in self._view.adapters:
            from .adapters import apply

            apply(self._spec.name, module, self._view)
