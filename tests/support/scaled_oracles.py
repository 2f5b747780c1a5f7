"""Other libraries' scaled formats, each behind the same four calls.

`encode` gives the library's own object, and `decode` takes one. `tensors` gives what that object
holds, as keywords of qkernels.Packed, and `adopt` makes such an object from a Packed.
"""

from typing import NamedTuple

import numpy as np
import torch

from tests.support.kernels import import_ours
from tests.support.rivals import import_rival

TORCHAO_MX = "torchao.prototype.mx_formats.mx_tensor"
TORCHAO_NV = "torchao.prototype.mx_formats.nvfp4_tensor"
TORCHAO_ELEMENTS = {
    "fp4_e2m1": torch.float4_e2m1fn_x2,
    "fp6_e2m3": "fp6_e2m3",
    "fp6_e3m2": "fp6_e3m2",
    "fp8_e4m3": torch.float8_e4m3fn,
    "fp8_e5m2": torch.float8_e5m2,
}


class TorchaoMX(NamedTuple):
    element: str
    scale: str = "floor"
    block_size: int = 32

    def encode(self, values):
        mx = import_rival(TORCHAO_MX)
        mode = mx.ScaleCalculationMode(self.scale)
        return mx.MXTensor.to_mx(values, TORCHAO_ELEMENTS[self.element], self.block_size, mode)

    def decode(self, encoded, dtype=torch.float32):
        return encoded.dequantize(dtype)

    def tensors(self, encoded):
        return {"codes": encoded.qdata, "scales": encoded.scale}

    def adopt(self, packed):
        mx, element = import_rival(TORCHAO_MX), TORCHAO_ELEMENTS[self.element]
        return mx.MXTensor(
            packed.codes.view(element) if self.element.startswith("fp8") else packed.codes,
            packed.scales.view(torch.float8_e8m0fnu),
            element,
            self.block_size,
            torch.float32,
            mx.KernelPreference.EMULATED,
            act_quant_kwargs=None,
            is_swizzled_scales=False,
        )


class TorchaoNV(NamedTuple):
    """`tensor_scale` is as for qkernels.NV. With 1, torchao takes its path for a single level."""

    tensor_scale: object = None

    def encode(self, values):
        nv = import_rival(TORCHAO_NV)
        if self.tensor_scale is None:
            scale = nv.per_tensor_amax_to_scale(values.abs().max())
        else:
            scale = None if self.tensor_scale == 1 else torch.tensor(self.tensor_scale)
        return nv.NVFP4Tensor.to_nvfp4(values, per_tensor_scale=scale)

    def decode(self, encoded, dtype=torch.float32):
        return encoded.dequantize(dtype)

    def tensors(self, encoded):
        scale = torch.tensor(1.0) if encoded.per_tensor_scale is None else encoded.per_tensor_scale
        return {"codes": encoded.qdata, "scales": encoded.scale, "tensor_scale": scale}

    def adopt(self, packed):
        scales = packed.scales.view(torch.float8_e4m3fn)
        return import_rival(TORCHAO_NV).NVFP4Tensor(
            packed.codes, scales, 16, torch.float32, packed.tensor_scale
        )


class BitsandbytesNF4(NamedTuple):
    block_size: int = 64

    def encode(self, values):
        quantize = import_rival("bitsandbytes.functional").quantize_4bit
        return quantize(values, blocksize=self.block_size, quant_type="nf4")

    def decode(self, encoded, dtype=torch.float32):
        codes, state = encoded
        state.dtype = dtype
        return import_rival("bitsandbytes.functional").dequantize_4bit(codes, state)

    def tensors(self, encoded):
        codes, state = encoded
        return {"codes": codes, "scales": state.absmax}

    def adopt(self, packed):
        state = import_rival("bitsandbytes.functional").QuantState(
            packed.scales.flatten(),
            torch.Size(packed.shape),
            blocksize=self.block_size,
            quant_type="nf4",
        )
        return packed.codes.reshape(-1, 1), state


def nf4_values():
    return import_rival("bitsandbytes.functional").get_4bit_type("nf4", device="cpu")


