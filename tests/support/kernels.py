"""Our kernels as a user gets them: installed from the built-in registry."""

import atexit
import functools
import importlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.paths import QPKG_RELEASE
from tests.support.users import User

PACKAGES = ("qkernels", "qtorch-kernels")


def join_packages(folder, qkernels, qtorch_kernels):
    """Links the two installed packages into one, which has the manifest of qkernels."""
    (folder / "python").mkdir(parents=True)
    (folder / "manifest.json").symlink_to(qkernels / "manifest.json")
    (folder / "python/qkernels").symlink_to(qkernels / "python/qkernels")
    (folder / "python/qtorch_kernels").symlink_to(qtorch_kernels / "python/qtorch_kernels")
    return folder


@functools.lru_cache(maxsize=None)
def kernels_folder():
    """Holds `qkernels` and `qtorch_kernels`. QPKG_KERNELS_PATH may name another such folder."""
    if folder := os.environ.get("QPKG_KERNELS_PATH"):
        return Path(folder)
    scratch = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, scratch)
    user = User(scratch, QPKG_RELEASE)
    user.qpkg("install", "qtorch-kernels", "--prefix", "kernels")
    paths = [Path(user.json("path", name, "--prefix", "kernels")["path"]) for name in PACKAGES]
    return join_packages(scratch / "joined", *paths) / "python"


def import_ours(module):
    folder = str(kernels_folder())
    if folder not in sys.path:
        sys.path.insert(0, folder)
    return importlib.import_module(module)


def run_python(python, *arguments, path=()):
    """The output of a Python that can import our kernels, and which must succeed."""
    folders = os.pathsep.join(map(str, [kernels_folder(), *path]))
    environment = {**os.environ, "PYTHONPATH": folders}
    command = [python, "-B", "-X", "faulthandler", *arguments]
    child = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
    assert child.returncode == 0, child.stdout + child.stderr
    return child.stdout
