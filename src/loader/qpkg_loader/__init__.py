"""Checks the ties of the packages that qpkg installed, and answers JIT builds with them.

Every start of Python runs this file, so it imports nothing that `site` has not imported already.
A Python that runs during an upgrade of the loader imports the other files later. So a file takes a
new name when what it offers or expects changes after a release; see src/store/loader.c.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec

CPP_EXTENSION = "torch.utils.cpp_extension"
VIEW_NAME = "qpkg-packages.pth"
# In the path of every package's folder.
STORE_PART = f"{os.sep}_qpkg{os.sep}packages{os.sep}"

# Each folder that has a view, with the fields of the view's lines, in the order of `sys.path`.
views: "dict[str, list[list[str]]]" = {}
_watched: "set[str]" = set()
_said: "set[str]" = set()
_is_unread = False


class Finder:
    """First in `sys.meta_path`. Costs one look-up in a set for a module that is not its concern."""

    @staticmethod
    def find_spec(
        name: str, path: "Sequence[str] | None" = None, target: object = None
    ) -> "ModuleSpec | None":
        if _is_unread and name in ("sitecustomize", "usercustomize"):
            # `site` asks for these itself, and is spared a listing of each package's folder.
            sys.path_importer_cache.update(dict.fromkeys(_path_entries(STORE_PART)))
        elif _is_unread:
            activate()
        if name not in _watched:
            return None
        try:
            from .finder import find_spec
        except ModuleNotFoundError:  # the loader was removed while this process ran
            return None
        return find_spec(name, path)


def say(message: str) -> None:
    if message not in _said and sys.stderr:
        _said.add(message)
        sys.stderr.write(f"qpkg: {message}\n")


def _read(path: str, retries: int = 20) -> str:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read().decode()
    except PermissionError:
        # Windows refuses a file for the moment in which it is renamed into place, or scanned.
        if os.name != "nt" or not retries:
            raise
    import time

    time.sleep(0.05)
    return _read(path, retries - 1)


def _path_entries(part: str) -> "list[str]":
    """Those of `sys.path` that have this in them."""
    return [entry for entry in sys.path if isinstance(entry, str) and part in entry]


def _long_form(folder: str) -> str:
    if os.name != "nt" or folder.startswith("\\\\?\\"):
        return folder
    return "\\\\?\\UNC" + folder[1:] if folder.startswith("\\\\") else "\\\\?\\" + folder


def _view_lines(path: str, mark: str) -> "tuple[list[list[str]], list[str]] | None":
    """The fields of the lines that start with `mark`, and the other lines."""
    try:
        text = _read(path).splitlines()
    except (OSError, ValueError) as error:
        say(f"could not read `{path}`: {error}; run `qpkg doctor`")
        return None
    lines = [line[len(mark) :].split("\t") for line in text if line.startswith(mark)]
    if lines[:1] == [["qpkg-view", "1"]]:
        return lines, [line for line in text if line and not line.startswith(mark)]
    is_newer = lines and lines[0][0] == "qpkg-view"
    cause = "a newer qpkg wrote it; use that one" if is_newer else "run `qpkg doctor`"
    say(f"could not read `{path}`: {cause}")
    return None


def _add_view(found: "dict[str, list[list[str]]]", site: str) -> None:
    """Also makes `sys.path` agree with it: `site` may have read an earlier one."""
    if not (view := _view_lines(os.path.join(site, VIEW_NAME), "#")):
        return
    lines, folders = view
    short = os.path.abspath(site)
    forms = (short, _long_form(short))
    # By default Windows stops at 260 characters, but for paths in its long form.
    base = forms[len(short) + max(map(len, ["", *folders])) >= 180]
    found[base] = lines
    if site not in sys.path:
        return
    wanted = [base + os.sep + folder.replace("/", os.sep) for folder in folders]
    own = [one for one in _path_entries(STORE_PART) if one.partition(STORE_PART)[0] in forms]
    at = sys.path.index(site) + 1
    later = sys.path[at:]
    if (listed := [one for one in later if one in own]) != wanted:
        at += later.index(listed[0]) if listed else 0
        sys.path[at:] = [*wanted, *(one for one in sys.path[at:] if one not in own)]


def _add_former_view(found: "dict[str, list[list[str]]]", site: str) -> None:
    """Of an environment that qpkg 0.1 made, and that lies below this one on `sys.path`."""
    loader = os.path.join(site, "qpkg_loader")
    try:
        store = os.path.realpath(os.path.join(loader, _read(os.path.join(loader, "store"))))
    except (OSError, ValueError):
        return
    path = os.path.join(store, "view")
    if os.access(path, os.F_OK) and (view := _view_lines(path, "")):
        found[store] = view[0]


def _watched_in(lines: "list[list[str]]") -> "set[str]":
    watched = {CPP_EXTENSION}
    for kind, name, *rest in lines:
        if kind == "variant":
            watched.update(rest[1:2])
        elif kind in ("module", "importer", "adapter"):
            watched.add(name)
        # The namespaces between a module and its top level.
        while kind == "module" and "." in (name := name.rpartition(".")[0]):
            watched.add(name)
    return watched


def _register() -> None:
    if Finder not in sys.meta_path:
        sys.meta_path.insert(0, Finder)


def start() -> None:
    """For `site`, which may call it several times. The views are read at the first import."""
    global _is_unread
    _is_unread = True
    _register()
    if CPP_EXTENSION in sys.modules:
        activate()


def activate() -> None:
    """Serves what is installed now. Call it in a process that was running during an install."""
    global views, _watched, _is_unread
    found: dict[str, list[list[str]]] = {}
    for folder in [one for one in [*sys.path_importer_cache] if STORE_PART in str(one)]:
        sys.path_importer_cache.pop(folder, None)
    for site in dict.fromkeys([*_path_entries(""), *map(os.path.dirname, __path__)]):
        if not site or STORE_PART in site:
            continue
        if os.access(f"{site}{os.sep}{VIEW_NAME}", os.F_OK):
            _add_view(found, site)
        elif os.access(f"{site}{os.sep}qpkg_loader", os.F_OK):
            _add_former_view(found, site)
    lines = [line for view in found.values() for line in view if len(line) > 1]
    views, _watched = found, _watched_in(lines)
    _is_unread = False
    _register()
    if sys.modules.get(CPP_EXTENSION):
        from .jit_calls import wrap

        wrap(sys.modules[CPP_EXTENSION])
    for name in {line[1] for line in lines if line[0] == "adapter" and sys.modules.get(line[1])}:
        from .adapters import apply_once

        apply_once(name, sys.modules[name])
