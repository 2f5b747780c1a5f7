"""An array in a narrow format: its codes and scales."""

from __future__ import annotations

import json
import operator
from dataclasses import dataclass
from math import prod
from typing import TYPE_CHECKING, Any, Generic, Mapping, Sequence, TypeVar

from .formats import FLOAT_SPELLINGS, Float, Format
from .layout import (
    PART_NAMES,
    Part,
    check_parts,
    code_bits_of,
    dtype_name,
    group_size_of,
    is_tensor,
    parts_of,
    split_rows,
)
from .names import FormatLike, find_format, parse_format
from .scaled_formats import MX, NV

if TYPE_CHECKING:
    import torch

Array = TypeVar("Array")
Other = TypeVar("Other")


@dataclass(frozen=True, init=False, eq=False)
class Packed(Generic[Array]):
    """What `encode` makes of an array of `shape`, in torch tensors or in numpy arrays.

    codes         uint8, [*other axes, bytes of a row]. The format's axis is last.
    scales        [*other axes, groups of a row], or 0-d for "tensor". uint8 for MX (E8M0) and
                  NV (E4M3), float32 for Codebook and Grouped, and None for a plain Float.
    zero_points   uint8 and shaped as the scales, or None
    tensor_scale  float32 and 0-d for NV, or None. It defaults to the format's, if that has one.

    Codes and scales may be given in the dtype that names them, such as float8_e8m0fnu, or flat
    where rows hold whole groups and bytes. They are then viewed as above, and never copied.
    """

    format: Format
    shape: tuple[int, ...]
    codes: Array
    scales: Array | None
    zero_points: Array | None
    tensor_scale: Array | None

    def __init__(
        self,
        format: FormatLike,
        shape: Sequence[int],
        codes: Array,
        scales: Array | None = None,
        zero_points: Array | None = None,
        tensor_scale: Array | None = None,
        *,
        _check: object = True,  # False for our own arrays. As a bool, mypy would refuse `**arrays`.
    ) -> None:
        arrays = [codes, scales, zero_points, tensor_scale]
        if _check:
            format = find_format(format)
            # torch's symbolic lengths stay symbolic.
            shape = tuple([n if _is_length(n) else operator.index(n) for n in shape])
            arrays = _to_parts(format, shape, arrays)
        for name, value in zip(("format", "shape", *PART_NAMES), (format, shape, *arrays)):
            object.__setattr__(self, name, value)

    @property
    def nbytes(self) -> int:
        """The size of all its arrays."""
        arrays: Any = self.tensors().values()
        return sum([array.nbytes for array in arrays])

    def to(self: Packed[torch.Tensor], device: torch.device | str | int) -> Packed[torch.Tensor]:
        """The same, with its tensors on `device`."""
        if not is_tensor(self.codes):
            raise TypeError("numpy arrays have no other device; make a Packed of torch tensors")
        moved = {name: tensor.to(device=device) for name, tensor in self.tensors().items()}
        return Packed(self.format, self.shape, **moved)

    def tensors(self, prefix: str = "") -> dict[str, Array]:
        """Its arrays by name, for safetensors' `save_file`. `prefix` lets one file hold many."""
        arrays = self.codes, self.scales, self.zero_points, self.tensor_scale
        return {prefix + name: one for name, one in zip(PART_NAMES, arrays) if one is not None}

    def metadata(self, prefix: str = "") -> dict[str, str]:
        """Its format and shape, for safetensors' `save_file`."""
        shape = json.dumps(self.shape)
        return {f"{prefix}qkernels.format": self.format.text, f"{prefix}qkernels.shape": shape}

    @staticmethod
    def from_tensors(
        tensors: Mapping[str, Other], metadata: Mapping[str, str] | None, prefix: str = ""
    ) -> Packed[Other]:
        """The Packed whose `tensors` and `metadata` these are, or include."""
        keys = f"{prefix}qkernels.format", f"{prefix}qkernels.shape"
        if metadata is None or not all(key in metadata for key in keys):
            raise ValueError(
                f"the metadata lacks {keys[0]!r} or {keys[1]!r}; "
                "save `packed.metadata()` with the tensors, and load with the same prefix"
            )
        try:
            shape = [operator.index(length) for length in json.loads(metadata[keys[1]])]
        except (TypeError, ValueError, RecursionError):
            raise ValueError(f"{keys[1]!r} in the metadata is no list of lengths") from None
        arrays: list[Any] = [tensors.get(prefix + name) for name in PART_NAMES]
        return Packed(parse_format(metadata[keys[0]]), shape, *arrays)

    def __getstate__(self) -> dict[str, Any]:
        arrays = {name: _to_loadable(array) for name, array in self.tensors().items()}
        return {"format": self.format, "shape": self.shape, **arrays}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """What is loaded is checked as what is made."""
        arrays = [_from_loadable(state.get(name)) for name in PART_NAMES]
        self.__init__(state["format"], state["shape"], *arrays)  # type: ignore[misc]


