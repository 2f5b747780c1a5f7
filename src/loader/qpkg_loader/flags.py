"""Reads compilers' flags into gcc's spelling, and says which count. See docs/loader.md."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator

TYPE_CHECKING = False
if TYPE_CHECKING:
    # Options with their values. A flag that takes none is the value of the option "".
    Flags = list[tuple[str, str]]

# Each option that takes a value, with its other spellings. These may have it joined on.
_JOINED = {
    "-D": "/D --define-macro",
    "-U": "/U --undefine-macro",
    "-I": "/I --include-path --include-directory",
    "-iquote": "",
    "-isystem": "--system-include /external:I",
    "-idirafter": "",
    "-include": "--pre-include --include /FI -FI",
    "-imacros": "",
    "@": "--options-file",
    "-Wp,": "",
    "-L": "",
}
_OF_NVCC = {
    "@": "-optf",
    "-Xcompiler": "--compiler-options",
    "-Xptxas": "--ptxas-options",
    "-Xcudafe": "",
    "-Xfatbin": "",
    "-gencode": "--generate-code",
    "-arch": "--gpu-architecture",
    "-code": "--gpu-code",
    "-ccbin": "--compiler-bindir",
    "-diag-suppress": "--diag-suppress",
    "-diag-warn": "--diag-warn",
    "-Werror": "--Werror",
    "--optimize": "",
    "-t": "--threads",
}
_SEARCHING = ("-iquote", "-I", "-isystem", "-idirafter")
_FORCING = ("-imacros", "-include")
PATH_OPTIONS = _SEARCHING + _FORCING
# What is known to change no result: paths, GPU targets, warnings, debug information, the `-O`
# level, and what only says how to run the compiler.
_NEUTRAL_OPTIONS = (
    r"-I|-iquote|-isystem|-idirafter|-(gen)?code|-arch|-ccbin|-diag-.*|-Werror|-t|--optimize"
)
_NEUTRAL_FLAGS = (
    r"-?-W(?!a,).*|-w|-pedantic.*|-f(no-)?diagnostics-.*|-fmax-errors=\d+|-v|--verbose"
    r"|--(diag_\w+=.*|display_error_number|disable-warnings|resource-usage)|--?warn-.*"
    r"|[-/](W[0-4X]-?|Wall|w[deo1-4]\d+|nologo|external:W\d|diagnostics:.*)"
    r"|-g(\d|gdb\d?|dwarf.*)?|-lineinfo|--generate-line-info|[-/]Z[7iI]"
    r"|-O[0-3sgz]?|[-/]O([12dxtsiy]|b\d)+-?|/fp:precise|-mtune=.*"
    r"|-fPIC|-fpic|-pipe|-pthread|-m64|--?compress-all|--?use-local-env|--?expt-relaxed-constexpr"
    r"|--?allow-unsupported-compiler|-t\d+"
    r"|[-/](MP\d*|FS|G[Ly]|MD|EHsc|bigobj|utf-8|permissive-|Zc:(__cplusplus|preprocessor))"
)
_FROM_MSVC = {
    "/fp:fast": "-ffast-math",
    "/fp:strict": "-frounding-math",
    "/openmp": "-fopenmp",
    "/J": "-funsigned-char",
    "/GR-": "-fno-rtti",
    "/arch:AVX": "-mavx",
    "/arch:AVX2": "-mavx2",
    "/arch:AVX512": "-mavx512f",
}
# Where the builder's flags_msvc.c gives MSVC one flag, or none, for several of gcc's.
_TO_MSVC = {
    r"-Ofast|-ffast-math": "/fp:fast",
    r"-fno-fast-math|-ffp-contract=off": "/fp:precise",
    r"-frounding-math": "/fp:strict",
    r"-std=.*\+\+1[14]": "/std:c++14",
    r"-std=.*\+\+1[7z]": "/std:c++17",
    r"-std=.*\+\+2[0a]": "/std:c++20",
    r"-std=.*\+\+2[3b]": "/std:c++latest",
    r"-m(sse3|ssse3|sse4.*|popcnt|arch=x86-64-v2|avx)": "/arch:AVX",
    r"-m(avx2|fma|f16c|bmi2?|lzcnt|arch=(x86-64-v3|haswell))": "/arch:AVX2",
    r"-m(avx512(f|cd|dq|bw|vl)|arch=(x86-64-v4|skylake-avx512))": "/arch:AVX512",
    r"-f(exceptions|signed-char|no-strict-aliasing|tree-vectorize|(no-)?omit-frame-pointer)"
    r"|-f(visibility|unroll-|lto|inline-).*|-msse2?|-march=x86-64": "/nologo",
}


def split(texts: Iterable[str]) -> list[str]:
    """The words that a compiler gets from torch: through a shell, but on Windows one by one."""
    if os.name == "nt":
        return [re.sub(r'\\?"', lambda mark: mark[0][1:], text.strip()) for text in texts]
    return _shell_words(" ".join(texts))


def split_variable(name: str) -> list[str]:
    """Quotes keep a path with spaces together, and a backslash is itself."""
    text = os.environ.get(name)
    return [word.replace('"', "") for word in re.findall(r'(?:"[^"]*"|\S)+', text)] if text else []


def _shell_words(text: str) -> list[str]:
    if not text:
        return []
    import shlex

    return shlex.split(text)


def refuse_expansion(word: str, is_path: bool) -> None:
    if "$" in word or "`" in word or (is_path and (word[:1] == "~" or "*" in word)):
        raise ValueError(f"a shell would expand `{word}`")


def parse(words: Iterable[str], for_nvcc: bool = False) -> Flags:
    flags: Flags = []
    rest = (word for word in words if word != "-Xpreprocessor")
    for word in rest:
        option, value = _take(word, rest, for_nvcc)
        # torch's commands only compile, so the linker's flags do nothing in them.
        if option == "-L" or (not option and re.match(r"-l(?!ineinfo$)|-Wl,", value)):
            continue
        refuse_expansion(value, option in PATH_OPTIONS)
        if option == "@":
            with open(value, encoding="utf-8-sig") as file:
                flags += parse(_shell_words(file.read()), for_nvcc)
        elif option == "-Wp,":
            flags += parse(value.split(","))
        elif option == "-Xcompiler":
            passed = parse(value.replace(",", " ").split())
            flags += [(inner or option, text) for inner, text in passed]
        elif for_nvcc and option in (*PATH_OPTIONS, "-Xptxas"):
            flags += [(option, one) for one in value.split(",")]
        elif option or value:
            flags.append((option, value))
    return flags


def _take(word: str, rest: Iterator[str], for_nvcc: bool) -> tuple[str, str]:
    for table in (_JOINED, _OF_NVCC) if for_nvcc else (_JOINED,):
        for option, others in table.items():
            for spelling in (option, *others.split()):
                if word == spelling:
                    return option, next(rest, "")
                if word.startswith(spelling + "="):
                    return option, word[len(spelling) + 1 :]
                if table is _JOINED and spelling[:2] != "--" and word.startswith(spelling):
                    return option, word[len(spelling) :].strip()
    # MSVC takes a dash for its slash.
    word = re.sub(r"^-(?=openmp$|J$|GR-$|(fp|arch|std):)", "/", word)
    return "", "--use_fast_math" if word == "-use_fast_math" else word


def _paths(flags: Flags, options: Iterable[str]) -> list[str]:
    return [value for wanted in options for option, value in flags if option == wanted]


def searched(flags: Flags, in_quotes: bool) -> list[str]:
    """The folders that are searched for a header, in the compiler's order."""
    return _paths(flags, _SEARCHING if in_quotes else _SEARCHING[1:])


