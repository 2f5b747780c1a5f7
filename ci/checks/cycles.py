"""cycles.py ROOT BUILD: checks that no C files of src/ use each other, directly or round a cycle.

It reads the symbols of the objects in BUILD, so a table of function pointers counts as a use.
"""

import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import graphlib


def symbols_of(sources: dict[str, Path], option: str) -> list[tuple[Path, str]]:
    listing = subprocess.check_output(["nm", "-gPA", option, *sources], text=True)
    rows = [line.rsplit(": ", 1) for line in listing.splitlines()]
    return [(sources[compiled], symbol.split()[0]) for compiled, symbol in rows]


def cycle_in(root: Path, build: Path) -> str | None:
    # By way of the sources, since a build folder keeps the objects of files that were removed.
    sources = {
        str(compiled): source.relative_to(root)
        for source in sorted(root.glob("src/**/*.c"))
        for compiled in build.glob(f"src/CMakeFiles/*.dir/{source.relative_to(root / 'src')}.o")
    }
    if not sources:
        return f"{build} has no objects of {root / 'src'}"
    owners = {name: source for source, name in symbols_of(sources, "--defined-only")}
    uses = {source: {} for source in sources.values()}
    for source, name in symbols_of(sources, "--undefined-only"):
        if name in owners:
            uses[source][owners[name]] = name
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        steps = [f"{a} uses `{uses[a][b]}` of {b}" for b, a in pairwise(error.args[1])]
        return "\n".join([*steps, "Join these files, or turn the calls one way."])
    return None


if __name__ == "__main__":
    sys.exit(cycle_in(Path(sys.argv[1]), Path(sys.argv[2])))
