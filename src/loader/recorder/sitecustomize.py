"""First on PYTHONPATH under `qpkg new --from-jit`: starts the recorder in each Python."""

import importlib.machinery
import importlib.util
import os
import sys


def _run_shadowed() -> None:
    """The `sitecustomize` that this one hides, as Debian has."""
    others = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    spec = importlib.machinery.PathFinder.find_spec(__name__, others)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


importlib.import_module("qpkg_recorder").start()
_run_shadowed()
