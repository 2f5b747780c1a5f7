"""A package with a DLL in it, cross-built by a publisher on Linux."""

from pathlib import Path

from tests.support.paths import CACHE

MODULE = """\
import ctypes, os
number = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "number.dll")).number
"""


def release_native(publisher, number):
    """Version `number` of `native`, whose `number()` says which DLL answers."""
    source = f"__declspec(dllexport) int number(void) {{ return {number}; }}\n"
    library = {"name": "number", "into": "python", "sources": ["number.c"]}
    files = {"native.py": MODULE, "number.c": source}
    recipe = publisher.recipe("native", f"{number}.0", files, libraries=[library])
    options = ("--cell", "windows-x86_64-cpu", "--out", recipe.parent, "--sign", publisher.key)
    # zig keeps the C runtime that it has compiled under the real home.
    built = publisher.json("build", recipe, *options, QPKG_CI_CACHE=CACHE, HOME=Path.home())
    publisher.publish(built["path"])
