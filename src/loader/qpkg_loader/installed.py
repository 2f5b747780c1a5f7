"""What the views that `activate()` last read say, taken together."""

from __future__ import annotations

import os

import qpkg_loader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_FIELD_COUNTS = {"jit": 4, "variant": 6}


class Module:
    """A module that a package provides. It lies directly in `folder`."""

    def __init__(self, package: str, folder: str, ties: dict[str, str]) -> None:
        self.package = package
        self.folder = folder
        self.ties = ties


class Prebuilt:
    """A module that stands in for a JIT build. A variant needs `cpu`, and has code for `gpus`."""

    def __init__(self, module: str, package: str, cpu: str = "", gpus: str = "") -> None:
        self.module = module
        self.package = package
        self.cpu = cpu.split()
        self.gpus = gpus.split()


class Extension:
    """The prebuilt modules, by fingerprint, for JIT extensions of one name."""

    def __init__(self) -> None:
        self.prebuilt: dict[str, list[Prebuilt]] = {}
        self.packages: set[str] = set()
        # The fingerprints that name each importer.
        self.importers: dict[str, set[str]] = {}


class View:
    def __init__(self) -> None:
        self.modules: dict[str, Module] = {}
        self.extensions: dict[str, Extension] = {}
        self.importers: set[str] = set()
        # By the name of the module.
        self.variants: dict[str, Prebuilt] = {}
        # The adapters that follow each of a library's modules.
        self.adapters: dict[str, list[str]] = {}
        # For each package, the modules of its library that it names.
        self.served: dict[str, set[str]] = {}
        for site, lines in qpkg_loader.views.items():
            self._add(site, lines)

    def holder(self, module: str) -> Module | None:
        """The provided module that is this one, or holds it."""
        return self.modules.get(owner(module, self.modules) or "")

    def _add(self, site: str, lines: list[list[str]]) -> None:
        # An earlier store's module of the same name was built from other sources.
        shadowed = set(self.modules)
        ties: dict[str, dict[str, str]] = {}
        for package, key, value in _records(lines, "tie", 3):
            ties.setdefault(package, {})[key] = value
        for name, package, folder in _records(lines, "module", 3):
            path = os.path.normpath(os.path.join(site, *folder.split("/"), *name.split(".")[:-1]))
            self.modules.setdefault(name, Module(package, path, ties.get(package, {})))
        for after, adapter, package in _records(lines, "adapter", 3):
            if not owner(adapter, shadowed):
                self.adapters.setdefault(after, []).append(adapter)
                self.served.setdefault(package, set()).add(after)
        self._add_extensions(lines, shadowed)

    def _add_extensions(self, lines: list[list[str]], shadowed: set[str]) -> None:
        """An `importer` line belongs to the lines of one module that come before it."""
        entry: list[str] = []
        named: list[tuple[Extension, str, str]] = []
        for kind, *fields in lines:
            if kind in _FIELD_COUNTS and len(fields) >= _FIELD_COUNTS[kind]:
                name, fingerprint, module, package = fields[:4]
                if entry != [name, module]:
                    entry, named = [name, module], []
                if not owner(module, shadowed):
                    prebuilt = Prebuilt(*fields[2 : _FIELD_COUNTS[kind]])
                    named.append(
                        (self._add_prebuilt(name, fingerprint, prebuilt), fingerprint, package)
                    )
            elif kind == "importer" and fields:
                self.importers.add(fields[0])
                for extension, fingerprint, package in named:
                    extension.importers.setdefault(fields[0], set()).add(fingerprint)
                    self.served.setdefault(package, set()).add(fields[0])

    def _add_prebuilt(self, name: str, fingerprint: str, prebuilt: Prebuilt) -> Extension:
        extension = self.extensions.setdefault(name, Extension())
        extension.prebuilt.setdefault(fingerprint, []).append(prebuilt)
        extension.packages.add(prebuilt.package)
        if prebuilt.cpu or prebuilt.gpus:
            self.variants[prebuilt.module] = prebuilt
        return extension


def owner(module: str, provided: Iterable[str]) -> str | None:
    """The one of those that is `module`, or holds it."""
    return next((one for one in provided if f"{module}.".startswith(f"{one}.")), None)


def _records(lines: list[list[str]], kind: str, count: int) -> list[list[str]]:
    return [line[1 : count + 1] for line in lines if line[0] == kind and len(line) > count]
