"""Compares the release of a library that a package was built for with the one installed."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from . import STORE_PART
from .installed import Module, View


def top_package(module: str) -> str:
    """The outermost package of an imported module that is no namespace: `optimum.quanto`."""
    parts = module.split(".")
    prefixes = (".".join(parts[:count]) for count in range(1, len(parts)))
    return next((one for one in prefixes if getattr(sys.modules.get(one), "__file__", "")), module)


def is_beside(module: str, others: Iterable[str]) -> bool:
    """Whether an imported module lies in one library with any of the others."""
    top = f"{top_package(module)}."
    return any(f"{one}.".startswith(top) for one in others)


def mismatch(provided: Module, imported: str) -> str | None:
    """Why the library with that imported module is not exactly the package's release."""
    name, _, version = provided.ties.get("library", "").partition("==")
    if not version:
        return f"{provided.package} names no release of its library"
    # One look at the disk settles the usual case, where importlib.metadata takes 20 ms to import.
    top = top_package(imported)
    folder = getattr(sys.modules.get(top), "__file__", None) or ""
    for _ in range(top.count(".") + 1 + hasattr(sys.modules.get(top), "__path__")):
        folder = os.path.dirname(folder)
    metadata = f"{re.sub(r'[-_.]+', '_', name).lower()}-{version}.dist-info"
    if folder and os.path.isfile(os.path.join(folder, metadata, "METADATA")):
        return None
    distribution = _distribution(name)
    if not distribution:
        return f"{provided.package} is for {name} {version}, which pip has not installed here"
    if reason := _other_release(provided, distribution.version):
        return reason
    # qpkg installs the package for such a build too, so an upgrade would not help.
    if "+" in distribution.version:
        return f"{provided.package} is for PyPI's {name} {version}, not for {distribution.version}"
    # Nor does the version say what a checkout holds, even that of an editable install.
    if not folder or not os.path.samefile(folder, distribution.locate_file("")):
        return f"`{top}` is not the copy that pip installed, which {provided.package} is for"
    return None


def outdated_for(calling: Mapping[str, Any], packages: Collection[str], view: View) -> str | None:
    """For a call that nothing answers, from a module with those globals, if pip is the cause.

    `packages` have an extension of the call's name.
    """
    for provided in view.modules.values():
        name = provided.ties.get("library", "").partition("==")[0]
        distribution = _distribution(name) if name else None
        reason = _other_release(provided, distribution.version) if distribution else None
        if reason and (
            provided.package in packages
            or is_beside(str(calling.get("__name__")), view.served.get(provided.package, ()))
            or _has_file(distribution, str(calling.get("__file__")))
        ):
            return reason
    return None


def packages_for(path: str, view: View) -> set[str]:
    """Those that name no module of their library, where pip installed that file with it."""
    found = set()
    for provided in view.modules.values():
        name = provided.ties.get("library", "").partition("==")[0]
        distribution = _distribution(name) if name and provided.package not in view.served else None
        if distribution and _has_file(distribution, path):
            found.add(provided.package)
    return found


def _distribution(name: str) -> Any:
    from importlib import metadata

    # A killed pip can leave a folder with no metadata in it.
    whole = (one for one in metadata.distributions(name=name) if "Version" in (one.metadata or ()))
    return next(whole, None)


def _has_file(distribution: Any, path: str) -> bool:
    top = os.path.join(os.path.abspath(distribution.locate_file("")), "")
    listed = "\n" + (distribution.read_text("RECORD") or "")
    return path.startswith(top) and f"\n{path[len(top) :].replace(os.sep, '/')}," in listed


def _other_release(provided: Module, installed: str) -> str | None:
    from .tie_checks import is_same_version

    name, _, version = provided.ties["library"].partition("==")
    if is_same_version(version, installed.partition("+")[0]):
        return None
    # Outside a store, it came from a wheel or is frozen.
    command = "upgrade" if STORE_PART in provided.folder else "wheels"
    subject = f"{provided.package} is for {name} {version}"
    return f"{subject}, and this is {installed} (run `qpkg {command}`)"
