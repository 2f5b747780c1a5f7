"""What the loader costs, beside qtorch's own JIT build."""

import os

import pytest

from tests.support.paths import CACHE, QPKG_RELEASE
from tests.support.timing import compare, wall_time
from tests.support.users import User

pytestmark = [pytest.mark.long, pytest.mark.torch]

IMPORT = """
import sys, time, torch
start = time.perf_counter()
import qtorch.quant
print(time.perf_counter() - start, "qtorch_kernels" in sys.modules)
"""


def import_time(user, is_prebuilt):
    def run():
        seconds, was_prebuilt = user.evaluate(IMPORT).split()
        assert was_prebuilt == str(is_prebuilt)
        return float(seconds)

    return run


def make_user(folder):
    return User(folder, QPKG_RELEASE).make_venv().use_torch("newest", "qtorch-0.3.0")


def test_importing_qtorch(tmp_path):
    ours, theirs = make_user(tmp_path / "ours"), make_user(tmp_path / "theirs")
    ours.qpkg("install", "qtorch-kernels")
    theirs.variables["PATH"] = f"{CACHE}/envs/newest/bin:{os.environ['PATH']}"
    print(f"\nThe JIT build's first import takes {import_time(theirs, False)():.1f} s")
    rivals = {
        "JIT build, warm": import_time(theirs, False),
        "qtorch-kernels": import_time(ours, True),
    }
    compare("import qtorch.quant, after import torch", rivals, rounds=11)


def test_starting_python(tmp_path):
    ours, plain = make_user(tmp_path / "ours"), make_user(tmp_path / "plain")
    ours.qpkg("install", "qtorch-kernels")
    assert ours.evaluate("import sys; print('qpkg_loader' in sys.modules)") == "True"
    rivals = {
        "without the loader": wall_time(plain, plain.python, "-c", "pass"),
        "with the loader": wall_time(ours, ours.python, "-c", "pass"),
    }
    compare("python -c pass", rivals, rounds=400)
