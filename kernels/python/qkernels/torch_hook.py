"""Registers qkernels with torch once both are imported, in either order.

torch.load and torch.export.load need that before any function of qkernels is called, and yet
importing qkernels must not import torch.
"""

from __future__ import annotations

import importlib
import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def has_operators(torch: ModuleType) -> bool:
    """torch 2.4 made public what operators need, and `add_safe_globals`."""
    return hasattr(getattr(torch, "library", None), "register_fake")


def _register(torch: ModuleType) -> None:
    if has_operators(torch):
        importlib.import_module("qkernels.operators")


class _Loader:
    """Stands in for torch's own loader until torch runs, which finds that one in its place."""

    def __init__(self, loader: Any) -> None:
        self.own_loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "own_loader"), name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self.own_loader
        self.own_loader.exec_module(module)
        _register(module)


class _Finder:
    """It stays in sys.meta_path, since another thread's import may be walking that list."""

    is_searching = False  # Python holds its import lock around `find_spec`

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name != "torch" or target is not None or self.is_searching:
            return None
        self.is_searching = True
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            self.is_searching = False
        if spec is None or spec.loader is None:
            return None
        spec.loader = _Loader(spec.loader)
        found: ModuleSpec = spec
        return found


def register_with_torch() -> None:
    if sys.modules.get("torch") is None:
        sys.meta_path.insert(0, _Finder())
    else:
        _register(importlib.import_module("torch"))
