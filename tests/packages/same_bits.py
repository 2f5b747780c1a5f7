"""Run by a Python with numpy and qkernels: writes values and cases, and what Elixir should get."""

from pathlib import Path

import numpy
from qkernels import (
    FP8_E4M3,
    MX,
    NAMED_FORMATS,
    NV,
    Block,
    Codebook,
    Fixed,
    Float,
    Grouped,
    Posit,
    Table,
    decode,
    encode,
    quantize,
)

SHAPE = 10, 30, 71
SEED = 2**64 - 3
FORMATS = {
    **{f":{name}": format for name, format in NAMED_FORMATS.items()},
    "{:fp8_e4m3, saturate: true}": FP8_E4M3.saturating(),
    "{:float, exponent_bits: 3, mantissa_bits: 5, specials: :none}": Float(3, 5, "none"),
    "{:fixed, word_bits: 8, fraction_bits: -1}": Fixed(8, -1),
    "{:fixed, word_bits: 6, fraction_bits: 3, symmetric: true}": Fixed(6, 3, True),
    "{:block, word_bits: 8}": Block(8),
    "{:block, word_bits: 5, axis: 1}": Block(5, 1),
    "{:block, word_bits: 5, axis: -1}": Block(5, -1),
    "{:posit, word_bits: 8}": Posit(8),
    "{:posit, word_bits: 12, exponent_bits: 1}": Posit(12, 1),
    "{:table, magnitudes: [6, 0.1, -0.0, 1.5]}": Table([6, 0.1, -0.0, 1.5]),
    "{:float, exponent_bits: 3, mantissa_bits: 2, specials: :fnuz}": Float(3, 2, "fnuz"),
    "{:mxfp4, scale: :even}": MX("fp4_e2m1", "even"),
    "{:mx, element: :fp6_e3m2, scale: :rceil, block_size: 20}": MX("fp6_e3m2", "rceil", 20),
    "{:mx, element: :int5, scale: :ceil}": MX(5, "ceil"),
    "{:nvfp4, tensor_scale: 0.3}": NV(tensor_scale=0.3),
    "{:nv, element: :fp6_e2m3, block_size: 8}": NV("fp6_e2m3", 8),
    "{:nf4, block_size: :row}": Codebook(NAMED_FORMATS["nf4"].values, "row"),
    "{:codebook, values: Enum.to_list(30..-9//-1)}": Codebook(range(-9, 31)),
    "{:int4, group_size: 64, zero_point: true}": Grouped(4, 64, True),
    "{:grouped, element: 3, group_size: :tensor}": Grouped(3, "tensor"),
    "{:grouped, element: :fp8_e4m3, group_size: :row}": Grouped("fp8_e4m3", "row"),
}


def has_codes(format):
    if isinstance(format, Float):
        return format.exponent_bits + format.mantissa_bits < 8
    return isinstance(format, (MX, NV, Codebook, Grouped))


def results_of(values, format, dtype=None, **keywords):
    results = {"values": quantize(values, format, dtype=dtype, **keywords)}
    if has_codes(format):
        packed = encode(values, format, **keywords)
        results.update(packed.tensors(), decoded=decode(packed, dtype=dtype))
    return results


def bfloat16_bits(exact):
    return (exact.view("u4") >> 16).astype("u2")


random = numpy.random.default_rng(0)
values = (random.standard_normal(SHAPE) * 2.0 ** random.integers(-12, 12, SHAPE)).astype("f")
# These stay finite, since one NaN is all that a format with a scale for the tensor would show.
halves, brains = values.astype("e"), quantize(values, "bfloat16")
values[0, 0, :6] = 0, -0.0, numpy.inf, -numpy.inf, numpy.nan, 1e-42
values.tofile("values.f32")
halves.tofile("values.f16")
bfloat16_bits(brains).tofile("values.bf16")

Path("expected").mkdir()
cases = []
for words, format in FORMATS.items():
    ways = [
        ("", values, {}),
        (", input_type: :f16, output_type: :f16", halves, dict(dtype=numpy.float16)),
    ]
    if not isinstance(format, (Posit, Table)):
        options = f", input_type: :bf16, rounding: :stochastic, seed: {SEED}"
        ways += [(options, brains, dict(rounding="stochastic", seed=SEED))]
    for options, given, keywords in ways:
        for field, array in results_of(given, format, **keywords).items():
            array.tofile(f"expected/{len(cases)}.{field}")
        shape = ", ".join(map(str, SHAPE))
        cases.append(
            f"{{{words}, [shape: {{{shape}}}{options}], {str(has_codes(format)).lower()}}}"
        )
quantize(values.ravel()[:100], "fp8_e4m3").tofile("expected/few.values")
bfloat16_bits(quantize(brains.ravel(), "mxfp4")).tofile("expected/brain.values")
Path("cases.exs").write_text(f"[{', '.join(cases)}]")
