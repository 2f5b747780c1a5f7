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


def test_starting_python(tmp_path, publisher):
    """The loader of 0.1 put nothing on the path, and read no view until the first import."""
    users = {name: User(tmp_path / name, QPKG_RELEASE).make_venv() for name in "abcd"}
    plain, hooked, one, ten = users.values()
    names = [f"package{number}" for number in range(10)]
    publisher.publish(*map(publisher.build, names))
    hooked.take_format1_environment()
    one.trust(publisher).qpkg("install", names[0])
    ten.trust(publisher).qpkg("install", *names)
    has_loader = "import sys; print('qpkg_loader' in sys.modules)"
    assert [user.evaluate(has_loader) for user in users.values()] == ["False", *["True"] * 3]
    assert ten.evaluate(f"import {', '.join(names)}") == ""
    titles = {"an import hook alone": hooked, "no loader": plain, "one package": one, "ten": ten}
    for script in ("pass", "import keyword"):
        rivals = {
            title: wall_time(user, user.python, "-c", script, says=r"\A\Z")
            for title, user in titles.items()
        }
        compare(f"python -c {script!r}", rivals, rounds=800)
