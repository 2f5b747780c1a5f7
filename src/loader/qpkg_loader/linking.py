"""Says what counts of the linker's flags."""

from __future__ import annotations

import hashlib
import os
import re

from . import flags, headers

# Paths to search at run time, debug information, parts of the C runtime, and what torch links.
_NEUTRAL = (
    r"-Wl,--?rpath(-link)?[,=][^,]*|-Wl,--(no-)?as-needed|-Wl,-(s|O\d)|-[sv]|-g\d?|-O[0-3s]?"
    r"|-shared|-fPIC|-pthread|-fopenmp|(?i:[-/](debug(:\w+)?|nologo|dll))"
)
_NEUTRAL_LIBRARIES = r"m|pthread|dl|rt|gomp|stdc\+\+|c10|torch(_cpu|_python)?"
_FOLDER = r"(?:-L|(?i:[-/]libpath:))(.*)"
_LIBRARY = r"-l:?(.+)|([^/\\]+)\.(?i:lib)"


def counted(words: list[str], bases: list[str]) -> list[str]:
    """A library or an object of the project's own counts by its contents."""
    words = _joined(words)
    given = [found[1] for word in words if (found := re.fullmatch(_FOLDER, word))]
    given += filter(None, os.environ.get("LIBRARY_PATH", "").split(os.pathsep))
    folders = [os.path.abspath(os.path.join(base, one)) for one in given for base in bases]
    folders = list(filter(is_own, dict.fromkeys(folders)))
    parts = []
    for word in words:
        if re.fullmatch(_FOLDER, word) or re.fullmatch(_NEUTRAL, word):
            continue
        flags.refuse_expansion(word, True)
        if word[:1] == "@" or ",@" in word:
            raise ValueError(f"`{word}` has the linker read its flags from a file")
        if not (library := re.fullmatch(_LIBRARY, word)):
            pieces = re.split("[,=@]", word) if word[:1] == "-" else [word]
            parts.append(",".join(_identity(one, bases) for one in pieces))
        elif not re.fullmatch(_NEUTRAL_LIBRARIES, name := library[1] or library[2]):
            for folder in given:
                flags.refuse_expansion(folder, True)
            files = (name, f"lib{name}.so", f"lib{name}.dylib", f"lib{name}.a", f"{name}.lib")
            paths = [os.path.join(folder, file) for folder in folders for file in files]
            parts += [f"-l{name}", *map(_digest, filter(os.path.isfile, paths))]
    return parts


def _joined(words: list[str]) -> list[str]:
    """With an option and its value as one word, and no `-L` or `-l` inside a `-Wl,`."""
    line = "".join(f"\0{word}" for word in words).replace("\0-Xlinker\0", "\0-Wl,")
    line = re.sub("(\0-Wl,--?rpath(-link)?)\0-Wl,", r"\1,", line)
    words = []
    for word in line.split("\0")[1:]:
        words += word.split(",")[1:] if re.match("-Wl(,[^,]*)*,-[Ll]", word) else [word]
    return re.sub("(\0-[Ll])\0", r"\1", "\0".join(["", *words])).split("\0")[1:]


def is_own(folder: str) -> bool:
    """A toolchain's libraries lie in a `lib` beside its headers, or one folder further down."""
    return not any(
        re.fullmatch("lib(32|64)?", os.path.basename(one))
        and headers.is_toolchain(os.path.join(os.path.dirname(one), "include"))
        for one in (folder, os.path.dirname(folder))
    )


def _identity(word: str, bases: list[str]) -> str:
    path = next(filter(os.path.isfile, (os.path.join(base, word) for base in bases)), None)
    if not path:
        return word
    return _digest(path) if is_own(os.path.dirname(path)) else os.path.basename(path)


def _digest(path: str) -> str:
    return hashlib.sha256(headers.read(path)).hexdigest()
