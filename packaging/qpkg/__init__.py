"""Finds and runs the qpkg program that was installed with this package."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

__all__ = ["find_program", "main", "run"]

# The longest way from here up to an installation's prefix is lib/python3.X/site-packages/qpkg.
_LEVELS_TO_PREFIX = 4


def find_program() -> Path:
    """The program: in this package on Windows, and elsewhere among the installation's scripts."""
    package = Path(os.path.abspath(__file__)).parent
    name = "qpkg.exe" if sys.platform == "win32" else "qpkg"
    for prefix in [package, *package.parents][: _LEVELS_TO_PREFIX + 1]:
        if (prefix / "bin" / name).is_file():
            return prefix / "bin" / name
    raise FileNotFoundError(f"the qpkg program that belongs to {package} is missing")


def run(arguments: list[str]) -> NoReturn:
    """Ends this process as the program ends."""
    try:
        command = [str(find_program()), *arguments]
        if sys.platform != "win32":
            # Python ignores this signal, and the program would inherit that.
            signal.signal(signal.SIGPIPE, signal.SIG_DFL)
            os.execv(command[0], command)
        # Windows has no exec. Ctrl-C reaches the program too, which decides what comes of it.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call(command))
    except OSError as error:
        sys.exit(f"error: {error}\nhint: run `pip install --force-reinstall` on qpkg's wheel")


def main() -> NoReturn:
    """The `qpkg` command on Windows. Its Python may be only a tool's, so it is not passed on."""
    run(sys.argv[1:])
