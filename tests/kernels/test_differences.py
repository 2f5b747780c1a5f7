"""Each row of the table in docs/packages.md: what upstream does, and what we do in its place."""

import math
import mmap
import os
import signal
import subprocess
import sys

import pytest
import torch
from torch.fx.experimental.proxy_tensor import make_fx

from tests.support.paths import PROJECT
from tests.support.qtorch_oracle import load_oracle, load_replacement, oracle_environment
from tests.support.tensors import assert_same_bits, from_bits, near_ties

V02, V03, PLUS = "qtorch-0.2.0", "qtorch-0.3.0", "qtorch-plus-0.2.0"


def test_all_23_mantissa_bits_keep_the_value(ours, theirs):
    assert theirs.float_quantize_nearest(torch.tensor([3.0]), 23, 8).item() == -3
    values = near_ties(999, -126, 127)
    assert_same_bits(ours.float_quantize_nearest(values, 23, 8), values)
    assert_same_bits(ours.float_quantize_stochastic(values, 23, 8), values)


def test_a_nan_payload_does_not_wrap(ours, theirs, release):
    values = from_bits([0x7FFFFFFF, 0xFFFFFFFF])
    assert theirs.float_quantize_nearest(values, 3, 4).tolist() == [0, 0]
    largest = 480 if release == V03 else 240
    assert ours.float_quantize_nearest(values, 3, 4).tolist() == [largest, -largest]


def test_a_nan_stays_one_with_eight_exponent_bits(isa):
    values = from_bits([0x7F800001, 0xFF800001, 0x7FFFFFFF, 0x7FC00000])
    assert load_oracle(V03).float_quantize_nearest(values, 7, 8)[0] == math.inf
    for man in (0, 7, 23):
        assert load_replacement(V03).float_quantize_nearest(values, man, 8).isnan().all()


def test_a_nan_stays_one_with_more_exponent_bits(ours, theirs):
    values = from_bits([0x7F800001, 0xFF800001, 0x7FFFFFFF, 0x7FC00000])
    assert theirs.float_quantize_nearest(values, 6, 9)[0] == math.inf
    for man in (0, 6, 23):
        assert ours.float_quantize_nearest(values, man, 9).isnan().all()
        assert ours.float_quantize_stochastic(values, man, 9).isnan().all()


def test_a_nan_in_a_block_stays_one(ours, theirs):
    values = from_bits([0x7FFFFFFF, 0x3F800000])
    assert theirs.block_quantize_nearest(values, 8, -1)[0] == -math.inf
    assert ours.block_quantize_nearest(values, 8, -1).isnan().all()


@pytest.mark.parametrize("name", [V02, PLUS])
def test_a_block_is_scaled_by_its_largest_magnitude(name, isa):
    row = torch.tensor([[-8, 0.3, 0.1]])
    assert load_oracle(name).block_quantize_nearest(row, 4, 0)[0, 0] == -0.4375
    values = near_ties(600, -6, 3).view(4, 30, 5)
    for tensor, dim in [(row, 0), (values, 0), (values, 1), (values, 2)]:
        expected = load_oracle(V03).block_quantize_nearest(tensor, 4, dim)
        assert_same_bits(load_replacement(name).block_quantize_nearest(tensor, 4, dim), expected)


@pytest.mark.parametrize("top", [126, 127])
def test_a_huge_block_rounds_like_any_other(ours, theirs, top):
    values = near_ties(999, -9, 0)
    assert (theirs.block_quantize_nearest(values * 2.0**top, 8, -1) < 0).all()
    expected = theirs.block_quantize_nearest(values, 8, -1) * 2.0**top
    assert_same_bits(ours.block_quantize_nearest(values * 2.0**top, 8, -1), expected)


def test_an_empty_block_is_empty(ours, theirs):
    with pytest.raises((RuntimeError, IndexError)):
        theirs.block_quantize_nearest(torch.zeros(0, 3), 8, -1)
    for dim in (-1, 0, 1):
        assert ours.block_quantize_nearest(torch.zeros(0, 3), 8, dim).shape == (0, 3)


@pytest.mark.parametrize(
    "call",
    [
        *[("float_quantize_nearest", *widths) for widths in [(24, 8), (-1, 4), (3, 0), (3, 32)]],
        ("float_quantize_stochastic", 24, 8),
        *[("block_quantize_nearest", wl, -1) for wl in (0, 23, 24)],
        ("block_quantize_stochastic", 23, -1),
        ("fixed_point_quantize_nearest", 0, 0, True, False),
        ("fixed_point_quantize_stochastic_mask", -1, 0, False),
        *[("fixed_point_quantize_nearest", 8, fl, False, False) for fl in (-127, 127)],
        *[
            ("posit_quantize_nearest", *widths, 1.0)
            for widths in [(17, 1), (16, 4), (1, 0), (8, -1)]
        ],
        *[("posit_sigmoid", nsize, 0, 1.0) for nsize in (1, 17)],
    ],
    ids=str,
)
def test_a_format_out_of_range_is_refused(our_plus, call):
    with pytest.raises(ValueError, match="must be"):
        getattr(our_plus, call[0])(torch.ones(3), *call[1:])


