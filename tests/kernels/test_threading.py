"""Large tensors: threads, fork and huge pages. test_threads.c covers each way to divide them."""

import concurrent.futures
import functools
import os
import re
import signal
from pathlib import Path

import pytest
import torch

from tests.support.kernels import import_ours
from tests.support.qtorch_oracle import load_replacement
from tests.support.tensors import assert_same_bits, near_ties

library = import_ours("qkernels.library")
qkernels = import_ours("qkernels")
kernels = load_replacement("qtorch-plus-0.2.0")

VALUES = near_ties(1031 * 1033, -6, 3).view(1031, 1033)
CALLS = {
    "float": lambda: kernels.float_quantize_stochastic(VALUES, 3, 4),
    "fixed": lambda: kernels.fixed_point_quantize_stochastic_mask(VALUES, 6, 3, False)[1],
    "block": lambda: kernels.block_quantize_stochastic(VALUES, 6, -1),
    "columns": lambda: kernels.block_quantize_nearest(VALUES, 6, 1),
    "posit": lambda: kernels.posit_quantize_nearest(VALUES, 8, 1, 1.0),
    "tanh": lambda: kernels.posit_tanh(VALUES, 8, 0, 1.0),
    "table": lambda: kernels.new_format_quantize(VALUES, 1.0),
    "qkernels": lambda: qkernels.quantize(VALUES, "fp8_e5m2", "stochastic"),
    "qkernels' blocks": lambda: qkernels.quantize(VALUES, qkernels.Block(5, 0)),
    "qkernels' codes": lambda: qkernels.encode(VALUES, "nvfp4").codes,
}


@pytest.fixture(autouse=True)
def restore_threads():
    before = torch.get_num_threads()
    yield
    torch.set_num_threads(before)


@pytest.fixture
def threads_asked_for(monkeypatch):
    asked = []

    def spy(run, call, options):
        asked.append(options._obj.threads)
        return run(call, options)

    for name in ("_run", "_convert"):
        monkeypatch.setattr(library, name, functools.partial(spy, getattr(library, name)))
    return asked


def seeded(call):
    torch.default_generator.manual_seed(1)
    return call()


@pytest.mark.parametrize("name", CALLS)
def test_the_number_is_torchs_and_does_not_change_the_result(name, threads_asked_for):
    results = []
    for threads in (1, 2, 3):
        torch.set_num_threads(threads)
        results.append(seeded(CALLS[name]))
    assert threads_asked_for == [1, 2, 3]
    assert_same_bits(results[1], results[0])
    assert_same_bits(results[2], results[0])


def test_qkernels_takes_a_number_of_its_own(threads_asked_for):
    torch.set_num_threads(2)
    for values in (VALUES, VALUES.numpy()):
        qkernels.quantize(values, "fp4_e2m1")
        qkernels.quantize(values, "fp4_e2m1", threads=3)
        qkernels.decode(qkernels.encode(values, "mxfp4", threads=4), threads=5)
    assert threads_asked_for == [2, 3, 4, 5, 1, 3, 4, 5]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_forked_in_the_middle_of_calls_has_threads_too():
    torch.set_num_threads(3)
    call = CALLS["columns"]
    expected = call().numpy().tobytes()
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        busy = pool.submit(lambda: [call().shape for _ in range(100)])
        child = os.fork()
        if child == 0:
            try:
                signal.alarm(60)
                os._exit(call().numpy().tobytes() != expected)
            finally:
                os._exit(2)
        busy.result()
    assert os.waitpid(child, 0)[1] == 0


def test_python_threads_never_share_a_seed():
    seeds = import_ours("qtorch_kernels.seeds")
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        batches = pool.map(lambda _: [seeds.draw_seed() for _ in range(5000)], range(4))
        assert len({seed for batch in batches for seed in batch}) == 20_000


def mapping_flags(address):
    """Those of the mapping that holds `address`, as Linux lists them."""
    for entry in re.split(r"\n(?=[0-9a-f]+-)", Path("/proc/self/smaps").read_text()):
        start, end = (int(number, 16) for number in entry.split()[0].split("-"))
        if start <= address < end:
            return entry.partition("VmFlags:")[2].split()
    raise LookupError(address)


def test_a_large_result_asks_for_huge_pages_where_linux_has_them():
    values = torch.full((2**23 + 1,), 1.3)
    result = kernels.float_quantize_nearest(values, 2, 4)
    assert result.min() == result.max() == 1.25
    has_them = Path("/sys/kernel/mm/transparent_hugepage").exists()
    assert ("hg" in mapping_flags(result.data_ptr() + 2**24)) == has_them
