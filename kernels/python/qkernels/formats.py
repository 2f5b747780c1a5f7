"""The formats that store no scale, as immutable values. Each is checked when it is made.

The checks are plain Python, so that a function under torch.compile can make a format.
"""

from __future__ import annotations

import dataclasses
import math
import operator
from dataclasses import dataclass
from typing import Any, Literal, Sequence

FLOAT32_MAX = math.ldexp(2**24 - 1, 104)


class Format:
    """What every format is. `text` describes it in full, to operators and in saved files."""

    text: str

    def _settle(self, name: str, **fields: Any) -> None:
        """Stores the checked fields, each in its one spelling."""
        for key, value in fields.items():
            object.__setattr__(self, key, value)
        arguments = ", ".join([_text_of(value) for value in fields.values()])
        object.__setattr__(self, "text", f"{name}({arguments})")

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "text"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """What is loaded is checked as what is made."""
        self.__init__(**state)  # type: ignore[misc]


def _text_of(value: object) -> str:
    if isinstance(value, Format):
        return value.text
    # torch.compile in 2.10 ignores `!r`.
    return f"'{value}'" if isinstance(value, str) else f"{value}"


def in_range(value: int, low: int, high: int, valid: str) -> int:
    number = int(operator.index(value))
    if not low <= number <= high:
        raise ValueError(f"the number format is out of range: {valid}")
    return number


def to_float32(number: float) -> float:
    """Rounds as C does, but that zero has no sign and whatever is not finite is infinity.

    `operator.index` makes torch.compile settle on the value of a symbolic number.
    """
    number = float(number + 0.0)
    if not abs(number) < 2.0**128:
        return math.inf
    exponent = operator.index(math.floor(math.log2(max(abs(number), 2.0**-126))))
    step = 2.0 ** (exponent - 23)
    nearest = operator.index(round(number / step)) * step
    return nearest if abs(nearest) <= FLOAT32_MAX else math.inf


@dataclass(frozen=True)
class Float(Format):
    """A binary float with IEEE 754's bias and subnormals.

    `specials` says what the top exponent holds, and so what overflow gives: infinities and NaNs
    ("ieee"; infinity), numbers and one NaN ("nan"; NaN), or only numbers ("none"; the largest).
    "fnuz" has one more bias, only numbers there, and NaN in place of -0, which overflow gives.
    With `saturate`, overflow and infinity always give the largest value.
    """

    exponent_bits: int
    mantissa_bits: int
    specials: Literal["ieee", "nan", "none", "fnuz"] = "ieee"
    saturate: bool = False

    def __post_init__(self) -> None:
        if self.specials not in ("ieee", "nan", "none", "fnuz"):
            raise ValueError(
                f"specials must be 'ieee', 'nan', 'none' or 'fnuz', not {self.specials!r}"
            )
        most = 8 if self.specials == "ieee" else 7
        least = 1 if self.specials == "fnuz" else 0
        valid = f"exponent_bits must be 2 to {most}, and mantissa_bits {least} to 23"
        self._settle(
            "Float",
            exponent_bits=in_range(self.exponent_bits, 2, most, valid),
            mantissa_bits=in_range(self.mantissa_bits, least, 23, valid),
            specials=str(self.specials),
            saturate=bool(self.saturate),
        )

    def saturating(self) -> Float:
        """The same values, with `saturate`."""
        return dataclasses.replace(self, saturate=True)

    @property
    def max(self) -> float:
        """The largest finite value."""
        steps = 2**self.mantissa_bits
        # Counted from the start of the exponent that is the last to hold numbers in IEEE 754.
        codes = {"ieee": steps, "fnuz": steps, "nan": 2 * steps - 1, "none": 2 * steps}
        exponent, mantissa = divmod(codes[self.specials] - 1, steps)
        return math.ldexp(1 + mantissa / steps, 2 ** (self.exponent_bits - 1) - 1 + exponent)


@dataclass(frozen=True)
class Fixed(Format):
    """Two's complement with a step of 2**-fraction_bits. It saturates.

    `symmetric` leaves out the most negative code.
    """

    word_bits: int
    fraction_bits: int
    symmetric: bool = False

    def __post_init__(self) -> None:
        valid = (
            "word_bits must be 1 to 128, fraction_bits -126 to 126, "
            "and word_bits - fraction_bits at most 128"
        )
        fraction_bits = in_range(self.fraction_bits, -126, 126, valid)
        self._settle(
            "Fixed",
            word_bits=in_range(self.word_bits, 1, min(128, 128 + fraction_bits), valid),
            fraction_bits=fraction_bits,
            symmetric=bool(self.symmetric),
        )

    @property
    def max(self) -> float:
        """The largest value that is a float32."""
        precision = min(self.word_bits - 1, 24)
        return math.ldexp(2**precision - 1, self.word_bits - 1 - precision - self.fraction_bits)


