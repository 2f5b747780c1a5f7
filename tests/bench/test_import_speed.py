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
seconds = time.perf_counter() - start
rounded = qtorch.quant.float_quantize(torch.tensor([1.3]), 4, 2, "nearest").item()
module = qtorch.quant.quant_function.quant_cpu
print(seconds, "qtorch_kernels" in sys.modules, module.__name__, rounded)
"""


def import_time(user, is_prebuilt):
    def run():
        seconds, was_prebuilt, module, rounded = user.evaluate(IMPORT).split()
        assert was_prebuilt == str(is_prebuilt)
        assert module == ("qtorch_kernels.qtorch03_cpu" if is_prebuilt else "quant_cpu")
        assert rounded == "1.25"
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
    has_loader = "import sys; print('qpkg_loader' in sys.modules)"
    assert ours.evaluate(has_loader) == "True" and plain.evaluate(has_loader) == "False"
    rivals = {
        "without the loader": wall_time(plain, plain.python, "-c", "pass", says=r"\A\Z"),
        "with the loader": wall_time(ours, ours.python, "-c", "pass", says=r"\A\Z"),
    }
    compare("python -c pass", rivals, rounds=400)
