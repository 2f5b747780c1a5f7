"""qkernels' formats, and what its CPU kernels make of a tensor.

The CPU gets numpy arrays and gives float32, which torch then narrows.
"""

import itertools

import cases
import qkernels
import torch
from qkernels import MX, NV, Block, Codebook, Fixed, Grouped, Posit, Table

DTYPES = (torch.float32, torch.bfloat16, torch.float16)
# Between them, these take every kernel.
ONE_OF_EACH = [
    qkernels.MXFP4,
    qkernels.NVFP4,
    qkernels.NF4,
    qkernels.FP8_E4M3,
    Grouped(3, 20, zero_point=True),
    Grouped("fp8_e4m3", "tensor"),
    Block(8),
    Table([0, 0.5, 1, 3]),
    Table([n / 64 for n in range(600)]),
]
FORMATS = [
    *qkernels.NAMED_FORMATS.values(),
    *ONE_OF_EACH,
    *(MX("fp4_e2m1", scale) for scale in ("even", "rceil", "ceil")),
    MX("fp8_e4m3fnuz", block_size=64, axis=0),
    NV(tensor_scale=0.01),
    Codebook([(n - 100) ** 3 / 1e6 for n in range(256)], "row"),
    Grouped(4, 128, zero_point=True),
    Grouped(8, "tensor", zero_point=True),
    Grouped("fp8_e4m3", "row"),
    Fixed(8, 4),
    Posit(8, 1),
    Posit(16, 5),
]


def has_codes(format):
    if isinstance(format, qkernels.Float):
        return format.exponent_bits + format.mantissa_bits < 8
    return isinstance(format, (MX, NV, Codebook, Grouped))


def roundings(format):
    return ("nearest",) if isinstance(format, (Posit, Table)) else cases.ROUNDINGS


def with_roundings(formats):
    return [(format, rounding) for format in formats for rounding in roundings(format)]


def values(*shape):
    """Finite, with sizes that change from group to group."""
    flat = cases.near_ties(torch.Size(shape).numel(), -6, 2)
    return (flat * (torch.arange(len(flat)) // 24 % 7 - 3).exp2()).view(shape)


def results(a, format, rounding="nearest", dtype=None, **options):
    """What `quantize` gives, then the tensors that `encode` does, then what `decode` does."""
    found = [qkernels.quantize(a, format, rounding, dtype=dtype, **options)]
    if has_codes(format):
        packed = qkernels.encode(a, format, rounding, **options)
        found += [*packed.tensors().values(), qkernels.decode(packed, dtype=dtype)]
    return tuple(found)


def on_cpu(a, format, rounding="nearest", dtype=torch.float32, **options):
    a = a.cpu()
    arrays = results(
        (a.float() if a.dtype == torch.bfloat16 else a).numpy(), format, rounding, **options
    )
    found = [torch.as_tensor(array) for array in arrays]
    found[0], found[-1] = found[0].to(dtype), found[-1].to(dtype)
    return found


def assert_same(actuals, expecteds):
    """Widening is exact, so narrow values are still compared bit for bit."""
    assert [one.dtype for one in actuals] == [one.dtype for one in expecteds]
    widened = (
        [one.cpu().float() if one.is_floating_point() else one.cpu() for one in tensors]
        for tensors in (actuals, expecteds)
    )
    cases.assert_same(*widened)


def check(a, format, rounding="nearest", dtype=torch.float32):
    """`a` lies on the GPU."""
    options = {"seed": 2**63 + 5} if rounding == "stochastic" else {}
    actual = results(a, format, rounding, dtype, **options)
    assert all(one.is_cuda for one in actual)
    assert_same(actual, on_cpu(a, format, rounding, dtype, **options))


def dtype_pairs():
    """Types in and out, for ever. Any three in a row have every type in."""
    return itertools.cycle((source, target) for target in DTYPES for source in DTYPES)
