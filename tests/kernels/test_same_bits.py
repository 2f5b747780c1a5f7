"""Wherever upstream is right, we give the bits of its JIT build."""

import itertools
import math

import pytest
import torch

from tests.support.tensors import INFINITY, SIGN, assert_same_call, hard_values, near_ties, to_bits

SCALES = [1.0, 4.0, 0.3, -2.0, 1e-30, 1e300, 0.0, math.inf, math.nan]
SHAPES = [(), (0,), (3, 0, 2), (1,), (2, 3, 5)]


@pytest.fixture(params=[4_000, pytest.param(200_000, marks=pytest.mark.long)])
def count(request):
    return request.param


def without_wrapping_nan(values, kept_bits):
    """Leaves out the NaNs whose payload upstream rounds away or carries into the sign."""
    magnitude = to_bits(values) & ~SIGN
    step = 1 << (23 - kept_bits)
    rounded = (magnitude + step // 2) // step * step
    return values[(magnitude <= INFINITY) | ((rounded > INFINITY) & (rounded < SIGN))]


def test_the_modules_have_the_same_functions(ours, theirs):
    assert set(ours.__all__) == {name for name in dir(theirs) if not name.startswith("_")}


def test_float_nearest(ours, theirs, count):
    for exp, man in itertools.product([*range(1, 12), 31], range(23)):
        half_range = 2 ** (min(exp, 9) - 1)
        values = hard_values(count, -half_range - man - 1, half_range + 1, seed=man)
        values = without_wrapping_nan(values, man)
        assert_same_call(ours, theirs, "float_quantize_nearest", values, man, exp)


@pytest.mark.parametrize("rounding", ["nearest", "stochastic"])
def test_fixed_point(ours, theirs, rounding, count):
    function = f"fixed_point_quantize_{rounding}"
    for wl, fl in itertools.product([1, 2, 8, 16, 25, 26, 32, 200], [-126, -3, 0, 4, 20, 126]):
        values = hard_values(count, -fl - 3, min(wl, 30) - fl, seed=wl)
        for symmetric in (False, True):
            assert_same_call(ours, theirs, function, values, wl, fl, True, symmetric)
            assert_same_call(ours, theirs, function, values, wl, fl, False, symmetric)
            assert_same_call(ours, theirs, f"{function}_mask", values, wl, fl, symmetric)


def test_stochastic_fixed_point_where_the_sum_is_all_but_whole(ours, theirs, count):
    torch.manual_seed(1)
    noise = torch.rand(count)
    for whole, nudge in itertools.product(range(-4, 4), [-(2**-23), -(2**-24), 0, 2**-24, 2**-23]):
        values = (whole + nudge - noise.double()).float()
        assert_same_call(ours, theirs, "fixed_point_quantize_stochastic", values, 8, 0, True, False)


def test_block_nearest_over_a_whole_tensor(ours, theirs, count):
    for wl, top in itertools.product(range(1, 23), [-127, -126, -120, -1, 0, 9, 124, 125]):
        values = near_ties(count // 4, top - wl - 2, top, seed=wl)
        assert_same_call(ours, theirs, "block_quantize_nearest", values, wl, -1)
    assert_same_call(ours, theirs, "block_quantize_nearest", torch.tensor([0.0, -0.0]), 8, -1)
    assert_same_call(ours, theirs, "block_quantize_nearest", torch.tensor(0.3), 8, -1)


@pytest.mark.parametrize("special", [math.inf, -math.inf, math.nan])
def test_block_nearest_that_is_not_finite(ours, theirs, special):
    values = torch.tensor([1.0, special, -3e38, 0.0])
    assert_same_call(ours, theirs, "block_quantize_nearest", values, 8, -1)


@pytest.mark.parametrize("shape", [(70,), (5, 33), (3, 1100), (2, 400, 3), (4, 3, 5, 7), (2, 1, 9)])
def test_block_nearest_along_a_dimension(ours, theirs, shape):
    for dim, wl in itertools.product(range(-len(shape), len(shape)), [2, 8, 22]):
        values = near_ties(math.prod(shape), -9, 3, seed=wl).view(shape)
        # The older releases are right only where a block's largest magnitude is positive.
        peaks = values.abs().movedim(dim, 0).reshape(shape[dim], -1).amax(1)
        values = torch.where(torch.isin(-values, peaks), -values, values)
        assert_same_call(ours, theirs, "block_quantize_nearest", values, wl, dim)


def test_posit(our_plus, their_plus, count):
    for nsize, es in itertools.product(range(2, 17), range(7)):
        top = (nsize - 2) << es
        values = hard_values(count, -top - 2, top + 2, seed=nsize)
        for scale in SCALES if nsize == 8 else SCALES[:3]:
            if top <= 126:
                arguments = values, nsize, es, scale
                assert_same_call(our_plus, their_plus, "posit_quantize_nearest", *arguments)


@pytest.mark.parametrize("function", ["posit_sigmoid", "posit_tanh", "posit_tanh_enhanced"])
def test_posit_activation(our_plus, their_plus, function, count):
    # Reaches every result of the 16-bit form on the shoulders, where the enhanced one adds.
    ramp = torch.arange(-(2**15), 2**15) / 2**13
    for nsize in range(2, 17):
        values = torch.cat([hard_values(count, -nsize, nsize), ramp[:: 1 if nsize == 16 else 99]])
        assert_same_call(our_plus, their_plus, function, values, nsize, 0, 1.0)
    assert_same_call(our_plus, their_plus, function, ramp[::99].contiguous(), 8, 2, 0.3)


def within_reach(values, scale):
    """Leaves out what is so far from a table that upstream gives zero."""
    return values[~((values * torch.tensor(scale)).abs() > 99_000)]


@pytest.mark.parametrize("function", ["new_format_quantize", "act_format_quantize"])
def test_built_in_table(our_plus, their_plus, function, count):
    for scale in SCALES:
        values = within_reach(hard_values(count, -20, 6), scale)
        assert_same_call(our_plus, their_plus, function, values, scale)


@pytest.mark.parametrize(
    "entries",
    [
        [],
        [1.0],
        [0.0, 0.5, 1.0, 4.0],
        [3.0, 0.5, -0.25, 1.0, 0.5, math.nan],
        [[1, 2], [1e-3, 2e-3]],
    ],
)
def test_configurable_table(our_plus, their_plus, entries, count):
    table = torch.tensor(entries, dtype=torch.float32)
    function = "configurable_table_quantize"
    for scale in SCALES:
        values = hard_values(count, -4, 17)
        assert_same_call(our_plus, their_plus, function, within_reach(values, scale), table, scale)
        arguments = values, table, table - 0.25, scale
        assert_same_call(our_plus, their_plus, f"{function}_rounding_hint", *arguments)


@pytest.mark.parametrize("shape", SHAPES)
def test_shapes(our_plus, their_plus, shape):
    values = near_ties(math.prod(shape), -3, 3).view(shape)
    for function, *arguments in [
        ("float_quantize_nearest", 3, 4),
        ("fixed_point_quantize_stochastic_mask", 4, 2, False),
        ("posit_quantize_nearest", 8, 1, 1.0),
        ("posit_tanh", 8, 0, 1.0),
        ("new_format_quantize", 1.0),
    ]:
        assert_same_call(our_plus, their_plus, function, values, *arguments)
