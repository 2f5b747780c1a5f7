"""Formats as values: their names, limits and largest values."""

import copy
import ctypes
import dataclasses
import itertools
import math
import pickle

import ml_dtypes
import numpy as np
import pytest
import torch

from tests.support.kernels import import_ours

qkernels = import_ours("qkernels")
library, names = import_ours("qkernels.library"), import_ours("qkernels.names")
Float, Fixed, Posit, Table = qkernels.Float, qkernels.Fixed, qkernels.Posit, qkernels.Table
MX, NV, Codebook, Grouped = qkernels.MX, qkernels.NV, qkernels.Codebook, qkernels.Grouped

SPECIALS = {"ieee": 0, "nan": 16, "none": 32, "fnuz": 64}
ODD_FORMATS = [
    *(Float(np.int64(3), 0, "nan", 1), Fixed(8, -3, True), qkernels.Block(4, -1), Posit(8)),
    *(Table([0.1]), MX("INT5", "even", 7, None), NV(torch.float8_e5m2, 3, 0.1, 0)),
    *(Codebook(np.float32([0.3, -1]), "row"), Grouped(torch.int8, "tensor", True)),
]


def test_each_named_format_is_a_constant():
    assert len(qkernels.NAMED_FORMATS) == 24
    for name, format in qkernels.NAMED_FORMATS.items():
        assert getattr(qkernels, name.upper()) is format is names.find_format(name.upper())
        assert name.upper() in qkernels.__all__


@pytest.mark.parametrize(
    ("format", "spellings"),
    [
        (qkernels.FP8_E4M3, ["fp8", "E4M3", "e4m3fn", torch.float8_e4m3fn]),
        (qkernels.FP8_E5M2, ["e5m2", torch.float8_e5m2]),
        (Float(4, 3, "fnuz"), ["e4m3fnuz", torch.float8_e4m3fnuz]),
        (Float(5, 2, "fnuz"), ["e5m2fnuz", torch.float8_e5m2fnuz]),
        (qkernels.FP6_E2M3, ["e2m3"]),
        (qkernels.FP6_E3M2, ["e3m2"]),
        (qkernels.FP4_E2M1, ["fp4", "e2m1", torch.float4_e2m1fn_x2]),
        (qkernels.FLOAT16, ["fp16", "half", torch.float16]),
        (qkernels.BFLOAT16, ["bf16", torch.bfloat16]),
        (Float(8, 23), ["fp32", torch.float32]),
        (MX(Float(4, 3, "nan", saturate=True)), ["mxfp8", "mxfp8_e4m3"]),
        (MX("fp4"), ["mxfp4", "mxfp4_e2m1"]),
        (MX("int8"), ["mxint8"]),
        (Grouped("int3", 32), ["int3"]),
    ],
)
def test_other_spellings(format, spellings):
    assert {names.find_format(spelling) for spelling in spellings} == {format}


@pytest.mark.parametrize(
    "name",
    [
        *("float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz", "float8_e4m3"),
        *("float8_e3m4", "float6_e2m3fn", "float6_e3m2fn", "float4_e2m1fn"),
    ],
)
def test_a_name_of_ml_dtypes_has_its_values_and_codes(name):
    dtype = getattr(ml_dtypes, name)
    values = np.arange(2**16, dtype=np.uint16).view(ml_dtypes.bfloat16).astype(np.float32)
    values = values[abs(values) <= float(ml_dtypes.finfo(dtype).max), None]
    assert names.find_format(name).max == values.max()
    assert (qkernels.encode(values, name).codes == values.astype(dtype).view(np.uint8)).all()


def library_takes(family, *fields):
    """`fields` are those of qk_format from its flags on."""
    if family == library.FAMILY_BLOCK:
        pack = library.call_packer("family dialect flags word_bits blocks inner")
        return library.qk.qk_run(pack(family, 754, *fields, 1, 1), None) == library.OK
    kernel = import_ours("qkernels.kernel").Kernel("fp8", [0])
    description = library.FormatDescription(kernel.description.size, family, *fields)
    kernel._address, no_values = ctypes.addressof(description), (0, library.TYPE_FLOAT32)
    conversion = kernel.conversion(library.QUANTIZE, None, no_values, no_values)
    return library.qk.qk_convert(conversion, None) == library.OK


def plain_formats():
    """Each class with arguments on both sides of its limits, and whether C takes them."""
    for exponent, mantissa, name in itertools.product(range(10), range(-1, 25), SPECIALS):
        takes = library_takes(library.FAMILY_FLOAT, SPECIALS[name], 0, exponent, mantissa)
        yield Float, (exponent, mantissa, name, True), takes
    for word, fraction in itertools.product(
        [0, 1, 2, 3, 24, 25, 26, 127, 128, 129], [-127, -126, -103, -102, -1, 0, 1, 126, 127]
    ):
        yield Fixed, (word, fraction), library_takes(library.FAMILY_FIXED, 1, word, 0, fraction)
    for word, exponent in itertools.product(range(1, 18), range(-1, 18)):
        yield Posit, (word, exponent), library_takes(library.FAMILY_POSIT, 0, word, exponent)
    for word in range(26):
        yield qkernels.Block, (word,), library_takes(library.FAMILY_BLOCK, 0, word)


