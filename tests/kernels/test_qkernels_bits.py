"""qkernels gives the bits of ml_dtypes, gfloat and SoftPosit."""

import gfloat
import gfloat.formats
import ml_dtypes
import numpy as np
import pytest
import softposit

from tests.support.kernels import import_ours
from tests.support.tensors import hard_values

qkernels = import_ours("qkernels")
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

RIVALS = {
    "fp8_e4m3": (ml_dtypes.float8_e4m3fn, gfloat.formats.format_info_ocp_e4m3),
    "fp8_e5m2": (ml_dtypes.float8_e5m2, gfloat.formats.format_info_ocp_e5m2),
    "fp6_e2m3": (ml_dtypes.float6_e2m3fn, gfloat.formats.format_info_ocp_e2m3),
    "fp6_e3m2": (ml_dtypes.float6_e3m2fn, gfloat.formats.format_info_ocp_e3m2),
    "fp4_e2m1": (ml_dtypes.float4_e2m1fn, gfloat.formats.format_info_ocp_e2m1),
    "float16": (np.float16, gfloat.formats.format_info_binary16),
    "bfloat16": (ml_dtypes.bfloat16, gfloat.formats.format_info_bfloat16),
}
# Every value and every tie of the formats up to 12 bits, each with its two neighbours.
GRID = (np.arange(2**16, dtype=np.uint32)[:, None] << 16) + np.uint32([0, 1, 2**32 - 1])
VALUES = np.concatenate([GRID.ravel().view(np.float32), hard_values(200_000, -28, 17).numpy()])
NUMBERS = VALUES[~np.isnan(VALUES)]


def assert_same_bits(actual, expected, inputs):
    differ = actual.view(np.uint32) != expected.astype(np.float32, copy=False).view(np.uint32)
    assert not differ.any(), (inputs[differ][:4], actual[differ][:4], expected[differ][:4])


def with_one_nan(values):
    return np.where(np.isnan(values), np.float32("nan"), values)


def test_every_named_float_has_rivals():
    """test_oracle_casts.py has those of the FNUZ formats."""
    named = qkernels.NAMED_FORMATS
    floats = {name for name in named if isinstance(named[name], qkernels.Float)}
    assert floats == {*RIVALS, "fp8_e4m3fnuz", "fp8_e5m2fnuz"}


@pytest.mark.parametrize("name", RIVALS)
def test_ml_dtypes(name, isa):
    """Its FP6 and FP4 turn NaN into zero, and numpy's float16 keeps part of the payload."""
    values = VALUES if name.startswith(("fp8", "bfloat")) else NUMBERS
    assert_same_bits(qkernels.quantize(values, name), values.astype(RIVALS[name][0]), values)
    assert np.isnan(qkernels.quantize(VALUES[np.isnan(VALUES)], name)).all()


@pytest.mark.parametrize(
    ("widths", "dtype"), [((4, 3), ml_dtypes.float8_e4m3), ((3, 4), ml_dtypes.float8_e3m4)]
)
def test_ml_dtypes_on_other_floats(widths, dtype, isa):
    assert_same_bits(
        qkernels.quantize(VALUES, qkernels.Float(*widths)), VALUES.astype(dtype), VALUES
    )


@pytest.mark.parametrize("saturate", [False, True])
@pytest.mark.parametrize("name", RIVALS)
def test_gfloat(name, saturate, isa):
    """Its NaN has no sign, and it must be told to saturate where there is no other way."""
    format = qkernels.NAMED_FORMATS[name]
    must_saturate = saturate or format.specials == "none"
    expected = gfloat.round_ndarray(RIVALS[name][1], NUMBERS.astype(np.float64), sat=must_saturate)
    actual = qkernels.quantize(NUMBERS, format.saturating() if saturate else format)
    assert_same_bits(with_one_nan(actual), with_one_nan(expected), NUMBERS)


