"""Upstream seeds stochastic floats and blocks from the system, so only distributions can agree."""

import math

import pytest
import torch

from tests.support.qtorch_oracle import load_replacement
from tests.support.tensors import assert_same_bits, near_ties

DRAWS = 200_000
CALLS = [("float_quantize_stochastic", 2, 4), ("block_quantize_stochastic", 4, -1)]


def draw(module, call, value, count=DRAWS):
    """The leading 1.5 fixes a block's exponent."""
    values = torch.full((count + 1,), value)
    values[0] = 1.5
    return getattr(module, call[0])(values, *call[1:])[1:].double()


def assert_uncorrelated(first, second):
    assert abs(torch.corrcoef(torch.stack([first, second]))[0, 1]) < 5 / math.sqrt(len(first))


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("value", [1.3, -1.3, 1.001, -1.749, 0.3, 0.02, 1.25])
def test_the_mean_is_the_input(ours, call, value):
    torch.manual_seed(2)
    results = draw(ours, call, value)
    low, high = results.min().item(), results.max().item()
    assert len(results.unique()) <= 2 and high - low <= 0.25
    deviation = math.sqrt((value - low) * (high - value) / DRAWS)
    assert abs(results.mean() - value) <= 5 * deviation


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("value", [1.3, -0.3, 0.3 * 2**-9, 0.6 * 2**-7, 230.0, -1.9, 470.0])
def test_the_distribution_is_upstreams_even_at_the_ends_of_the_range(ours, theirs, call, value):
    torch.manual_seed(3)
    actual, expected = draw(ours, call, value), draw(theirs, call, value)
    assert actual.unique().tolist() == expected.unique().tolist()
    # Upstream's draws cannot be seeded; seven deviations are exceeded once in 4e11 runs.
    assert abs(actual.mean() - expected.mean()) <= 7 * expected.std() * math.sqrt(2 / DRAWS)


@pytest.mark.parametrize("call", CALLS)
def test_elements_and_calls_are_independent(our_plus, call):
    torch.manual_seed(4)
    first, second = draw(our_plus, call, 1.375), draw(our_plus, call, 1.375)
    assert_uncorrelated(first, second)
    for lag in (1, 2, 3, 8, 16, 32, 256, 1024, 65536):
        assert_uncorrelated(first[lag:], first[:-lag])


@pytest.mark.parametrize("man", [0, 3, 7, 10, 15, 21])
@pytest.mark.parametrize("chance", [0.25, 0.5, 0.75])
def test_elements_that_share_a_hash_are_fair_and_independent(our_plus, man, chance):
    """They lie 16 apart in each group of 32. The width picks the bits of the hash that count."""
    torch.manual_seed(9)
    values = torch.full((DRAWS // 16, 2, 16), 1 + chance * 2.0**-man)
    went_up = (our_plus.float_quantize_stochastic(values, man, 5) > 1).double()
    first, second = went_up[:, 0].flatten(), went_up[:, 1].flatten()
    for half in (first, second):
        assert abs(half.mean() - chance) < 5 * math.sqrt(chance * (1 - chance) / DRAWS)
    assert_uncorrelated(first, second)


def test_no_distance_between_elements_is_special():
    """Seven deviations would be exceeded once in 6e6 seeds."""
    torch.manual_seed(8)
    count = 2**22
    results = draw(load_replacement("qtorch-0.3.0"), CALLS[0], 1.375, count)
    spectrum = torch.fft.rfft((results - 1.375) * 8)
    correlations = torch.fft.irfft(spectrum.abs() ** 2)[1 : 2**16] / count
    assert correlations.abs().max() < 7 / math.sqrt(count)


@pytest.mark.parametrize("dim", [0, 1])
def test_blocks_do_not_share_noise(our_plus, dim):
    torch.manual_seed(5)
    results = our_plus.block_quantize_stochastic(torch.full((400, 400), 1.375), 4, dim)
    assert_uncorrelated(results[1:].flatten(), results[:-1].flatten())
    assert_uncorrelated(results[:, 1:].flatten(), results[:, :-1].flatten())


@pytest.mark.parametrize("call", CALLS)
def test_a_seed_repeats_in_every_instruction_set(ours, call):
    from qkernels import library

    def run(seed):
        torch.manual_seed(seed)
        return getattr(ours, call[0])(near_ties(1001, -3, 3), *call[1:])

    expected = run(6)
    library.options.isa = library.ISA_BEST
    assert_same_bits(run(6), expected)
    assert not torch.equal(run(7), expected)