def test_limits_and_largest_values_are_the_librarys():
    huge = np.float32([np.finfo(np.float32).max])
    for make, arguments, is_valid in plain_formats():
        if not is_valid:
            with pytest.raises(ValueError, match="out of range"):
                make(*arguments)
            continue
        format = make(*arguments)
        if make is not qkernels.Block and format.max <= float(huge[0]):
            assert qkernels.quantize(huge, format).item() == format.max, format


def test_the_max_of_a_scaled_format_is_its_elements():
    formats = [qkernels.MXFP4, qkernels.MXINT8, qkernels.NVFP4, qkernels.NF4, qkernels.INT4]
    formats += [Grouped("fp8"), Table([3, 1])]
    assert [format.max for format in formats] == [6, 127 / 64, 6, 1, 7, 448, 3]


def test_a_tables_entries_are_narrowed_as_in_c():
    numbers = np.random.default_rng(1).uniform(-152, 127.9, 500)
    numbers = [
        *2**numbers,
        1 + 2**-24,
        1 + 3 * 2**-24,
        2**-150,
        3 * 2**-150,
        2**128 - 2**103 - 2**80,
    ]
    numbers += [0, 2**100 - 2**47, 2**100 - 2**75, 2**100 - 2**76]
    assert Table(numbers).magnitudes == tuple(ctypes.c_float(one).value for one in numbers)


def test_a_codebook_is_sorted_without_repeats():
    assert str(Codebook(torch.tensor([2, -0.0, -1, 0, 2])).values) == "(-1.0, 0.0, 2.0)"


@pytest.mark.parametrize("format", [*ODD_FORMATS, qkernels.NF4], ids=str)
def test_formats_are_frozen_values(format):
    copies = [copy.deepcopy(format), pickle.loads(pickle.dumps(format))]
    copies += [dataclasses.replace(format), names.parse_format(format.text)]
    assert {*copies, names.parse_format(repr(format))} == {format}
    assert {one.text for one in copies} == {format.text}
    with pytest.raises(dataclasses.FrozenInstanceError):
        format.axis = 0


@pytest.mark.parametrize(
    ("error", "words", "mistake"),
    [
        (ValueError, "say fp6_e2m3 or fp6_e3m2", lambda: names.find_format("FP6")),
        (ValueError, "say mxfp6_e2m3 or mxfp6_e3m2", lambda: names.find_format("mxfp6")),
        (ValueError, "say 'int8' for groups", lambda: names.find_format(torch.int8)),
        (ValueError, "named 'float64'", lambda: names.find_format(torch.float64)),
        (TypeError, "not Tensor", lambda: names.find_format(torch.ones(1))),
        (ValueError, "ambiguous", lambda: MX("fp6")),
        (ValueError, "no element is named 'nf4'", lambda: MX("nf4")),
        (ValueError, "at most 8 bits", lambda: MX("bf16")),
        (ValueError, "with a mantissa", lambda: MX(Float(4, 0))),
        (TypeError, "an element is a Float", lambda: MX(Posit(8))),
        (ValueError, "2 to 8 bits", lambda: MX(9)),
        (ValueError, "scale must", lambda: MX(8, "round")),
        (ValueError, "block_size must be a positive integer", lambda: MX(8, block_size=0)),
        (ValueError, "integer, not 'row'", lambda: MX(8, block_size="row")),
        (TypeError, "integer", lambda: MX(8, block_size=2.0)),
        (TypeError, "integer", lambda: MX(8, axis=0.5)),
        (ValueError, "must be a float", lambda: NV("int4")),
        (ValueError, "tensor_scale", lambda: NV(tensor_scale=0)),
        (ValueError, "tensor_scale", lambda: NV(tensor_scale=math.nan)),
        (ValueError, "tensor_scale", lambda: NV(tensor_scale=1e39)),
        (ValueError, "2 to 256", lambda: Codebook([1, 1])),
        (ValueError, "2 to 256", lambda: Codebook(range(257))),
        (ValueError, "finite", lambda: Codebook([0, 1, math.nan])),
        (ValueError, "finite", lambda: Codebook([0, -(2**128) + 2**103])),
        (ValueError, "2 to 8 bits", lambda: Grouped(1)),
        (ValueError, "or 'row' or 'tensor'", lambda: Grouped(4, "channel")),
        (ValueError, "describes no format", lambda: names.parse_format("MX(")),
        (ValueError, "describes no format", lambda: names.parse_format("(1, 2)")),
        (ValueError, "describes no format", lambda: names.parse_format("MX(8, x.y)")),
    ],
)
def test_a_mistake_is_named(error, words, mistake):
    with pytest.raises(error, match=words):
        mistake()
