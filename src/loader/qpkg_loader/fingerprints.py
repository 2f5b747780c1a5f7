"""The fingerprint of a JIT build: equal on every machine for equal code.

docs/loader.md states the format.
"""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterable

from . import flags
from .call import Call, Unit
from .headers import File


def of(call: Call, for_msvc: bool = False) -> str:
    digests: dict[File, bytes] = {}
    units = sorted(_of_unit(unit, for_msvc, digests) for unit in call.units)
    settings = call.settings + ["msvc"] * for_msvc
    return "v2:" + _digest(units, _encoded(_linked(call)), _encoded(settings)).hex()


def recorded(call: Call) -> list[str]:
    """With a second one, which serves only on Windows, where MSVC gets other flags than these."""
    differs = any(_flags(unit, True) != _flags(unit, False) for unit in call.units)
    return [of(call), of(call, True)] if differs else [of(call)]


def candidates(call: Call) -> list[str]:
    return [of(call), of(call, True)] if os.name == "nt" else [of(call)]


def _flags(unit: Unit, for_msvc: bool) -> list[str]:
    return flags.counted(flags.for_msvc(unit.flags) if for_msvc else unit.flags)


def _of_unit(unit: Unit, for_msvc: bool, digests: dict[File, bytes]) -> bytes:
    files = unit.headers.files.values()
    for file in files:
        digests[file] = digests.get(file) or hashlib.sha256(file.text).digest()
    return _digest(
        _encoded([unit.language, *_flags(unit, for_msvc), *unit.foreign.values()]),
        [digests[file] for file in files],
        _encoded(f"{includer} {match} {name}" for includer, name, match in unit.headers.links),
    )


def _linked(call: Call) -> list[str]:
    if not call.link_flags:
        return []
    from .linking import counted

    return counted(call.link_flags, call.bases)


def v1_of(call: Call) -> str | None:
    """The first format, for a call that has nothing that it left out: None for any other.

    It covered the sources in order, and the headers in quotes, depth first.
    """
    has_flags = any(flags.counted(unit.flags) for unit in call.units)
    if call.is_inline or has_flags or _linked(call) or call.settings:
        return None
    files = {path: file for unit in call.units for path, file in unit.headers.files.items()}
    sources = [unit.path for unit in call.units]
    reached = list(sources)

    def follow(path: str) -> None:
        for name in re.findall(rb'(?m)^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)"', files[path].text):
            folders = [os.path.dirname(path), *call.include]
            places = (os.path.join(one, name.decode(errors="replace")) for one in folders)
            header = next(filter(files.__contains__, map(os.path.normpath, places)), None)
            if header and header not in reached:
                reached.append(header)
                follow(header)

    for source in sources:
        follow(source)
    if set(reached) != set(files):
        return None
    texts = [files[path].text for path in reached]
    return "v1:" + _digest(texts[: len(sources)], texts[len(sources) :], [], []).hex()


def _encoded(texts: Iterable[str]) -> list[bytes]:
    return [text.encode() for text in texts]


def _digest(*groups: list[bytes]) -> bytes:
    digest = hashlib.sha256()
    for group in groups:
        digest.update(len(group).to_bytes(8, "little"))
        for part in group:
            digest.update(len(part).to_bytes(8, "little"))
            digest.update(part)
    return digest.digest()
