"""What the views that `activate()` last read say, taken together."""

from __future__ import annotations

import os

import qpkg_loader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


class Module:
    """A module that a package provides. It lies directly in `folder`."""

    def __init__(self, package: str, folder: str, ties: dict[str, str]) -> None:
        self.package = package
        self.folder = folder
        self.ties = ties


class Extension:
    """The prebuilt modules, by fingerprint, for JIT extensions of one name."""

    def __init__(self) -> None:
        self.modules: dict[str, str] = {}
        self.packages: set[str] = set()
        # The fingerprints that name each importer.
        self.importers: dict[str, set[str]] = {}


class View:
    def __init__(self) -> None:
        self.modules: dict[str, Module] = {}
        self.extensions: dict[str, Extension] = {}
        self.importers: set[str] = set()
        for site, lines in qpkg_loader.views.items():
            self._add(site, lines)

    def _add(self, site: str, lines: list[list[str]]) -> None:
        shadowed = set(self.modules)
        ties: dict[str, dict[str, str]] = {}
        for package, key, value in _records(lines, "tie", 3):
            ties.setdefault(package, {})[key] = value
        for name, package, folder in _records(lines, "module", 3):
            path = os.path.normpath(os.path.join(site, *folder.split("/"), *name.split(".")[:-1]))
            self.modules.setdefault(name, Module(package, path, ties.get(package, {})))
        self._add_extensions(lines, shadowed)

    def _add_extensions(self, lines: list[list[str]], shadowed: set[str]) -> None:
        """An `importer` line belongs to the `jit` lines of one module that come before it."""
        entry: list[str] = []
        named: list[tuple[Extension, str]] = []
        for kind, *fields in lines:
            if kind == "jit" and len(fields) >= 4:
                name, fingerprint, module, package = fields[:4]
                if entry != [name, module]:
                    entry, named = [name, module], []
                # An earlier store's module of that name was built from other sources.
                if not owner(module, shadowed):
                    extension = self.extensions.setdefault(name, Extension())
                    extension.modules.setdefault(fingerprint, module)
                    extension.packages.add(package)
                    named.append((extension, fingerprint))
            elif kind == "importer" and fields:
                self.importers.add(fields[0])
                for extension, fingerprint in named:
                    extension.importers.setdefault(fields[0], set()).add(fingerprint)


def owner(module: str, provided: Iterable[str]) -> str | None:
    """The one of those that is `module`, or holds it."""
    return next((one for one in provided if f"{module}.".startswith(f"{one}.")), None)


def _records(lines: list[list[str]], kind: str, count: int) -> list[list[str]]:
    return [line[1 : count + 1] for line in lines if line[0] == kind and len(line) > count]
