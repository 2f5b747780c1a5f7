"""The main job: PyPI's qtorch, unmodified, with no compiler."""

import shutil
import subprocess

import pytest

from tests.support.files import write
from tests.support.paths import PROJECT, QPKG_RELEASE
from tests.support.users import User

pytestmark = pytest.mark.torch

TRAIN = f"""
from qtorch import FixedPoint, FloatingPoint
from qtorch.quant import Quantizer, quantizer
from qtorch.optim import OptimLP
from qtorch_plus import Posit

import runpy, sys, torch, qtorch.quant, qtorch_plus.quant
runpy.run_path({str(PROJECT / "examples/train.py")!r})
posit = qtorch_plus.quant.Quantizer(forward_number=Posit(8, 1), forward_rounding="nearest")
print(posit(torch.tensor([1.09375])).item())
print(qtorch.quant.float_quantize(torch.tensor([1e9]), 4, 3, "nearest").item())
"""


@pytest.mark.parametrize("torch", ["newest", "torch2.1"])
@pytest.mark.parametrize(
    ("release", "largest_e4m3"), [("qtorch-0.2.0", 240), ("qtorch-0.3.0", 480)]
)
def test_a_network_trains_with_no_path_and_a_stale_lock(new_user, torch, release, largest_e4m3):
    new_user.use_torch(torch, release, "qtorch-plus-0.2.0")
    extensions = new_user.folder / "extensions"
    lock = write(extensions / "quant_cpu/lock", "")
    assert "warning" not in new_user.qpkg("install", "qtorch-kernels", "--backend", "cpu").stderr

    *steps, posit, largest = new_user.evaluate(TRAIN, TORCH_EXTENSIONS_DIR=extensions).splitlines()
    losses = [float(line.split()[-1]) for line in steps]
    assert losses[-1] < losses[0] / 4
    assert (float(posit), float(largest)) == (1.125, largest_e4m3)
    assert [path for path in extensions.rglob("*") if path.is_file()] == [lock]

    new_user.qpkg("remove", "qtorch-kernels")
    left = {path.name for path in new_user.site.iterdir()}
    assert left == {"borrowed.pth", "_qpkg", "qpkg-packages.pth"}


def test_a_copy_of_site_packages_alone_imports_qtorch(new_user, tmp_path):
    new_user.use_torch("newest", "qtorch-0.3.0").qpkg("install", "qtorch-kernels")
    final = User(tmp_path / "final").make_venv()
    shutil.copytree(new_user.site, final.site, dirs_exist_ok=True)
    shutil.rmtree(new_user.folder)
    call = "q.float_quantize(torch.tensor(1.3), 5, 2, 'nearest').item()"
    assert final.evaluate(f"import torch, qtorch.quant as q; print({call})") == "1.25"


NOTEBOOK = """
import torch
try:
    import qtorch.quant
except Exception as error:
    print("failed:", type(error).__name__, flush=True)
input()
import qpkg_loader; qpkg_loader.activate()
from qtorch.quant import float_quantize
print(float_quantize(torch.tensor([1.125]), 4, 2, "nearest").item())
"""


def test_a_running_interpreter_gets_the_kernels_after_activate(new_user):
    new_user.use_torch("newest", "qtorch-0.3.0")
    notebook = new_user.start(new_user.python, "-c", NOTEBOOK, stdin=subprocess.PIPE)
    assert notebook.stdout.readline().startswith("failed:")
    new_user.qpkg("install", "qtorch-kernels")
    output, errors = notebook.communicate("\n")
    assert output == "1.25\n", errors


EVERY_FORMAT = """
import hashlib, random, torch
from qtorch_kernels import plus_cpu as plus, qtorch03_cpu as new
values = torch.frombuffer(bytearray(random.Random(1).randbytes(4 * 4099)), dtype=torch.float32)
small = torch.arange(-2000, 2000).reshape(40, 100) / 512
torch.manual_seed(1)
for result in [
    plus.float_quantize_nearest(values, 3, 4), new.float_quantize_nearest(values, 3, 4),
    new.float_quantize_stochastic(values, 2, 5),
    new.fixed_point_quantize_nearest(values, 8, 4, True, False),
    new.block_quantize_nearest(small, 5, 0), new.block_quantize_stochastic(small, 5, -1),
    plus.posit_quantize_nearest(values, 8, 1, 1.0), plus.posit_tanh(small, 8, 0, 1.0),
    plus.new_format_quantize(small, 1.0),
]:
    print(hashlib.sha256(result.numpy().tobytes()).hexdigest())
"""


def test_a_processor_without_avx_installs_and_gives_the_same_bits(new_user):
    nehalem = (shutil.which("qemu-x86_64"), "-cpu", "Nehalem")
    new_user.use_torch("torch2.1").program = [*nehalem, QPKG_RELEASE]
    features = new_user.json("host")["cpu"]
    assert "sse4.2" in features and "avx" not in features
    new_user.qpkg("install", "qtorch-kernels")
    native = new_user.evaluate(EVERY_FORMAT).split()
    assert len(set(native)) == 9
    assert new_user.run(*nehalem, new_user.python, "-c", EVERY_FORMAT).stdout.split() == native