def _to_parts(format: Format, shape: Sequence[int], arrays: list[Any]) -> list[Any]:
    """Views the arrays as the parts that `format` has, or raises."""
    codes = arrays[0]
    for index, part in enumerate(parts_of(format, shape)):
        if part is not None and arrays[index] is not None:
            name = PART_NAMES[index]
            array = _to_array(name, arrays[index], codes)
            arrays[index] = _in_shape(_as_bytes(name, array, format), part, format, shape)
    if isinstance(format, NV) and format.tensor_scale and arrays[3] is None:
        arrays[3] = None if codes is None else _scalar_beside(codes, format.tensor_scale)
    check_parts(format, shape, arrays)
    return arrays


def _to_loadable(array: Any) -> Any:
    """torch.load's `weights_only` refuses numpy's arrays, but not their bytes."""
    return array if is_tensor(array) else (bytearray(array.tobytes()), array.dtype.str, array.shape)


def _from_loadable(saved: Any) -> Any:
    if not isinstance(saved, tuple):
        return saved
    import numpy

    data, dtype, shape = saved
    return numpy.frombuffer(data, dtype).reshape(shape)


def _is_length(length: object) -> bool:
    return type(length) is int or type(length).__name__ == "SymInt"


def _to_array(name: str, array: Any, codes: Any) -> Any:
    if not (is_tensor(array) or hasattr(array, "__array_interface__")):
        raise TypeError(
            f"{name} must be a torch tensor or a numpy array, not {type(array).__name__}"
        )
    if codes is not None and is_tensor(array) != is_tensor(codes):
        raise TypeError(f"codes and {name} must both be torch tensors, or both numpy arrays")
    if is_tensor(array):
        return array
    import numpy

    return numpy.asarray(array)


def _scalar_beside(codes: Any, value: float) -> Any:
    if is_tensor(codes):
        import torch

        return torch.full((), value, dtype=torch.float32, device=codes.device)
    import numpy

    return numpy.array(value, numpy.float32)


def _names_the_bytes(name: str, dtype: str, format: Format) -> bool:
    if name == "scales":
        return dtype == {MX: "float8_e8m0fnu", NV: "float8_e4m3fn"}.get(type(format))
    element = getattr(format, "element", format)
    if isinstance(element, Float) and dtype in FLOAT_SPELLINGS:
        return name == "codes" and FLOAT_SPELLINGS[dtype].saturating() == element.saturating()
    return name == "codes" and dtype == "int8" and isinstance(format, MX) and element == 8


def _as_bytes(name: str, array: Any, format: Format) -> Any:
    if not _names_the_bytes(name, dtype_name(array), format):
        return array
    if not is_tensor(array):
        return array.view("uint8")
    import torch

    return array.view(torch.uint8)


def _in_shape(array: Any, part: Part, format: Format, shape: Sequence[int]) -> Any:
    """Views a flat array in the part's shape, if flattening the values moves no group or byte."""
    count = prod(part.shape)
    if tuple(array.shape) == part.shape or tuple(array.shape) not in ((count,), (count, 1)):
        return array
    others, columns = split_rows(format, shape)
    size = group_size_of(format)
    is_last = getattr(format, "axis", -1) in (None, -1, len(shape) - 1)
    is_whole = columns * code_bits_of(format) % 8 == 0 and not (
        isinstance(size, int) and columns % size
    )
    if count == 1 or prod(others) == 1 or (is_last and is_whole):
        return array.reshape(part.shape)
    return array
