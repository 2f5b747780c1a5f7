"""embedded.py ROOT: checks the folders of ci/ that the client carries.

They run on users' machines, where the rest of this repository is not.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path

FOLDERS = ("ci/cells", "ci/farm")
# Where a user keeps qpkg's wheels, in their own repository.
USERS_PATHS = {"ci/farm/wheels"}

FROM_ROOT = re.compile(r"\bci/[\w./-]*\w")
# A path with a `%` is a format, for a script that is written elsewhere.
FROM_SCRIPT = re.compile(
    r'(?:\$\(dirname "\$(?:0|\{BASH_SOURCE\[0\]\})"\)|\$here|\$steps)/([\w./-]+)(?![\w./-]*%)'
)
HERE_DOCUMENT = re.compile(r"<<'(\w+)'\n.*?\n\1$", re.DOTALL | re.MULTILINE)
CHANGES_SYSTEM = re.compile(r"\b(sudo|doas|pkexec)\b|(?<!as root: )\bapt(-get)?\b.* install\b")


def code_lines(file: Path) -> Iterator[tuple[int, str]]:
    """Each line with its number, but for comments and the text of files that the script writes."""
    text = HERE_DOCUMENT.sub(lambda match: "\n" * match[0].count("\n"), file.read_text())
    for number, line in enumerate(text.splitlines(), 1):
        if not line.lstrip().startswith("#"):
            yield number, line


def faults_in_line(root: Path, folder: str, file: Path, line: str) -> Iterator[str]:
    paths = {name: root / name for name in FROM_ROOT.findall(line) if name not in USERS_PATHS}
    paths.update({name: file.parent / name for name in FROM_SCRIPT.findall(line)})
    for name, path in paths.items():
        if not path.exists() or root / folder not in (path.resolve(), *path.resolve().parents):
            yield f"`{name}` is not in {folder}/"
    # A workflow is the user's own, and sets up a runner that is thrown away.
    if file.suffix != ".yml" and CHANGES_SYSTEM.search(line):
        yield "asks for root or installs a system package"


def faults_under(root: Path) -> Iterator[str]:
    embedded = re.split(r"[\s()]", (root / "src/CMakeLists.txt").read_text())
    for folder in FOLDERS:
        for file in sorted((root / folder).rglob("*")):
            if file.is_dir() or file.suffix == ".pyc":
                continue
            place = file.relative_to(root)
            if file.relative_to(root / folder).as_posix() not in embedded:
                yield f"{place}: src/CMakeLists.txt does not embed it"
            for number, line in code_lines(file):
                for fault in faults_in_line(root, folder, file, line):
                    yield f"{place}:{number}: {fault}"


if __name__ == "__main__":
    sys.exit("\n".join(faults_under(Path(sys.argv[1]).resolve())) or None)
