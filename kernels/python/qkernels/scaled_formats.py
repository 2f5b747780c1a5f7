"""The formats in which a group of elements shares a stored scale."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Sequence, Union

from .formats import FLOAT_SPELLINGS, Float, Format, in_range, spelling_of, to_axis, to_float32

if TYPE_CHECKING:
    import torch

Element = Union[Float, int]
ElementLike = Union[Float, int, str, "torch.dtype"]
GroupSize = Union[int, Literal["row", "tensor"]]

_INTEGER_NAMES = {f"int{bits}": bits for bits in range(2, 9)}
_ELEMENT_NAMES: dict[str, Element] = {**FLOAT_SPELLINGS, **_INTEGER_NAMES}


def has_codes(format: Float) -> bool:
    return format.mantissa_bits >= 1 and format.exponent_bits + format.mantissa_bits <= 7


def _to_element(element: ElementLike) -> Element:
    if isinstance(element, Float):
        if not has_codes(element):
            raise ValueError(
                f"an element has at most 8 bits, with a mantissa, unlike {element.text}"
            )
        # Elements always saturate, so formats that differ only in saying so are equal.
        return Float(element.exponent_bits, element.mantissa_bits, element.specials)
    if isinstance(element, Format):
        raise TypeError(f"an element is a Float or a count of bits, not {element.text}")
    if isinstance(element, int) or hasattr(element, "__index__"):
        return in_range(element, 2, 8, "an integer element has 2 to 8 bits")  # type: ignore[arg-type]
    name = spelling_of(element)
    if name not in _ELEMENT_NAMES:
        raise ValueError(
            f"no element is named {name!r}; there are floats, such as fp8_e4m3 and fp4_e2m1, "
            "and int2 to int8"
        )
    return _to_element(_ELEMENT_NAMES[name])


def _to_size(size: GroupSize, name: str, words: tuple[str, ...] = ()) -> GroupSize:
    valid = " or ".join([f"{name} must be a positive integer", *[f"'{word}'" for word in words]])
    if not isinstance(size, str):
        return in_range(size, 1, 2**63 - 1, valid)
    if size not in words:
        raise ValueError(f"{valid}, not {size!r}")
    return size


@dataclass(frozen=True, init=False)
class MX(Format):
    """The OCP's microscaling formats: a block shares a power of two, 2**e.

    `element` is a Float of at most 8 bits, or an integer as "int8" or 8. With amax the block's
    largest magnitude and emax = floor(log2(max)), `scale` makes e:
        "floor"  floor(log2(amax)) - emax
        "even"   the same, once amax is rounded to the element's precision
        "rceil"  ceil(log2(amax / max))
        "ceil"   ceil(log2(amax)) - emax
    Blocks run along `axis`, or with None through the flattened array.
    """

    element: Element
    scale: Literal["floor", "even", "rceil", "ceil"]
    block_size: int
    axis: int | None

    def __init__(
        self,
        element: ElementLike,
        scale: Literal["floor", "even", "rceil", "ceil"] = "floor",
        block_size: int = 32,
        axis: int | None = -1,
    ) -> None:
        if scale not in ("floor", "even", "rceil", "ceil"):
            raise ValueError(f"scale must be 'floor', 'even', 'rceil' or 'ceil', not {scale!r}")
        self._settle(
            "MX",
            element=_to_element(element),
            scale=str(scale),
            block_size=_to_size(block_size, "block_size"),
            axis=to_axis(axis),
        )

    @property
    def max(self) -> float:
        """The largest element."""
        element = self.element
        return element.max if isinstance(element, Float) else 2 - 2.0 ** (2 - element)


@dataclass(frozen=True, init=False)
class NV(Format):
    """NVFP4's two levels: a block shares an FP8 E4M3 scale, and the tensor a float32 one.

    `element` is a Float of at most 8 bits. `tensor_scale` is a calibrated one, or 1.0 for a single
    level. None measures it, as the tensor's largest magnitude / (448 * max).
    Blocks run along `axis`, or with None through the flattened array.
    """

    element: Float
    block_size: int
    tensor_scale: float | None
    axis: int | None

    def __init__(
        self,
        element: Float | str | torch.dtype = "fp4_e2m1",
        block_size: int = 16,
        tensor_scale: float | None = None,
        axis: int | None = -1,
    ) -> None:
        found = _to_element(element)
        if not isinstance(found, Float):
            raise ValueError("NV's element must be a float; MX and Grouped take integers")
        if tensor_scale is not None:
            tensor_scale = to_float32(tensor_scale)
            if not 2.0**-120 <= tensor_scale < math.inf:
                raise ValueError("tensor_scale must be finite as a float32, and at least 2**-120")
        self._settle(
            "NV",
            element=found,
            block_size=_to_size(block_size, "block_size"),
            tensor_scale=tensor_scale,
            axis=to_axis(axis),
        )

    @property
    def max(self) -> float:
        """The largest element."""
        return self.element.max


@dataclass(frozen=True)
class Codebook(Format):
    """2 to 256 signed values, as in NF4. A block's float32 scale fits its largest magnitude.

    `values` are kept sorted, with no repeats. A tie goes down. `block_size` may be "row" or
    "tensor". Blocks run along `axis`, or with None through the flattened array.
    """

    values: Sequence[float]
    block_size: GroupSize = 64
    axis: int | None = -1

    def __post_init__(self) -> None:
        values = tuple(sorted({to_float32(value) for value in self.values}))
        if not 2 <= len(values) <= 256 or math.inf in values:
            raise ValueError("a codebook needs 2 to 256 different values, each finite as a float32")
        self._settle(
            "Codebook",
            values=values,
            block_size=_to_size(self.block_size, "block_size", ("row", "tensor")),
            axis=to_axis(self.axis),
        )

    @property
    def max(self) -> float:
        """The largest of `values`."""
        return self.values[-1]


@dataclass(frozen=True, init=False)
class Grouped(Format):
    """Integers or small floats. A group shares a float32 scale, and with `zero_point` an offset.

    `element` is a Float of at most 8 bits, or an integer as "int4" or 4. `group_size` may be "row"
    or "tensor". Groups run along `axis`, or with None through the flattened array.
    """

    element: Element
    group_size: GroupSize
    zero_point: bool
    axis: int | None

    def __init__(
        self,
        element: ElementLike,
        group_size: GroupSize = 32,
        zero_point: bool = False,
        axis: int | None = -1,
    ) -> None:
        self._settle(
            "Grouped",
            element=_to_element(element),
            group_size=_to_size(group_size, "group_size", ("row", "tensor")),
            zero_point=bool(zero_point),
            axis=to_axis(axis),
        )

    @property
    def max(self) -> float:
        """The largest element."""
        element = self.element
        return element.max if isinstance(element, Float) else 2.0 ** (element - 1) - 1


Scaled = Union[MX, NV, Codebook, Grouped]
SCALED = (MX, NV, Codebook, Grouped)

MXFP4 = MX("fp4_e2m1")
MXFP6_E2M3 = MX("fp6_e2m3")
MXFP6_E3M2 = MX("fp6_e3m2")
MXFP8_E4M3 = MX("fp8_e4m3")
MXFP8_E5M2 = MX("fp8_e5m2")
MXINT8 = MX(8)
NVFP4 = NV()
# The quantiles of a normal distribution, from the QLoRA paper's appendix E.
NF4 = Codebook(
    (
        *(-1.0, -0.6961928009986877, -0.5250730514526367, -0.39491748809814453),
        *(-0.28444138169288635, -0.18477343022823334, -0.09105003625154495, 0.0),
        *(0.07958029955625534, 0.16093020141124725, 0.24611230194568634, 0.33791524171829224),
        *(0.44070982933044434, 0.5626170039176941, 0.7229568362236023, 1.0),
    )
)
INT2, INT3, INT4, INT5, INT6, INT7, INT8 = (Grouped(bits) for bits in range(2, 9))

NAMED_SCALED: dict[str, Scaled] = {
    "mxfp4": MXFP4,
    "mxfp6_e2m3": MXFP6_E2M3,
    "mxfp6_e3m2": MXFP6_E3M2,
    "mxfp8_e4m3": MXFP8_E4M3,
    "mxfp8_e5m2": MXFP8_E5M2,
    "mxint8": MXINT8,
    "nvfp4": NVFP4,
    "nf4": NF4,
    **dict(zip(_INTEGER_NAMES, (INT2, INT3, INT4, INT5, INT6, INT7, INT8))),
}
