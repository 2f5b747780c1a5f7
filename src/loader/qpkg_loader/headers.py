"""Finds the project's headers that a source reads, with no preprocessor.

The builder's headers.c copies by the same rules, which docs/loader.md states.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

_GAP = rb"(?:[ \t]|\\\n|/\*.*?\*/)*"
# With a first character to look for, each is many times faster than one pattern for both.
_DIRECTIVE = re.compile(rb"#%s(?:include(?:_next)?|import|embed)\b%s([^\n]*)" % (_GAP, _GAP))
_QUESTION = rb"__has_(?:include(?:_next)?|embed)%s\(%s([^\n)]*)" % (_GAP, _GAP)
_DEFINITION = rb"#%sdefine%s%%s\b%s([^\n]*)" % (_GAP, _GAP, _GAP)
_CODE = r"(?i).*\.(h|hh|hpp|hxx|h\+\+|cuh|inc|inl|ipp|tpp|tcc|def|c|cc|cpp|cu%s)"
_SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cu")
# What the toolchain's headers include, and so would find first in a folder of the project's.
_TOOLCHAIN_FOLDERS = "ATen c10 caffe2 torch pybind11 fmt cub thrust cuda/std nv bits sys"
_TOOLCHAIN_FILES = (
    r"(assert|complex|ctype|errno|fenv|float|inttypes|limits|locale|math|setjmp|signal|std[a-z]+"
    r"|strings?|time|[uw]char|wctype|alloca|dlfcn|endian|fcntl|features|malloc|omp|pthread|sched"
    r"|unistd|[a-z0-9]*intrin|arm_neon|Python|cuda|cuda_(runtime|runtime_api|fp16|bf16|fp8)"
    r"|cublas(_v2|Lt)?|cusparse|cusolverDn|cudnn)\.h"
    r"|c(assert|ctype|errno|fenv|float|inttypes|limits|locale|math|signal|std[a-z]+|string|time)"
    r"|algorithm|any|array|atomic|bit|bitset|chrono|complex|condition_variable|deque|exception"
    r"|filesystem|forward_list|functional|future|initializer_list|iomanip|ios|iosfwd|iterator"
    r"|(f|i|io|o|s)stream|limits|list|locale|memory|(shared_)?mutex|new|numeric|optional|queue"
    r"|random|span|stack|stdexcept|string(_view)?|thread|tuple|type(_traits|index|info)"
    r"|(unordered_)?(map|set)|utility|variant|vector"
)
# A folder with all the files of one row is a toolchain's, as is all below it.
_TOOLKITS = (
    ("torch/extension.h",),
    ("cuda_runtime.h", "driver_types.h"),
    ("cublas_v2.h", "cublas_api.h"),
    ("cudnn.h", "cudnn_version.h"),
    ("Python.h", "patchlevel.h"),
)
# The same for a C library or a compiler, but other libraries lie below these.
_STANDARD = (
    ("stdio.h", "signal.h", "locale.h"),
    ("stdint.h", "stdarg.h", "iso646.h"),
    ("cmath", "cstdio", "iostream"),
)


def read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def normalise(text: bytes) -> bytes:
    return text[3 * text.startswith(b"\xef\xbb\xbf") :].replace(b"\r\n", b"\n")


def _holds_a_row(folder: str, table: tuple[tuple[str, ...], ...]) -> bool:
    return any(all(os.path.isfile(os.path.join(folder, name)) for name in row) for row in table)


def _is_in_toolkit(folder: str) -> bool:
    parent = os.path.dirname(folder)
    return _holds_a_row(folder, _TOOLKITS) or (parent != folder and _is_in_toolkit(parent))


def is_toolchain(folder: str) -> bool:
    return _holds_a_row(folder, _STANDARD) or _is_in_toolkit(folder)


class File:
    def __init__(self, contents: bytes) -> None:
        self.contents = contents
        self.text = text = normalise(contents)
        if b".incbin" in text:
            raise ValueError("`.incbin` has the assembler read a file")
        # What follows each `#include` or its like: `"a.h"`, `<a.h>` or a macro.
        self.operands = []
        for found in _DIRECTIVE.finditer(text):
            before = text[text.rfind(b"\n", 0, found.start()) + 1 : found.start()].strip()
            if not before or before.endswith(b"*/"):
                self.operands.append(found[1])
        if b"__has_" in text:
            self.operands += re.findall(_QUESTION, text)


class Headers:
    """What one source reads. `files` are by path, in the order found, and start with the source."""

    def __init__(
        self, cache: dict[str, File], quoted: list[str], bracketed: list[str], defines: list[bytes]
    ) -> None:
        self._cache, self._quoted, self._bracketed = cache, quoted, bracketed
        self._defines = defines
        self._numbers: dict[str, int] = {}
        self._queue: list[tuple[int, File, list[str]]] = []
        self._macros: list[tuple[int, bytes, list[str]]] = []
        self.files: dict[str, File] = {}
        # The number of the file that includes, the name that it gives, and the number of a match.
        self.links: dict[tuple[int, str, int], None] = {}
        self.used_folders: set[str] = set()
        # The files that no plain `#include` of the project's leads to.
        self.unreached: list[str] = []
        # A file that `..` reaches from a linked folder, and so not where its path seems to lead.
        self.behind_link: str | None = None

    def force(self, name: str, bases: list[str]) -> list[str]:
        """As `-include` does. Its path does not count."""
        return self._find(0, name, bases + self._quoted, [], "")

    def follow(self, named_folders: list[str]) -> None:
        self._drain()
        plain = len(self.files)
        for folder in named_folders:
            for name in _toolchain_names_in(folder):
                self._find(0, name, [folder], [], name)
        self._drain()
        known = -1
        while self._macros and known != len(self.files):
            known = len(self.files)
            for includer, operand, beside in list(self._macros):
                self._expand(includer, operand, beside, set())
            self._drain()
        self.unreached = list(self.files)[plain:]

    def add(self, path: str, file: File, beside: list[str]) -> None:
        self._numbers[path] = len(self.files)
        self.files[path] = file
        self._queue.append((self._numbers[path], file, list(dict.fromkeys(beside))))

    def _drain(self) -> None:
        for number, file, beside in self._queue:
            for operand in file.operands:
                if not self._include(number, operand, beside):
                    self._macros.append((number, operand, beside))
        self._queue.clear()

    def _include(self, includer: int, operand: bytes, beside: list[str]) -> bool:
        """False unless the operand is a name in quotes or brackets."""
        end = {b'"': b'"', b"<": b">"}.get(operand[:1])
        if end:
            name = operand[1:].partition(end)[0].decode(errors="replace").replace("\\", "/")
            folders = beside + self._quoted if end == b'"' else self._bracketed
            self._find(includer, name, folders, beside, name)
        return bool(end)

    def _find(
        self, includer: int, name: str, folders: list[str], beside: list[str], label: str
    ) -> list[str]:
        """Every match counts, since `#include_next` and MSVC can reach a later one."""
        matches = []
        if os.path.isabs(name):
            folders = [] if is_toolchain(os.path.dirname(name)) else [""]
        for folder in folders:
            place = os.path.join(folder, name)
            if not os.path.isfile(place):
                continue
            path = os.path.normpath(place)
            if ".." in place and os.path.realpath(place) != os.path.realpath(path):
                path = self.behind_link = os.path.realpath(place)
            if path not in self.files:
                if path not in self._cache:
                    self._cache[path] = File(read(place))
                self.add(path, self._cache[path], [os.path.dirname(place), *beside])
            self.links[includer, label, self._numbers[path]] = None
            self.used_folders.add(folder)
            matches.append(path)
        return matches

    def _expand(self, includer: int, operand: bytes, beside: list[str], seen: set[bytes]) -> None:
        """A macro stands for each of its definitions. One that computes a name can give any."""
        macro = _without_comment(operand)
        if macro in seen or not macro:
            return
        seen.add(macro)
        if re.fullmatch(rb"\w+", macro):
            for value in self._definitions(macro):
                self._expand(includer, value, beside, seen)
            return
        self._include(includer, operand, beside)
        if macro[:1] == b'"':
            return
        pieces = self._pieces(macro)
        # In a macro's value, the words between brackets are expanded too.
        if re.match(rb"\w+\s*\(", macro) or (macro[:1] == b"<" and len(pieces) > 1):
            self._find_computed(b" ".join(pieces).decode(errors="replace"), beside)

    def _definitions(self, macro: bytes) -> list[bytes]:
        texts = [*self._defines, *(file.text for file in self.files.values() if macro in file.text)]
        return re.findall(_DEFINITION % macro, b"\n".join(texts))

    def _pieces(self, operand: bytes) -> list[bytes]:
        """The operand, and the value of each macro that it leads to."""
        pieces = [operand]
        asked: set[bytes] = set()
        for piece in pieces:
            for word in set(re.findall(rb"\w+", piece)) - asked:
                asked.add(word)
                pieces += map(_without_comment, self._definitions(word))
        return pieces

    def _find_computed(self, pieces: str, beside: list[str]) -> None:
        if re.search(r"""(?<!\.)\.\.(?!\.)|[\s(,"<]([A-Za-z]:)?[/\\]\w""", pieces):
            raise ValueError("a macro may name a header outside the folders that are searched")
        suffixes = "".join(f"|{one}" for one in re.findall(r"\.(\w+)", pieces))
        for folder in dict.fromkeys(beside + self._quoted):
            for name in code_below(folder, suffixes):
                self._find(0, name, [folder], beside, name)


def _without_comment(text: bytes) -> bytes:
    return re.split(rb"//|/\*", text)[0].strip()


def _toolchain_names_in(folder: str) -> Iterator[str]:
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    yield from (name for name in names if re.fullmatch(_TOOLCHAIN_FILES, name))
    for below in _TOOLCHAIN_FOLDERS.split():
        if below.partition("/")[0] in names:
            found = code_below(os.path.join(folder, below))
            yield from (f"{below}/{one}" for one in found if not one.endswith(_SOURCE_SUFFIXES))


def code_below(folder: str, more_suffixes: str = "") -> Iterator[str]:
    for top, folders, names in os.walk(folder):
        is_other = top != folder and (
            "pyvenv.cfg" in names or "recipe.json" in names or _holds_a_row(top, _TOOLKITS)
        )
        folders[:] = [] if is_other else sorted(one for one in folders if one[0] != ".")
        for name in [] if is_other else sorted(names):
            if re.fullmatch(_CODE % more_suffixes, name):
                yield os.path.relpath(os.path.join(top, name), folder).replace(os.sep, "/")
