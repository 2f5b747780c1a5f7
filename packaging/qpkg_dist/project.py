"""What the source tree says of itself."""

from __future__ import annotations

import re
import sys
from pathlib import Path
from typing import Any

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

ROOT = Path(__file__).resolve().parents[2]


def version() -> str:
    found = re.search(r"project\(qpkg VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text("utf-8"))
    if not found:
        raise ValueError("CMakeLists.txt names no version")
    return found[1]


def settings() -> Any:
    return tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


def metadata(licenses: list[str]) -> bytes:
    """The core metadata of a wheel or a source distribution that has those licence files."""
    project = settings()
    fields = [
        ("Metadata-Version", "2.4"),
        ("Name", project["name"]),
        ("Version", version()),
        ("Summary", project["description"]),
        ("Requires-Python", project["requires-python"]),
        *(("Classifier", classifier) for classifier in project["classifiers"]),
        *(("License-File", name) for name in licenses),
    ]
    return "".join(f"{name}: {value}\n" for name, value in fields).encode()
