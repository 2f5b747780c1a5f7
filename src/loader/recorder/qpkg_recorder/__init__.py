"""Notes each call of torch's `load` and `load_inline`, in a folder under $QPKG_RECORDINGS."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Callable, Mapping
from typing import Any

import qpkg_loader
from qpkg_loader import fingerprints, flags, headers, jit_calls, linking
from qpkg_loader.call import UNREADABLE, Call, Unit


def start() -> None:
    jit_calls.observers.append(_record)
    qpkg_loader.start()
    if os.environ.get("QPKG_RECORDING_SKIPS"):
        from . import stand_ins

        stand_ins.start(os.environ.get("QPKG_RECORDING_GPU", ""), os.environ["QPKG_RECORDINGS"])


def _record(function: str, arguments: Mapping[str, Any]) -> None:
    from . import library

    name = f"call-{time.time_ns()}-{os.getpid()}"
    temporary = os.path.join(os.environ["QPKG_RECORDINGS"], f"draft-{name}")
    final = os.path.join(os.path.dirname(temporary), name)
    os.mkdir(temporary)
    try:
        call = _describe(function, arguments, temporary, final)
        call["importers"] = library.importers(jit_calls.caller())
    except library.OutsideReleaseError as error:
        call = {"problem": str(error), "outside_release": True}
    except UNREADABLE as error:
        call = {"problem": " ".join(str(error).split())}
    with open(os.path.join(temporary, "call.json"), "w", encoding="utf-8") as file:
        json.dump({"format": 1, "name": str(arguments.get("name")), **call}, file)
    os.rename(temporary, final)


def _describe(
    function: str, arguments: Mapping[str, Any], temporary: str, final: str
) -> dict[str, Any]:
    """Files are copied to `temporary`, later renamed `final`, since a script may delete them."""
    if arguments.get("is_standalone"):
        raise ValueError("it is a program, for which no module can stand in")
    call = Call(function, arguments)
    if any(unit.language == "sycl" for unit in call.units):
        raise ValueError("qpkg does not build SYCL")
    if call.settings not in ([], ["with_cuda=True"]):
        raise ValueError(f"a recipe cannot say {' or '.join(call.settings)}")
    found = [unit.headers for unit in call.units]
    for path in filter(None, (one.behind_link for one in found)):
        raise ValueError(f"it reaches `{path}` by `..` from a linked folder, as no copy would")
    files = {path: file for one in found for path, file in one.files.items()}
    used = {os.path.normpath(folder) for one in found for folder in one.used_folders}
    folders = {*call.include, *(one for unit in call.units for one in _folders(call, unit))} & used
    top = _top(files, folders)

    def relative(path: str) -> str:
        return os.path.relpath(path, top).replace(os.sep, "/") if os.path.isabs(path) else path

    for number, file in enumerate(files.values()):
        with open(os.path.join(temporary, str(number)), "wb") as copy:
            copy.write(file.contents)
    words = {unit.language == "cuda": _words(call, unit, folders, relative) for unit in call.units}
    return {
        "fingerprints": fingerprints.recorded(call),
        "files": {relative(path): os.path.join(final, str(n)) for n, path in enumerate(files)},
        "sources": [relative(unit.path) for unit in call.units],
        "include": [relative(one) for one in dict.fromkeys(call.include) if one in folders],
        "unreached": sorted({relative(path) for one in found for path in one.unreached}),
        "flags": words.get(False, []),
        "cuda_flags": words.get(True, []),
        "link_flags": _link_flags(call.link_flags),
        "msvc": os.name == "nt",
        "python_module": bool(arguments.get("is_python_module", True)),
        "cuda": bool(arguments.get("with_cuda")),
    }


def _top(files: Mapping[str, headers.File], folders: set[str]) -> str:
    if release := os.environ.get("QPKG_RECORDING_RELEASE"):
        from . import library

        return library.release_folder(release, files)
    places = [*folders, *filter(None, map(os.path.dirname, files))]
    return os.path.commonpath(places) if places else ""


def _link_flags(words: list[str]) -> list[str]:
    """Without the folders of CUDA's and torch's libraries, since a build has its own."""
    joined = re.sub("(\0-L)\0", r"\1", "\0".join(["", *words])).split("\0")[1:]
    return [word for word in joined if not _names_toolchain(word)]


def _names_toolchain(word: str) -> bool:
    found = re.fullmatch(r"(?:-L|-Wl,-rpath[,=]|(?i:[-/]libpath:))(.+)", word)
    folder = os.path.normpath(found[1]) if found else ""
    return os.path.isabs(folder) and not linking.is_own(folder)


def _folders(call: Call, unit: Unit) -> list[str]:
    return call.own_folders(flags.searched(unit.flags, True))


def _words(call: Call, unit: Unit, folders: set[str], relative: Callable[[str], str]) -> list[str]:
    """Each flag is one word, in gcc's spelling. The path of a copy is a second word."""
    words = []
    for option, value in flags.for_gcc(unit.flags):
        if option in flags.PATH_OPTIONS and value in unit.forced:
            words += [option, relative(unit.forced[value])]
        elif option in flags.PATH_OPTIONS and value in unit.foreign:
            words.append(option + unit.foreign[value])
        elif option in flags.PATH_OPTIONS:
            for folder in call.own_folders([value]):
                words += [option, relative(folder)] if folder in folders else []
        else:
            words.append(option + value if option in ("", "-D", "-U") else f"{option}={value}")
    return words