@dataclass(frozen=True)
class Block(Format):
    """Signed integers that share the exponent of their block's largest magnitude.

    There is a block for each index along `axis`, or else the whole array is one.
    """

    word_bits: int
    axis: int | None = None

    def __post_init__(self) -> None:
        word_bits = in_range(self.word_bits, 2, 24, "word_bits must be 2 to 24")
        self._settle("Block", word_bits=word_bits, axis=to_axis(self.axis))


def to_axis(axis: int | None) -> int | None:
    return None if axis is None else int(operator.index(axis))


@dataclass(frozen=True)
class Posit(Format):
    """A posit. The 2022 standard has two exponent bits at every size."""

    word_bits: int
    exponent_bits: int = 2

    def __post_init__(self) -> None:
        valid = "word_bits must be 2 to 16, and exponent_bits 0 to 16"
        self._settle(
            "Posit",
            word_bits=in_range(self.word_bits, 2, 16, valid),
            exponent_bits=in_range(self.exponent_bits, 0, 16, valid),
        )

    @property
    def max(self) -> float:
        """The largest value, or infinity where that is beyond a Python float."""
        exponent = (self.word_bits - 2) << self.exponent_bits
        return math.ldexp(1, exponent) if exponent < 1024 else math.inf


@dataclass(frozen=True)
class Table(Format):
    """These magnitudes, with either sign. A tie goes to the one that is listed first.

    Zero stays zero, but nothing else becomes zero unless that is listed.
    """

    magnitudes: Sequence[float]

    def __post_init__(self) -> None:
        magnitudes = tuple([to_float32(magnitude) for magnitude in self.magnitudes])
        if not magnitudes or min(magnitudes) < 0 or math.inf in magnitudes:
            raise ValueError("a table needs magnitudes, each finite as a float32 and not negative")
        self._settle("Table", magnitudes=magnitudes)

    @property
    def max(self) -> float:
        """The largest magnitude."""
        return max(self.magnitudes)


FP8_E4M3 = Float(4, 3, "nan")
FP8_E5M2 = Float(5, 2)
FP8_E4M3FNUZ = Float(4, 3, "fnuz")
FP8_E5M2FNUZ = Float(5, 2, "fnuz")
FP6_E2M3 = Float(2, 3, "none")
FP6_E3M2 = Float(3, 2, "none")
FP4_E2M1 = Float(2, 1, "none")
FLOAT16 = Float(5, 10)
BFLOAT16 = Float(8, 7)

NAMED_FLOATS = {
    "fp8_e4m3": FP8_E4M3,
    "fp8_e5m2": FP8_E5M2,
    "fp8_e4m3fnuz": FP8_E4M3FNUZ,
    "fp8_e5m2fnuz": FP8_E5M2FNUZ,
    "fp6_e2m3": FP6_E2M3,
    "fp6_e3m2": FP6_E3M2,
    "fp4_e2m1": FP4_E2M1,
    "float16": FLOAT16,
    "bfloat16": BFLOAT16,
}
# The short names, and those of torch and ml_dtypes, whose float8_e4m3 has infinities.
_OTHER_NAMES = {
    FP8_E4M3: "fp8 e4m3 e4m3fn fp8_e4m3fn float8_e4m3fn",
    FP8_E5M2: "e5m2 float8_e5m2",
    FP8_E4M3FNUZ: "e4m3fnuz float8_e4m3fnuz",
    FP8_E5M2FNUZ: "e5m2fnuz float8_e5m2fnuz",
    FP6_E2M3: "e2m3 float6_e2m3fn",
    FP6_E3M2: "e3m2 float6_e3m2fn",
    FP4_E2M1: "fp4 e2m1 float4_e2m1fn float4_e2m1fn_x2",
    FLOAT16: "fp16 half",
    BFLOAT16: "bf16",
    Float(8, 23): "fp32 float32",
    Float(4, 3): "float8_e4m3",
    Float(3, 4): "float8_e3m4",
}
FLOAT_SPELLINGS = {
    **NAMED_FLOATS,
    **{name: format for format, names in _OTHER_NAMES.items() for name in names.split()},
}
_AMBIGUOUS = {"fp6": "fp6_e2m3 or fp6_e3m2", "mxfp6": "mxfp6_e2m3 or mxfp6_e3m2"}


def spelling_of(format: object) -> str:
    """A name or a torch dtype, as the tables of names have it."""
    if isinstance(format, str):
        name = format.lower()
        if name in _AMBIGUOUS:
            raise ValueError(f"{format!r} is ambiguous; say {_AMBIGUOUS[name]}")
        return name
    if not hasattr(format, "is_floating_point") or not str(format).startswith("torch."):
        raise TypeError(
            f"expected a format, the name of one or a torch dtype, not {type(format).__name__}"
        )
    return str(format)[len("torch.") :]