def test_gfloat_on_fixed_point(isa):
    int8 = gfloat.formats.format_info_ocp_int8
    expected = gfloat.round_ndarray(int8, NUMBERS.astype(np.float64), sat=True)
    assert_same_bits(qkernels.quantize(NUMBERS, qkernels.Fixed(8, 6)), expected, NUMBERS)


def softposit_round(values, word_bits, exponent_bits):
    def round_one(value):
        if exponent_bits == 0:
            return softposit.convertP8ToDouble(softposit.convertDoubleToP8(value))
        if exponent_bits == 1:
            return softposit.convertP16ToDouble(softposit.convertDoubleToP16(value))
        return softposit.convertPX2ToDouble(softposit.convertDoubleToPX2(value, word_bits))

    return np.float32([round_one(value) for value in values.tolist()])


@pytest.mark.parametrize(
    "widths", [(8, 0), (16, 1), *((bits, 2) for bits in range(2, 17))], ids=str
)
def test_softposit(widths):
    """Every format that its Python package has. It writes NaR as infinity, and we as NaN."""
    top = (widths[0] - 2) << widths[1]
    values = hard_values(20_000, -top - 2, top + 2).numpy()
    expected = softposit_round(values, *widths)
    expected[~np.isfinite(expected)] = np.nan
    assert_same_bits(qkernels.quantize(values, qkernels.Posit(*widths)), expected, values)


def softposit_decode(code, word_bits):
    """A posit(word_bits, 1) is the posit(16, 1) that has its code, padded with zeros."""
    posit = softposit.posit16(0)
    posit.fromBits(code << (16 - word_bits))
    return float(posit)


def posit_es1_runs(word_bits):
    """The bits of each positive posit, and of the last float32 that rounds to it.

    By the standard, the boundary after a code is that code with a 1 appended; ties go to even.
    """
    codes = np.arange(1, 2 ** (word_bits - 1))
    values = np.float32([softposit_decode(int(code), word_bits) for code in codes])
    edges = np.float32([softposit_decode(2 * int(code) + 1, word_bits + 1) for code in codes])
    lasts = edges.view(np.uint32) - (codes % 2).astype(np.uint32)
    lasts[-1] = 0x7F7FFFFF
    return values.view(np.uint32), lasts


def posit_es1_round(runs, values):
    bits = values.view(np.uint32)
    results, lasts = np.uint32([0, *runs[0], 0x7FC00000]), np.uint32([0, *runs[1], 0x7FFFFFFF])
    places = np.searchsorted(lasts, bits & 0x7FFFFFFF)
    has_sign = (places > 0) & (places < len(results) - 1)
    return (results[places] | (bits & 0x80000000) * has_sign).view(np.float32)


@pytest.mark.parametrize("word_bits", range(2, 16))
def test_softposit_on_shorter_posits_with_one_exponent_bit(word_bits):
    actual = qkernels.quantize(VALUES, qkernels.Posit(word_bits, 1))
    assert_same_bits(actual, posit_es1_round(posit_es1_runs(word_bits), VALUES), VALUES)


def every_float():
    low_bits = np.arange(2**18, dtype=np.uint32)
    for start in range(0, 2**32, len(low_bits)):
        yield (low_bits + np.uint32(start)).view(np.float32)


@pytest.mark.long
@pytest.mark.parametrize("name", ["fp8_e4m3", "fp8_e5m2", "posit(8,1)"])
def test_every_float(name):
    """In each vector instruction set. The portable loops would take minutes more."""
    library = import_ours("qkernels.library")
    isas = [isa for isa in range(library.ISA_AVX2, 16) if library.qk.qk_isa_name(isa)]
    format, runs = (name if name in RIVALS else qkernels.Posit(8, 1)), posit_es1_runs(8)
    try:
        for values in every_float():
            if name in RIVALS:
                expected = values.astype(RIVALS[name][0]).astype(np.float32)
            else:
                expected = posit_es1_round(runs, values)
            for isa in isas or [library.ISA_PORTABLE]:
                library.options.isa = isa
                assert_same_bits(qkernels.quantize(values, format), expected, values)
    finally:
        library.options.isa = library.ISA_BEST
