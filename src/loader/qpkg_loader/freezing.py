"""Hooks for PyInstaller 6, which finds `hook_folders` by an entry point of each package.

PyInstaller runs `hook-MODULE.py` once the program reaches MODULE, so those files are written for
each build. A frozen program has its packages in its own folder, with a view that lists only them.
"""

from __future__ import annotations

import importlib.metadata
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import CPP_EXTENSION, VIEW_NAME, activate
from .headers import code_below
from .installed import Module, View, owner

# PyInstaller runs one hook for a module. Any other has a higher priority, and knows more.
_LAST_RESORT = "# $PyInstaller-Hook-Priority: -3000\n"
_HOOK = f"""{_LAST_RESORT}
from qpkg_loader.freezing import collect

def hook(api):
    collect(api, __file__)
"""
_FIXED_FILES = {
    # Every build reaches `os`, in the process that outlives the one that writes these files.
    "hook-os.py": f"""{_LAST_RESORT}
import atexit, os, shutil

atexit.register(shutil.rmtree, os.path.dirname(__file__), ignore_errors=True)
""",
    "hook-qpkg_loader.py": f"""
import os

datas = [(os.path.join(os.path.dirname(__file__), {VIEW_NAME!r}), ".")]
""",
    "rthooks.dat": '{"qpkg_loader": ["pyi_rth_qpkg.py"]}\n',
    "rthooks/pyi_rth_qpkg.py": '__import__("qpkg_loader").activate()\n',
    VIEW_NAME: "#qpkg-view\t1\n",
}
_NOT_DATA = (".py", ".pyc", ".pth", ".start")

_has_answered = False


def hook_folders() -> list[str]:
    """PyInstaller asks once for each package, and warns if it is given a folder twice."""
    global _has_answered
    was_asked, _has_answered = _has_answered, True
    return [] if was_asked else [_write_hooks()]


def _write_hooks() -> str:
    activate()
    view = View()
    hooked = {*view.modules, *view.importers, *view.adapters}
    if _prebuilt_for(CPP_EXTENSION, view):
        hooked |= {CPP_EXTENSION, *_callers()}
    files = {**{f"hook-{name}.py": _HOOK for name in hooked}, **_FIXED_FILES}
    folder = tempfile.mkdtemp(prefix="qpkg-hooks-")
    Path(folder, "rthooks").mkdir()
    for name, text in files.items():
        Path(folder, name).write_bytes(text.encode())
    return folder


def _prebuilt_for(caller: str, view: View) -> list[str]:
    """Those with no importer but a script are for any program that reaches torch's `load`."""
    modules: set[str] = set()
    for extension in view.extensions.values():
        fingerprints = extension.importers.get(caller, set())
        if caller == CPP_EXTENSION:
            fingerprints = set(extension.prebuilt).difference(*extension.importers.values())
            fingerprints |= extension.importers.get("__main__", set())
        modules.update(each.module for one in fingerprints for each in extension.prebuilt[one])
    return sorted(modules)


def _callers() -> Iterator[str]:
    """The modules that may call `load` with sources that their own package holds."""
    for site in map(Path, dict.fromkeys(sys.path)):
        packages = [file.parent for file in site.glob("*/__init__.py")]
        below = [file.parent for file in site.glob("*/*/__init__.py")]
        for package in packages + [one for one in below if one.parent not in packages]:
            if package != site / "torch" and any(code_below(str(package))):
                for file in filter(_mentions_jit, package.rglob("*.py")):
                    yield _module_name(file.relative_to(site))


def _mentions_jit(file: Path) -> bool:
    try:
        return b"cpp_extension" in file.read_bytes()
    except OSError:  # the program may never reach it
        return False


def _module_name(file: Path) -> str:
    return ".".join((file.parent if file.stem == "__init__" else file.with_suffix("")).parts)


