"""Arguments, imports and odd tensors."""

import importlib
import sys
from pathlib import Path

import numpy as np
import packaging
import pytest
import torch

from tests.support.kernels import run_python
from tests.support.paths import CACHE
from tests.support.tensors import assert_same_bits, assert_same_call

HERE = Path(__file__).parent
VALUES = torch.tensor([0.3, -1.7, 99.0])
ODD_NUMBERS = [
    *(3, True, 3.0, None, "3", b"3", [3], 3j, 2**31, -(2**31) - 1, 2**64 + 3, 10**400),
    *(np.int64(3), np.float32(3.7), np.float64(3), np.bool_(True), np.int64(2**32 + 3)),
    *(torch.tensor(3), torch.tensor(3.7)),
]


@pytest.mark.parametrize(
    "call",
    [
        lambda module, number: module.float_quantize_nearest(VALUES, number, 4),
        lambda module, number: module.fixed_point_quantize_nearest(VALUES, 4, 2, number, False),
        lambda module, number: module.posit_quantize_nearest(VALUES, 8, 1, number),
    ],
    ids=["integer", "flag", "scale"],
)
def test_numbers_convert_as_upstream(our_plus, their_plus, call):
    for number in ODD_NUMBERS:
        try:
            expected = call(their_plus, number)
        except TypeError:
            with pytest.raises(TypeError):
                call(our_plus, number)
        else:
            assert_same_bits(call(our_plus, number), expected, number)


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (TypeError, lambda module: module.float_quantize_nearest(VALUES, man=3, exp=4)),
        (TypeError, lambda module: module.float_quantize_nearest(VALUES, 3)),
        (TypeError, lambda module: module.float_quantize_nearest(VALUES.numpy(), 3, 4)),
        (RuntimeError, lambda module: module.float_quantize_nearest(VALUES.double(), 3, 4)),
        (IndexError, lambda module: module.block_quantize_nearest(VALUES, 8, 1)),
        (IndexError, lambda module: module.block_quantize_nearest(VALUES, 8, -2)),
        (IndexError, lambda module: module.block_quantize_nearest(VALUES[0], 8, 0)),
    ],
)
def test_mistakes_raise_as_upstream(ours, theirs, error, call):
    for module in (theirs, ours):
        with pytest.raises(error):
            call(module)


def test_a_call_is_not_taken_for_an_earlier_one(our_plus, their_plus):
    infinite = torch.tensor([torch.inf])
    for scale in (0.0, -0.0, np.float32(0), -np.float32(0)):
        assert_same_call(our_plus, their_plus, "posit_quantize_nearest", infinite, 8, 1, scale)
    width = torch.tensor(0)
    for _ in range(3):
        assert_same_call(our_plus, their_plus, "float_quantize_nearest", VALUES, width.add_(1), 4)


def test_a_result_keeps_the_strides_that_tell_a_memory_format(our_plus, their_plus):
    for strides in ((3, 1, 1, 1), (3, 1, 3, 3)):
        values = torch.rand(6).as_strided((2, 3, 1, 1), strides)
        results = (
            module.fixed_point_quantize_nearest(values, 4, 2, True, False)
            for module in (our_plus, their_plus)
        )
        assert [result.stride() for result in results] == [strides, strides]


@pytest.mark.parametrize("values", [VALUES, torch.nn.Parameter(VALUES), VALUES[None, :, None]])
@pytest.mark.parametrize("width", [3, np.int64(3)])
def test_a_usual_call_copies_nothing(our_plus, their_plus, values, width, monkeypatch):
    monkeypatch.delattr("qkernels.tensors.check_extent")
    assert_same_call(our_plus, their_plus, "float_quantize_nearest", values, width, 4)
    with pytest.raises(NameError):
        our_plus.float_quantize_nearest(VALUES[::2], width, 4)


def test_a_cpu_only_build_names_the_cuda_one(our_plus):
    no_cuda = importlib.import_module("qtorch_kernels.no_cuda")
    cuda_only = ["block_quantize_sim_nearest", "block_quantize_sim_stochastic"]
    for name in [*our_plus.__all__, *cuda_only, "posit_quantize_stochastic"]:
        with pytest.raises(
            RuntimeError, match=r"CPU-only.*qpkg install qtorch-kernels --backend cuda"
        ):
            getattr(no_cuda, name)(VALUES, 8)


def test_the_library_loads_without_torch():
    script = "import sys, qkernels.library, qtorch_kernels.no_cuda; print(*sys.modules)"
    assert not {"torch", "numpy"} & set(run_python(sys.executable, "-c", script).split())


def test_qkernels_needs_nothing_of_qtorch_kernels():
    script = (
        "import sys; sys.modules['qtorch_kernels'] = None\n"
        "import qkernels; assert 'torch' not in sys.modules\n"
        "import torch; print(qkernels.quantize(torch.tensor(1.3), 'fp8_e5m2').item())"
    )
    assert run_python(sys.executable, "-c", script) == "1.25\n"


def test_importing_and_calling_load_nothing_but_the_package():
    script = (
        "import sys, torch\n"
        "before = set(sys.modules)\n"
        "from qtorch_kernels import plus_cpu, qtorch03_cpu\n"
        "plus_cpu.float_quantize_stochastic(torch.ones(1), 3, 4)\n"
        "print(*set(sys.modules) - before)"
    )
    loaded = run_python(sys.executable, "-c", script).split()
    assert {name.partition(".")[0] for name in loaded} == {"qkernels", "qtorch_kernels"}


WITH_OPERATORS_AND_TRACING = pytest.param("packages/torch2.10", marks=pytest.mark.long)


@pytest.mark.parametrize(
    "environment", ["envs/newest", WITH_OPERATORS_AND_TRACING, "envs/torch2.1"]
)
def test_no_tensor_or_mode_crashes_or_gives_a_wrong_value(environment, tmp_path):
    # torch 2.1 needs `packaging` for torch.compile, but does not depend on it.
    (tmp_path / "packaging").symlink_to(Path(packaging.__file__).parent)
    python = CACHE / environment / "bin/python"
    assert run_python(python, HERE / "odd_tensors.py", path=[tmp_path]).endswith("all passed\n")
