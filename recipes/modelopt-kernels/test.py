"""Fake-quantizes tensors on a GPU with each of modelopt's extensions."""

import contextlib
from unittest import mock

import torch
from modelopt.torch.quantization import extensions, tensor_quant
from modelopt.torch.quantization.ggml import dequantize_q8_0, quantize_q8_0


@contextlib.contextmanager
def calling(get_extension, function):
    extension = get_extension(raise_if_failed=True)
    with mock.patch.object(extension, function, wraps=getattr(extension, function)) as spy:
        yield
    assert spy.called, f"modelopt fell back, and did not call {function}"


def e4m3(x):
    return x.to(torch.float8_e4m3fn).float()


def results(device):
    """Each scale is a power of two, so that it rounds nothing and the results are exact."""
    torch.manual_seed(0)
    x = (30 * torch.randn(8, 64)).clamp(-127, 127)
    x[:, ::32] = 127
    x = x.to(device)
    amax = torch.tensor(127.0, device=device)
    found = {}
    with calling(extensions.get_cuda_ext, "fake_tensor_quant"):
        found["int8"] = tensor_quant.fake_tensor_quant(x, amax)
    with calling(extensions.get_cuda_ext_fp8, "fake_e4m3fy"):
        found["fp8"] = tensor_quant.scaled_e4m3(x, torch.full_like(amax, 224), None, 4, 3)
    with calling(extensions.get_cuda_ext_mx, "fused_amax_convert"):
        found["mxfp8"] = tensor_quant.dynamic_block_quant(x, 32, None, None, (4, 3), (8, 0))
    with calling(extensions.get_cuda_ext_ggml, "q8_0_pack"):
        found["q8_0"] = dequantize_q8_0(*quantize_q8_0(x), dtype=torch.float32)
    fp8 = e4m3(2 * x) / 2
    expected = {"int8": x.round(), "fp8": fp8, "mxfp8": fp8, "q8_0": x.round()}
    torch.testing.assert_close(found, expected, rtol=0, atol=0)
    return found


if __name__ == "__main__" and torch.cuda.is_available():
    results("cuda")
