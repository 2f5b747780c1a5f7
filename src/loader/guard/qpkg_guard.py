"""Starts in each Python of a recipe's test, and notes the JIT calls that QPKG_NO_JIT forbids.

A library may hide that error and fall back, so the test's own result does not tell.
"""

from __future__ import annotations

import os
import runpy
import sys
from collections.abc import Mapping
from importlib.machinery import PathFinder
from typing import Any

from qpkg_loader import jit_calls
from qpkg_loader.installed import View

_FOLDER = os.path.dirname(__file__)
_answer = jit_calls._answer

with open(os.path.join(_FOLDER, "qpkg-guard.txt"), encoding="utf-8") as _file:
    _SCRIPT, _PACKAGE_FOLDER, *_MODULES = _file.read().splitlines()


def _is_meant(name: str) -> bool:
    """Whether the test itself compiles something that is not the package's, as a reference."""
    frame = sys._getframe(2)
    while frame.f_back and frame.f_globals is vars(jit_calls):
        frame = frame.f_back
    caller = os.path.normpath(frame.f_code.co_filename)
    return caller == os.path.normpath(_SCRIPT) and name not in View().extensions


def _answer_and_note(function: str, arguments: Mapping[str, Any], *rest: Any) -> Any:
    try:
        return _answer(function, arguments, *rest)
    except RuntimeError as error:
        reason = next((one for one in jit_calls.refusals if one in str(error)), None)
        if not reason:
            raise
        if _is_meant(str(arguments.get("name"))):
            jit_calls.refusals.remove(reason)
            return None
        with open(os.path.join(_FOLDER, "qpkg-refusals.txt"), "a", encoding="utf-8") as file:
            file.write(f"{reason}\n")
        raise


def _drop_editable_copies() -> None:
    """The loader lets `pip install -e` outrank a package, but it is the package that is tested."""
    for finder in sys.meta_path[sys.meta_path.index(PathFinder) + 1 :]:
        if hasattr(finder, "find_spec") and any(finder.find_spec(one, None) for one in _MODULES):
            sys.meta_path.remove(finder)


def start() -> None:
    jit_calls._answer = _answer_and_note  # type: ignore[assignment]
    _drop_editable_copies()


def run_test() -> None:
    """As `python SCRIPT`, but the package outranks its own sources, which may lie beside that."""
    sys.path[:] = [_PACKAGE_FOLDER, os.path.dirname(_SCRIPT), *filter(None, sys.path)]
    runpy.run_path(_SCRIPT, run_name="__main__")
