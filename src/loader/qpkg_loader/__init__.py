"""Makes the packages that qpkg installed importable, and answers JIT builds with them.

Every start of Python runs this file, so it imports nothing that `site` has not imported already.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec

CPP_EXTENSION = "torch.utils.cpp_extension"

# Each store's folder with the fields of its view's lines, in the order of `sys.path`.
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
        # `site` asks for these two itself, before it has finished with `sys.path`.
        if _is_unread and name not in ("sitecustomize", "usercustomize"):
            activate()
        if name not in _watched:
            return None
        try:
            from .hook import find_spec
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


def _add_view(found: "dict[str, list[list[str]]]", folder: str) -> None:
    # `realpath` is slow, and only Windows takes a `..` before it has followed the links.
    base = os.path.realpath(folder) if os.name == "nt" else folder
    try:
        store = os.path.join(base, _read(folder + "/store"))
        text = _read(store + "/view")
    except FileNotFoundError:
        return
    except (OSError, ValueError) as error:
        say(f"ignoring the packages of `{folder}`: {error}; run `qpkg doctor`")
        return
    lines = [line.split("\t") for line in text.partition("\nstate\t")[0].split("\n")]
    if lines[0] == ["qpkg-view", "1"]:
        found[store] = lines
    elif lines[0][0] == "qpkg-view":
        say(f"ignoring `{os.path.realpath(store)}`: a newer qpkg wrote it; use that qpkg here too")
    else:
        say(f"ignoring `{os.path.realpath(store)}`: its view is damaged; run `qpkg doctor`")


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
    folders = [f"{site}{os.sep}qpkg_loader" for site in sys.path if site]
    for folder in dict.fromkeys([*folders, *__path__]):
        if os.access(folder, os.F_OK):
            _add_view(found, folder)
    named = [line for view in found.values() for line in view if line[0] in ("module", "importer")]
    views, _watched = found, {CPP_EXTENSION, *(line[1] for line in named if len(line) > 1)}
    _is_unread = False
    _register()
    if sys.modules.get(CPP_EXTENSION):
        from .jit import wrap

        wrap(sys.modules[CPP_EXTENSION])
