"""Run by a Python with numpy and qkernels: writes values and cases, and what Elixir should get."""

from pathlib import Path

import numpy
from qkernels import FP8_E4M3, NAMED_FORMATS, Block, Fixed, Float, Posit, Table, quantize

SHAPE = 40, 50, 60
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
}

random = numpy.random.default_rng(0)
values = (random.standard_normal(SHAPE) * 2.0 ** random.integers(-12, 12, SHAPE)).astype("f")
values[0, 0, :6] = 0, -0.0, numpy.inf, -numpy.inf, numpy.nan, 1e-42
values.tofile("values.f32")

Path("expected").mkdir()
cases = []
for words, format in FORMATS.items():
    ways = [("", {})]
    if not isinstance(format, (Posit, Table)):
        seed = 2**64 - 3
        ways += [(f", rounding: :stochastic, seed: {seed}", dict(rounding="stochastic", seed=seed))]
    for options, keywords in ways:
        quantize(values, format, **keywords).tofile(f"expected/{len(cases)}.f32")
        cases.append(f"{{{words}, [shape: {{40, 50, 60}}{options}]}}")
quantize(values.ravel()[:100], "fp8_e4m3").tofile("expected/few.f32")
Path("cases.exs").write_text(f"[{', '.join(cases)}]")