class CompressedTensors(NamedTuple):
    """The arguments are those of qkernels.Grouped: a count of bits or "fp8_e4m3", and so on."""

    element: object
    group_size: object = 32
    zero_point: bool = False

    @property
    def is_float(self):
        return self.element == "fp8_e4m3"

    def arguments(self):
        strategy = {"row": "channel", "tensor": "tensor"}.get(self.group_size, "group")
        return import_rival("compressed_tensors.quantization").QuantizationArgs(
            num_bits=8 if self.is_float else self.element,
            type="float" if self.is_float else "int",
            symmetric=not self.zero_point,
            strategy=strategy,
            group_size=self.group_size if strategy == "group" else None,
        )

    def extremes(self, values):
        """What a min-max observer finds."""
        if self.group_size == "tensor":
            return values.aminmax()
        size = values.shape[-1] if self.group_size == "row" else self.group_size
        return values.unflatten(-1, (-1, size)).aminmax(dim=-1)

    def encode(self, values):
        library, arguments = import_rival("compressed_tensors.quantization"), self.arguments()
        calculate = import_rival("compressed_tensors.quantization.utils").calculate_qparams
        scales, zero_points = calculate(*self.extremes(values), arguments)
        # Its checkpoints leave out the zero points of a symmetric format.
        zero_points = zero_points if self.zero_point else None
        elements = library.quantize(
            values, scales, zero_points, arguments, dtype=arguments.pytorch_dtype()
        )
        return elements, scales, zero_points

    def decode(self, encoded, dtype=torch.float32):
        dequantize = import_rival("compressed_tensors.quantization").dequantize
        return dequantize(*encoded, self.arguments()).to(dtype)

    def tensors(self, encoded):
        elements, scales, zero_points = encoded
        tensors = {"codes": self.pack(elements), "scales": scales}
        if self.zero_point:
            offset = 0 if self.is_float else 2 ** (self.element - 1)
            tensors["zero_points"] = zero_points.view(torch.uint8) + offset
        if self.group_size == "tensor":
            tensors.update({name: tensors[name][0] for name in tensors if name != "codes"})
        return tensors

    def pack(self, elements):
        if self.is_float:
            return elements
        packing = import_rival("compressed_tensors.compressors.pack_quantized.helpers")
        return packing.pack_to_int32(elements, self.element).view(torch.uint8)

    def adopt(self, packed):
        packing = import_rival("compressed_tensors.compressors.pack_quantized.helpers")
        zero_points = packed.zero_points
        if self.is_float:
            elements = packed.codes.view(torch.float8_e4m3fn)
        else:
            words = packed.codes.view(torch.int32)
            elements = packing.unpack_from_int32(words, self.element, torch.Size(packed.shape))
        if self.zero_point:
            offset = 0 if self.is_float else 2 ** (self.element - 1)
            zero_points = (zero_points - offset).view(elements.dtype)
        return elements, packed.scales, zero_points


def round_trip(oracle, values, dtype=torch.float32):
    return oracle.decode(oracle.encode(values), dtype)


def gfloat_round_trip(name, values, dtype=np.float64):
    """Of an MX format. gfloat works out the scale in `dtype`, and always gives float64."""
    gfloat = import_rival("gfloat")
    format = getattr(import_rival("gfloat.formats"), f"format_info_{name}")
    blocks = values.float().numpy().astype(dtype).reshape(-1, 32)
    rounded = [gfloat.quantize_block(format, block, gfloat.compute_scale_amax) for block in blocks]
    return torch.from_numpy(np.stack(rounded)).reshape(values.shape)


def assert_same_bytes(actual, expected, context=None):
    """The shapes and types may differ."""
    actual, expected = (tensor.reshape(-1).view(torch.uint8) for tensor in (actual, expected))
    assert actual.shape == expected.shape, context
    assert torch.equal(actual, expected), (context, (actual != expected).nonzero()[:4].tolist())


def assert_agrees(format, oracle, values, context=None, dtypes=(torch.float32, torch.bfloat16)):
    """The same values and bytes, and each side decodes what the other packed."""
    qkernels = import_ours("qkernels")
    encoded, packed = oracle.encode(values), qkernels.encode(values, format)
    tensors = oracle.tensors(encoded)
    assert set(packed.tensors()) == set(tensors)
    for name, tensor in tensors.items():
        assert_same_bytes(getattr(packed, name), tensor, (context, name))
    adopted = qkernels.Packed(format, values.shape, **tensors)
    for dtype in dtypes:
        expected = oracle.decode(encoded, dtype)
        assert_same_bytes(qkernels.quantize(values, format, dtype=dtype), expected, context)
        assert_same_bytes(qkernels.decode(adopted, dtype=dtype), expected, context)
    # These are bytes that the oracle would not have written itself.
    noisy = qkernels.encode(values, format, "stochastic", seed=1)
    assert_same_bytes(oracle.decode(oracle.adopt(noisy)), qkernels.decode(noisy), context)
