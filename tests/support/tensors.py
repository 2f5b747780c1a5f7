"""Inputs that are hard to round, and a comparison of bits."""

import numpy as np
import torch

SIGN = 0x80000000
INFINITY = 0x7F800000
SPECIAL = [0, 1, 0x200000, 0x400000, 0x7FFFFF, 0x800000, 0x7F7FFFFF, INFINITY, 0x7FC00000]


def from_bits(bits):
    return torch.from_numpy(np.array(bits, dtype=np.uint32).view(np.float32))


def to_bits(tensor):
    return tensor.view(torch.int32).long() & 0xFFFFFFFF


def near_ties(count, low_exponent, high_exponent, seed=0):
    """Finite values with short fractions, which are ties in some format, and their neighbours."""
    random = np.random.default_rng(seed)
    fields = np.clip(random.integers(low_exponent, high_exponent + 1, count) + 127, 0, 254)
    fractions = random.integers(0, 2**23, count) << random.integers(0, 24, count)
    fractions += random.integers(-1, 2, count)
    return from_bits(random.integers(0, 2, count) << 31 | fields << 23 | fractions % 2**23)


def hard_values(count, low_exponent, high_exponent, seed=0):
    """Those, then random bit patterns, zeros, subnormals, infinities and NaN."""
    patterns = np.random.default_rng(seed).integers(0, 2**32, count // 2)
    special = [bits | sign for bits in SPECIAL for sign in (0, SIGN)]
    ties = near_ties(count, low_exponent, high_exponent, seed)
    return torch.cat([ties, from_bits(patterns), from_bits(special)])


def assert_same_bits(actual, expected, context=None):
    assert (type(actual), actual.dtype) == (torch.Tensor, expected.dtype), context
    assert actual.shape == expected.shape, context
    if actual.dtype == torch.float32:
        actual, expected = actual.view(torch.int32), expected.view(torch.int32)
    assert torch.equal(actual, expected), (context, (actual != expected).nonzero()[:4].tolist())


def assert_same_call(ours, theirs, function, *arguments):
    """Both modules give the same bits from one seed, and leave torch's generator in one state."""
    outcomes = []
    for module in (ours, theirs):
        torch.default_generator.manual_seed(1)
        result = getattr(module, function)(*arguments)
        outcomes.append([*(result if type(result) is tuple else [result]), torch.get_rng_state()])
    assert len(outcomes[0]) == len(outcomes[1])
    for actual, expected in zip(*outcomes):
        assert_same_bits(actual, expected, (function, *arguments[1:]))
