"""A product with packed weights as the C library takes it, on raw memory. Needs no torch."""

from __future__ import annotations

import ctypes
import functools
import struct
from typing import Literal, Sequence

from . import library
from .kernel import MATRIX, kernel_of
from .library import qk
from .names import name_of
from .scaled_formats import SCALED, Grouped

Activations = Literal["float", "int8"]

_ACTIVATIONS = {"float": library.ACTIVATIONS_FLOAT, "int8": library.ACTIVATIONS_INT8}
# qk_product: its size, the activations, a qk_weights, and then the input, the bias and the output.
_PRODUCT = struct.Struct("IiPQ" + 3 * f"P{MATRIX.size}s")


class Product:
    """All of a product that depends only on the weights' format and shape, and the activations.

    `size` is that of the prepared weights, in bytes. `pack` makes a qk_product from their address
    and size, and then each tensor's address and its packed MATRIX.
    """

    def __init__(self, text: str, rows: int, columns: int, activations: str) -> None:
        self.rows, self.columns = rows, columns
        self.kernel = kernel_of(text, (rows, columns))
        self.size = self._find_size()
        self.pack = functools.partial(_PRODUCT.pack, _PRODUCT.size, self._number_of(activations))

    def _find_size(self) -> int:
        format, weights = self.kernel.format, library.Weights()
        status = library.UNSUPPORTED
        if isinstance(format, SCALED):
            if format.axis not in (-1, 1):
                raise ValueError(
                    f"a layer's blocks run along its inputs, so axis must be -1, not {format.axis}"
                )
            status = qk.qk_weights_describe(*self._matrix(), ctypes.byref(weights))
        if status == library.UNSUPPORTED:
            raise ValueError(
                f"a layer cannot multiply by {name_of(format)}; it takes int4 and int8 in any "
                "groups, and other scaled formats of 4 bits without zero points: nf4, mxfp4, nvfp4"
            )
        library.check_status(status)
        return int(weights.size)

    def _number_of(self, activations: str) -> int:
        if activations not in _ACTIVATIONS:
            raise ValueError(f"activations must be 'float' or 'int8', not {activations!r}")
        format = self.kernel.format
        has_integers = isinstance(format, Grouped) and isinstance(format.element, int)
        if activations == "int8" and not has_integers:
            raise ValueError(
                f"activations='int8' needs int4 or int8 weights, not {name_of(format)}; "
                "use activations='float'"
            )
        return _ACTIVATIONS[activations]

    def _matrix(self) -> tuple[object, int, int]:
        return ctypes.byref(self.kernel.description), self.rows, self.columns

    def prepare(self, parts: Sequence[int], address: int, threads: int) -> None:
        weights = ctypes.byref(library.Weights(address, self.size))
        packed, options = self.kernel.packed(parts), library.options_with(threads)
        library.check_status(qk.qk_weights_prepare(*self._matrix(), packed, weights, options))

    def restore(self, address: int, parts: Sequence[int], threads: int) -> None:
        weights = ctypes.byref(library.Weights(address, self.size))
        packed, options = self.kernel.packed(parts), library.options_with(threads)
        self.check_status(qk.qk_weights_restore(weights, packed, options))

    def check_status(self, status: int) -> None:
        """For a call that read prepared weights."""
        if status == library.INVALID_TENSOR:
            raise self.wrong_weights()
        library.check_status(status)

    def wrong_weights(self) -> RuntimeError:
        return RuntimeError(
            f"these are not the bytes that this version of qkernels prepares for {self.rows} x "
            f"{self.columns} weights in {self.kernel.format.text}; load the layer's state_dict"
        )


product_of = functools.lru_cache(maxsize=1024)(Product)