def test_a_wide_posit_ends_upstreams_interpreter():
    script = (
        "import torch\n"
        "from tests.support.qtorch_oracle import load_oracle\n"
        f"module = load_oracle({PLUS!r})\n"
        "print('loaded', flush=True)\n"
        "try: module.posit_quantize_nearest(torch.ones(1), 17, 1, 1.0)\n"
        "finally: print('survived')"
    )
    child = subprocess.run(
        [sys.executable, "-c", script],
        cwd=PROJECT,
        env=oracle_environment(PLUS),
        capture_output=True,
        text=True,
    )
    assert child.returncode == 1 and "loaded" in child.stdout and "survived" not in child.stdout


def test_a_table_saturates(our_plus, their_plus):
    values, table = torch.tensor([2e5, -1e30, math.inf]), torch.tensor([1.0, 4.0, 2.0])
    assert their_plus.configurable_table_quantize(values, table, 1.0).tolist() == [0, 0, 0]
    assert our_plus.configurable_table_quantize(values, table, 1.0).tolist() == [4, -4, 4]
    assert our_plus.new_format_quantize(values, 1.0).tolist() == [1, -1, 1]
    assert our_plus.configurable_table_quantize(torch.ones(1), table * 1e6, 1.0).item() == 1e6


def test_too_few_hints_are_refused(our_plus):
    ones = torch.ones(3)
    with pytest.raises(ValueError, match="hints"):
        our_plus.configurable_table_quantize_rounding_hint(ones, ones, torch.ones(2), 1.0)


def test_any_strides_are_read(ours, theirs):
    stepped = torch.arange(6.0)[::2]
    assert theirs.float_quantize_nearest(stepped, 3, 4).tolist() == [0, 1, 2]
    assert ours.float_quantize_nearest(stepped, 3, 4).tolist() == [0, 2, 4]
    with pytest.raises(RuntimeError):
        theirs.fixed_point_quantize_nearest(stepped, 8, 4, True, False)
    assert ours.fixed_point_quantize_nearest(stepped, 8, 4, True, False).tolist() == [0, 2, 4]


def test_a_lazy_negation_is_applied(ours, theirs):
    negated = torch.tensor([1 + 2j]).conj().imag
    assert theirs.float_quantize_nearest(negated, 3, 4).item() == 2
    assert ours.float_quantize_nearest(negated, 3, 4).item() == -2


def test_integers_raise_the_usual_error(ours, theirs):
    arguments = torch.ones(1, dtype=torch.int32), 8, 4, True, False
    with pytest.raises(NotImplementedError):
        theirs.fixed_point_quantize_stochastic(*arguments)
    with pytest.raises(RuntimeError, match="expected a float32 tensor"):
        ours.fixed_point_quantize_stochastic(*arguments)


def test_a_shrunk_storage_is_refused(ours, theirs):
    values = torch.ones(4)
    # The allocation is padded, so upstream's read of the missing byte is harmless here.
    values.untyped_storage().resize_(15)
    assert theirs.float_quantize_nearest(values, 3, 4).shape == (4,)
    with pytest.raises(RuntimeError, match="no data"):
        ours.float_quantize_nearest(values, 3, 4)


def test_a_recording_is_refused(ours, theirs):
    """odd_tensors.py covers torch.jit.trace, under the torch that has it."""

    def record(module):
        return make_fx(lambda x: module.float_quantize_nearest(x, 2, 4))(torch.ones(1))

    assert record(theirs)(torch.tensor([1.3])).item() == 0
    with pytest.raises(RuntimeError, match="FX graph"):
        record(ours)


def draw_in_child(module, seed):
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            signal.alarm(60)
            torch.manual_seed(seed)
            results = module.float_quantize_stochastic(torch.full((256,), 1.375), 2, 4)
            os.write(writer, results.numpy().tobytes())
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader, "rb") as stream:
        drawn = stream.read()
    assert os.waitpid(child, 0)[1] == 0 and len(drawn) == 1024
    return drawn


@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_children_follow_their_own_seeds(ours, theirs):
    assert draw_in_child(theirs, 1) == draw_in_child(theirs, 2)
    assert draw_in_child(ours, 1) != draw_in_child(ours, 2)
    assert draw_in_child(ours, 1) == draw_in_child(ours, 1)


@pytest.mark.long
def test_counts_exceed_32_bits():
    """Needs 9 GB of memory for the result. The input is mostly pages that were never written."""
    count = 2**31 + 9
    memory = mmap.mmap(-1, 4 * count, flags=mmap.MAP_PRIVATE)
    values = torch.frombuffer(memory, dtype=torch.float32)
    values[-1] = 1.3
    module = load_replacement(PLUS)
    assert module.float_quantize_nearest(values, 2, 4)[-1] == 1.25
    assert module.block_quantize_nearest(values, 4, -1)[-1] == 1.25