def collect(api: Any, hook_file: str) -> None:
    """Adds to the bundle what the hooked module needs. `api` is PyInstaller's `hook_api`."""
    activate()
    name, view = api.__name__, View()
    if prebuilt := _prebuilt_for(name, view):
        api.add_imports("qpkg_loader", *prebuilt)
    for adapter in view.adapters.get(name, ()):
        api.add_imports("qpkg_loader", adapter)
    if name not in (*view.modules, CPP_EXTENSION):
        _collect_sources(api)
    elif name in view.modules and _is_installed_copy(api, view.modules[name]):
        _collect_provided(api, view)
        with Path(hook_file).with_name(VIEW_NAME).open("ab") as file:
            file.writelines(("#" + "\t".join(line) + "\n").encode() for line in _lines(name, view))


def _is_installed_copy(api: Any, module: Module) -> bool:
    """False for a user's or pip's module that hides it, which must not answer a JIT call."""
    places = api.__path__ or [api.__file__]
    return any(Path(one).parent.resolve() == Path(module.folder).resolve() for one in places)


def _collect_provided(api: Any, view: View) -> None:
    name = api.__name__
    module = view.modules[name]
    root = Path(module.folder, name).parents[name.count(".")]
    for file in _files_of(module.package, root):
        holder = owner(_module_name(file), view.modules)
        if file.suffix == ".py" and holder == name:
            api.add_imports(_module_name(file))
        elif file.suffix not in _NOT_DATA and holder in (name, None):
            # PyInstaller tells the binaries among these by their contents.
            api.add_datas([(str(root / file), str(file.parent))])
    # With its sources it has a folder, by which the loader knows it.
    api.set_module_collection_mode(name, "pyz+py")
    if module.ties:
        api.add_imports("qpkg_loader")
    if any(key.startswith("torch") for key in module.ties):
        api.add_imports("torch")
    if "library" in module.ties:
        _collect_version(api, module.ties["library"].partition("==")[0])


def _collect_version(api: Any, library: str) -> None:
    """An adapter applies only where the library's metadata names its version."""
    for distribution in importlib.metadata.distributions(name=library):
        for file in distribution.files or ():
            if file.match("*.dist-info/METADATA") and len(file.parts) == 2:
                api.add_datas([(str(file.locate()), str(file.parent))])


def _files_of(package: str, root: Path) -> list[Path]:
    """A wheel lists its files. A package that qpkg installed has `root` to itself."""
    for distribution in importlib.metadata.distributions(name=package, path=[str(root)]):
        if distribution.files:
            return [Path(file) for file in distribution.files if ".." not in file.parts]
    return [file.relative_to(root) for file in sorted(root.rglob("*")) if file.is_file()]


def _lines(name: str, view: View) -> Iterator[tuple[str, ...]]:
    """What the frozen program's view says of a provided module."""
    module = view.modules[name]
    yield "module", name, module.package, "."
    yield from (("tie", module.package, *tie) for tie in module.ties.items())
    for after, adapters in view.adapters.items():
        yield from (
            ("adapter", after, one, module.package) for one in adapters if owner(one, [name])
        )
    for extension_name, extension in view.extensions.items():
        for fingerprint, matches in extension.prebuilt.items():
            for prebuilt in (one for one in matches if owner(one.module, [name])):
                fields = extension_name, fingerprint, prebuilt.module, module.package
                needs = " ".join(prebuilt.cpu), " ".join(prebuilt.gpus)
                yield ("variant", *fields, *needs) if any(needs) else ("jit", *fields)
                for importer, fingerprints in extension.importers.items():
                    if fingerprint in fingerprints:
                        yield "importer", importer


def _collect_sources(api: Any) -> None:
    """The C++ and CUDA of a caller's whole package, from which the loader computes fingerprints."""
    file = Path(api.__file__ or "")
    folders = list(file.parents)[: api.__name__.count(".") + (file.stem == "__init__")]
    packages = [one for one in folders if (one / "__init__.py").is_file()] or folders
    if packages:
        for source in (packages[-1] / one for one in code_below(str(packages[-1]))):
            api.add_datas([(str(source), str(source.parent.relative_to(folders[-1].parent)))])
