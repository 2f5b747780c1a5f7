"""A small library that depends on qkernels, for the tests of its plain wheels."""

from qpkg_dist.tree import File, as_zip
from qpkg_dist.wheel import record

from tests.support.files import write

ROUNDER = b"""
import ctypes
from qkernels.library import DIALECT_IEEE, qk

def to_fp8(value):
    array = (ctypes.c_float * 1)(value)
    qk.qk_float_nearest(array, array, 1, 5, 2, DIALECT_IEEE, None)
    return array[0]
"""
USE_IT = "import rounder; print(rounder.to_fp8(1.3))"


def write_library(folder):
    """The wheel of `rounder`, which needs neither torch nor numpy."""
    info = "rounder-1.dist-info"
    metadata = b"Metadata-Version: 2.1\nName: rounder\nVersion: 1\nRequires-Dist: qkernels>=1.1\n"
    description = b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    tree = {
        "rounder.py": File(ROUNDER),
        f"{info}/METADATA": File(metadata),
        f"{info}/WHEEL": File(description),
    }
    tree[f"{info}/RECORD"] = record(tree, f"{info}/RECORD")
    return write(folder / "rounder-1-py3-none-any.whl", as_zip(tree))
