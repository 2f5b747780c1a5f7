"""Other libraries' scaled formats, each behind the same three calls.

`encode` gives the library's own object, and `decode` takes one. `tensors` gives what that object
holds, in the library's types and shapes, as keywords of qkernels.Packed.
"""

from typing import NamedTuple

import torch

from tests.support.rivals import import_rival

mx_tensor = import_rival("torchao.prototype.mx_formats.mx_tensor")
nvfp4_tensor = import_rival("torchao.prototype.mx_formats.nvfp4_tensor")
bitsandbytes = import_rival("bitsandbytes.functional")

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
        mode = mx_tensor.ScaleCalculationMode(self.scale)
        element = TORCHAO_ELEMENTS[self.element]
        return mx_tensor.MXTensor.to_mx(values, element, self.block_size, mode)

    def decode(self, encoded, dtype=torch.float32):
        return encoded.dequantize(dtype)

    def tensors(self, encoded):
        return {"codes": encoded.qdata, "scales": encoded.scale}


class TorchaoNV(NamedTuple):
    """`tensor_scale` is as for qkernels.NV. With 1, torchao takes its path for a single level."""

    tensor_scale: object = None

    def encode(self, values):
        if self.tensor_scale is None:
            scale = nvfp4_tensor.per_tensor_amax_to_scale(values.abs().max())
        else:
            scale = None if self.tensor_scale == 1 else torch.tensor(self.tensor_scale)
        return nvfp4_tensor.NVFP4Tensor.to_nvfp4(values, per_tensor_scale=scale)

    def decode(self, encoded, dtype=torch.float32):
        return encoded.dequantize(dtype)

    def tensors(self, encoded):
        scale = torch.tensor(1.0) if encoded.per_tensor_scale is None else encoded.per_tensor_scale
        return {"codes": encoded.qdata, "scales": encoded.scale, "tensor_scale": scale}


class BitsandbytesNF4(NamedTuple):
    block_size: int = 64

    def encode(self, values):
        return bitsandbytes.quantize_4bit(values, blocksize=self.block_size, quant_type="nf4")

    def decode(self, encoded, dtype=torch.float32):
        codes, state = encoded
        state.dtype = dtype
        return bitsandbytes.dequantize_4bit(codes, state)

    def tensors(self, encoded):
        codes, state = encoded
        return {"codes": codes, "scales": state.absmax}


def round_trip(oracle, values, dtype=torch.float32):
    return oracle.decode(oracle.encode(values), dtype)
