"""Checks that Python and torch are still what a build was chosen for.

The rules are those by which qpkg chose it, applied to the running interpreter.
"""

from __future__ import annotations

import importlib
import math
import re
import sys
import sysconfig
from typing import Any, NamedTuple

from . import STORE_PART
from .installed import Module

_VERSION = re.compile(
    r"v?(?P<release>\d+(?:\.\d+)*)"
    r"(?:[-._]?(?P<stage>alpha|a|beta|b|preview|pre|c|rc)[-._]?(?P<number>\d*))?"
    r"(?:(?:-(?=\d)|[-._]?(?:post|rev|r)[-._]?)(?P<post>\d*))?"
    r"(?:[-._]?dev[-._]?(?P<dev>\d*))?"
    r"(?:\+(?P<local>[-._a-z\d]+))?"
)
_DEVELOPMENT, _ALPHA, _BETA, _CANDIDATE, _FINAL = range(5)


class _Version(NamedTuple):
    """Compares as PEP 440 says, but for the order among local parts, which no rule needs."""

    release: tuple[int, ...]
    stage: int
    number: int
    post: int
    dev: float
    local: tuple[str, ...]


def check(name: str, module: Module) -> None:
    """Raises ImportError at the first tie that no longer holds."""
    reason = _python_mismatch(module.ties)
    if not reason and any(key in _TORCH_RULES for key in module.ties):
        reason = _torch_mismatch(module.ties)
    if reason:
        # Outside a store, it came from a wheel or is frozen.
        command = "upgrade" if STORE_PART in module.folder else "wheels"
        raise ImportError(
            f"the installed build of {module.package} needs {reason}; "
            f"run `qpkg {command}` to get one that fits",
            name=name,
        )


def _python_mismatch(ties: dict[str, str]) -> str | None:
    is_debug = hasattr(sys, "gettotalrefcount")
    is_free_threaded = sys.version_info >= (3, 13) and sysconfig.get_config_var("Py_GIL_DISABLED")
    release_abi = "cp{}{}".format(*sys.version_info) + ("t" if is_free_threaded else "")
    abi = release_abi + ("d" if is_debug else "")
    takes_release = not (is_debug and sys.platform == "win32")
    needed = ties.get("python_abi", abi)
    if needed != abi and not (takes_release and needed == release_abi):
        return f"Python {needed}, but this is {abi}"
    least = ties.get("python_abi3")
    if least and (is_free_threaded or not takes_release or sys.version_info[:2] < _minor(least)):
        return f"the stable ABI of Python {least} or later, which {abi} lacks"
    return None


def _torch_mismatch(ties: dict[str, str]) -> str | None:
    try:
        # This also loads the libraries that such a build links to.
        torch = importlib.import_module("torch")
    except ModuleNotFoundError as error:
        if error.name != "torch":
            raise
        torch = None
    if not hasattr(torch, "__version__"):
        return "torch, but this environment has none"
    reasons = (rule(torch, ties[key]) for key, rule in _TORCH_RULES.items() if key in ties)
    return next(filter(None, reasons), None)


def _but(needed: str, torch: Any) -> str:
    return f"{needed}, but this environment has torch {torch.__version__}"


def _check_minor(torch: Any, needed: str) -> str | None:
    had = _version(torch.__version__)
    if had and had.release[:2] == _minor(needed) and (had.stage, had.dev) == (_FINAL, math.inf):
        return None
    return _but(f"a release of torch {needed}", torch)


def _check_exact(torch: Any, needed: str) -> str | None:
    had = _version(torch.__version__)
    return None if had and had == _version(needed) else _but(f"exactly torch {needed}", torch)


def _check_stable(torch: Any, needed: str) -> str | None:
    had, least = _version(torch.__version__), _version(needed)
    return None if had and least and had >= least else _but(f"at least torch {needed}", torch)


def _check_debug(torch: Any, needed: str) -> str | None:
    if bool(getattr(torch.version, "debug", False)) == (needed == "true"):
        return None
    kind, other = ("debug", "release") if needed == "true" else ("release", "debug")
    return _but(f"a {kind} build of torch", torch) + f", a {other} build"


def _check_cxx11_abi(torch: Any, needed: str) -> str | None:
    if bool(torch.compiled_with_cxx11_abi()) == (needed == "true"):
        return None
    kind, other = ("C++11", "pre-C++11") if needed == "true" else ("pre-C++11", "C++11")
    return _but(f"a torch with the {kind} ABI", torch) + f" with the {other} ABI"


def _check_cuda(torch: Any, needed: str) -> str | None:
    had = None if getattr(torch.version, "hip", None) else torch.version.cuda
    if had and _minor(had)[0] == _minor(needed)[0]:
        return None
    kind = f" for CUDA {had}" if had else " without CUDA"
    return _but(f"a torch for CUDA {needed}", torch) + kind


_TORCH_RULES = {
    "torch": _check_minor,
    "torch_exact": _check_exact,
    "torch_stable": _check_stable,
    "torch_debug": _check_debug,
    "torch_cxx11_abi": _check_cxx11_abi,
    "torch_cuda": _check_cuda,
}


def is_same_version(one: str, other: str) -> bool:
    return one == other or (_version(one) is not None and _version(one) == _version(other))


def _minor(text: str) -> tuple[int, ...]:
    return (*map(int, re.findall(r"\d+", text)), 0, 0)[:2]


def _version(text: str) -> _Version | None:
    match = _VERSION.fullmatch(str(text).strip().lower())
    if not match:
        return None
    post = -1 if match["post"] is None else int(match["post"] or 0)
    dev = math.inf if match["dev"] is None else int(match["dev"] or 0)
    if match["stage"]:
        stage = {"a": _ALPHA, "b": _BETA}.get(match["stage"][0], _CANDIDATE)
    else:
        stage = _DEVELOPMENT if post < 0 and dev < math.inf else _FINAL
    release = (*map(int, match["release"].split(".")), *[0] * 8)[:8]
    parts = re.findall(r"[a-z\d]+", match["local"] or "")
    local = tuple(str(int(part)) if part.isdigit() else part for part in parts)
    return _Version(release, stage, int(match["number"] or 0), post, dev, local)