def forced(flags: Flags) -> list[str]:
    return _paths(flags, _FORCING)


def for_gcc(flags: Flags) -> Flags:
    """With MSVC's flags as gcc spells them, and without those that a later one overrides."""
    kept = []
    for place, (option, value) in enumerate(flags):
        if option not in ("", "-Xcompiler"):
            kept.append((option, value))
            continue
        family = next((one for one in ("-O", "/fp:", "/arch:") if value.startswith(one)), None)
        later = (text for other, text in flags[place + 1 :] if other == option)
        if family and any(text.startswith(family) for text in later):
            continue
        kept.append((option, _FROM_MSVC.get(value) or re.sub(r"^/std:(?=c..\d)", "-std=", value)))
    return kept


def for_msvc(flags: Flags) -> Flags:
    """As a build for Windows gets them."""
    kept: Flags = []
    levels: Flags = []
    for option, value in flags:
        if option in ("", "-Xcompiler"):
            value = next((to for row, to in _TO_MSVC.items() if re.fullmatch(row, value)), value)
        (levels if value.startswith("/arch:") else kept).append((option, value))
    # The highest level comes last, and so overrides the others.
    return kept + sorted(levels)


def counted(flags: Flags) -> list[str]:
    """Those that can change a result, in one form for all commands that mean the same."""
    macros, others = {}, []
    for option, value in for_gcc(flags):
        if option in ("-D", "-U"):
            definition = value if "=" in value or option == "-U" else f"{value}=1"
            macros[re.split("[=(]", value)[0]] = option + definition
        elif option in _FORCING:
            others.append((option, ""))
        elif not re.fullmatch(_NEUTRAL_OPTIONS, option) and not re.fullmatch(_NEUTRAL_FLAGS, value):
            others.append((option, value))
    can_undo = any(value.startswith("-mno-") for _, value in others)
    others.sort(key=lambda flag: (flag[0], _family(flag[1], can_undo)))
    return [*sorted(macros.values()), *(" ".join(filter(None, flag)) for flag in others)]


def _family(flag: str, can_undo: bool) -> str:
    """Flags of one family may override each other, so they keep their order."""
    if flag.startswith("-m"):
        return "-m" if can_undo else flag.partition("=")[0]
    return next((word for word in ("-std=", "openmp") if word in flag), "")
