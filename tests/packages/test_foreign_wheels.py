"""Wheels that other people built, packed as they are, and run with the newest torch and no GPU."""

import base64
import hashlib
import zipfile

import pytest

from tests.probe.compilers import gcc
from tests.support.files import site_of
from tests.support.foreign_wheels import LINUX, fetch_wheel, unpack_releases
from tests.support.paths import CACHE, TORCH_PYTHON

NEWEST = site_of(CACHE / "envs/newest")

MAPPED = """
def mapped(part):
    return sorted({line.split("/")[-1].strip() for line in open("/proc/self/maps") if part in line})
"""

TORCHVISION = """
import torch, torchvision
from torchvision import io, ops
boxes = torch.tensor([[0.0, 0, 10, 10], [1, 1, 11, 11], [20, 20, 30, 30]])
print(torch.ops.torchvision.nms(boxes, torch.tensor([0.5, 0.9, 0.7]), 0.5).tolist())
ramp = torch.arange(16.0).reshape(1, 1, 4, 4)
print(ops.roi_align(ramp, torch.tensor([[0.0, 0, 0, 4, 4]]), 2, aligned=True).flatten().tolist())
image = torch.arange(192, dtype=torch.uint8).reshape(3, 8, 8)
print(torch.equal(io.decode_png(io.encode_png(image)), image))
print(*mapped("_stable.so"))
"""

BITSANDBYTES = """
import torch
from bitsandbytes import functional
from bitsandbytes.backends.cpu import ops

class Watched:
    def __getattr__(self, name, library=ops.lib):
        called.add(name)
        return getattr(library, name)

called, ops.lib = set(), Watched()
torch.manual_seed(1)
values = torch.randn(64, 256)
codes, state = functional.quantize_blockwise(values, blocksize=256)
restored = functional.dequantize_blockwise(codes, state)
assert torch.allclose(restored, state.code[codes.long()] * state.absmax[:, None])
assert (restored - values).abs().max() < 0.05
print(*sorted(called))
print(*mapped("libbitsandbytes"))
"""

TORCHAO = """
import re, torch, torchao
from torchao.quantization import Int8WeightOnlyConfig, quantize_
torch.manual_seed(1)
layer, values = torch.nn.Sequential(torch.nn.Linear(64, 32)), torch.randn(4, 64)
exact = layer(values)
quantize_(layer, Int8WeightOnlyConfig())
assert 0 < (layer(values) - exact).abs().max() < 0.02
print(*mapped("torchao/_C"))
names = [name for name in torch._C._dispatch_get_all_op_names() if name.startswith("torchao::")]
tables = [line for name in names for line in torch._C._dispatch_dump(name).splitlines()]
compiled = [line for line in tables if re.search(r": registered at \\S+\\.(cu|cpp|h):", line)]
print(*sorted({line.split(":")[0] for line in compiled} - {"debug"}))
"""


def write_wheel(path, files):
    info = "demo-1.0.dist-info"
    files[f"{info}/METADATA"] = b"Metadata-Version: 2.1\nName: demo\nVersion: 1.0\n"
    files[f"{info}/WHEEL"] = b"Wheel-Version: 1.0\nTag: py3-none-linux_x86_64\n"
    record = f"{info}/RECORD,,\n"
    with zipfile.ZipFile(path, "w") as archive:
        for name, contents in files.items():
            digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=")
            record += f"{name},sha256={digest.decode()},{len(contents)}\n"
            archive.writestr(name, contents)
        archive.writestr(f"{info}/RECORD", record)
    return path


def pack(maintainer, wheel):
    """Publishes it, and gives what the build said. The wheel stays as it was."""
    before = hashlib.sha256(wheel.read_bytes()).digest()
    said = maintainer.qpkg(
        "build", wheel, "--python", TORCH_PYTHON, "--sign", maintainer.key, "--out", "built"
    ).stderr
    assert hashlib.sha256(wheel.read_bytes()).digest() == before
    maintainer.publish(*maintainer.folder.glob("built/*.qpkg"))
    return said


@pytest.mark.slow
def test_a_small_wheel_with_alternatives_and_a_stray_rpath(maintainer, user, tmp_path):
    vendored = gcc(tmp_path / "w/demo.libs/libanswer-1f.so", "int answer(void) { return 42; }")
    source = "int answer(void); int ask(void) { return answer(); }"
    rpath = "-Wl,-rpath,$ORIGIN/../demo.libs:/builder/lib"
    gcc(tmp_path / "w/demo/libk_cpu.so", source, vendored, rpath)
    for name, runtime in {"cuda12": "libcudart.so.12", "rocm": "libamdhip64.so.7"}.items():
        gcc(tmp_path / f"w/demo/libk_{name}.so", source, gcc(tmp_path / runtime), vendored, rpath)
    files = {
        str(one.relative_to(tmp_path / "w")): one.read_bytes() for one in tmp_path.glob("w/*/*.so")
    }
    wheel = write_wheel(
        tmp_path / "demo-1.0-py3-none-linux_x86_64.whl", {**files, "demo/__init__.py": b""}
    )

    said = pack(maintainer, wheel)
    assert "removed the rpath `/builder/lib` from `python/demo/libk_cpu.so`" in said
    assert "took `python/demo/libk_rocm.so` to load on demand" in said
    user.make_venv().trust(maintainer).qpkg("install", "demo")
    ask = "import ctypes, demo; print(ctypes.CDLL(demo.__path__[0] + '/libk_cpu.so').ask())"
    assert user.evaluate(ask) == "42"
    user.qpkg("doctor")


@pytest.fixture
def installed(maintainer, user, tmp_path):
    def install(release, *others):
        said = pack(maintainer, fetch_wheel(tmp_path, release, LINUX))
        folders = [unpack_releases(tmp_path / "others", others, LINUX)] if others else []
        user.make_venv(TORCH_PYTHON).borrow(NEWEST, *folders).trust(maintainer)
        user.qpkg("install", release)
        user.qpkg("doctor")
        return said

    return install


@pytest.mark.long
def test_torchvision(installed, user):
    assert "removed the rpath `/__w/" in installed("torchvision==0.29.2", "pillow==13.0.0")
    assert user.evaluate(MAPPED + TORCHVISION).splitlines() == [
        "[1, 2]",
        "[2.5, 4.5, 10.5, 12.5]",
        "True",
        "_C_stable.so image_stable.so",
    ]
    user.qpkg("remove", "torchvision")
    user.use_torch("torch2.1")
    assert "needs at least torch 2.14" in user.refused(3, "install", "torchvision")


@pytest.mark.long
def test_bitsandbytes(installed, user):
    assert installed("bitsandbytes==0.51.0").count("among alternatives") == 16
    assert user.evaluate(MAPPED + BITSANDBYTES).splitlines() == [
        "cdequantize_blockwise_cpu_fp32 cquantize_blockwise_cpu_fp32",
        "libbitsandbytes_cpu.so",
    ]


@pytest.mark.long
def test_torchao_whose_compiled_operators_are_all_for_cuda(installed, user):
    assert installed("torchao==0.18.0").count("to load on demand") == 2
    libraries, backends = user.evaluate(MAPPED + TORCHAO).splitlines()
    assert "_C_cutlass_90a.abi3.so" in libraries.split()
    assert backends == "CUDA"
