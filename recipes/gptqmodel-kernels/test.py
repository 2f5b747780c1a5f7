"""Packs and dequantizes weights with GPTQModel on the CPU, and multiplies by them with Marlin."""

import torch
from gptqmodel.nn_modules.qlinear.torch import TorchLinear
from gptqmodel.quantization.dtype import dequantize_f4_e2m1, dequantize_fp8

INPUTS, OUTPUTS, GROUP = 256, 128, 64
E2M1 = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])


def through(operator, function, *positional, **named):
    """GPTQModel falls back to plain torch in silence, so the operator must be seen to run."""
    with torch.autograd.profiler.profile() as profile:
        result = function(*positional, **named)
    assert operator in {event.name for event in profile.function_events}, operator
    return result


def layer_options(bits):
    shape = {"in_features": INPUTS, "out_features": OUTPUTS}
    return {"bits": bits, "group_size": GROUP, "sym": True, "desc_act": False, **shape}


def packed_layer(bits):
    """With its weights, which lie on the grid, and their codes."""
    generator = torch.Generator().manual_seed(bits)
    codes = torch.randint(2**bits, (OUTPUTS, INPUTS), generator=generator)
    scales = 2.0 ** -torch.randint(bits, bits + 3, (OUTPUTS, INPUTS // GROUP), generator=generator)
    zeros = torch.full_like(scales, 2 ** (bits - 1))
    linear = torch.nn.Linear(INPUTS, OUTPUTS, bias=False)
    linear.weight.data = (codes - 2 ** (bits - 1)) * scales.repeat_interleave(GROUP, 1)
    layer, groups = TorchLinear(**layer_options(bits)), torch.arange(INPUTS) // GROUP
    through("gptqmodel::pack_block_cpu", layer.pack_block, linear, scales, zeros, groups)
    return layer, linear.weight.data, codes


def cpu_results():
    found, generator = {}, torch.Generator().manual_seed(0)
    for bits in (4, 8):
        layer, _, codes = packed_layer(bits)
        fields = codes.T.reshape(-1, 32 // bits, OUTPUTS) << torch.arange(0, 32, bits)[:, None]
        assert torch.equal(layer.qweight, fields.sum(1).to(torch.int32))
        found[f"int{bits}"] = layer.qweight
    # For most other shapes of FP8's scales, GPTQModel prefers plain torch.
    scale = 2.0 ** torch.randint(-3, 3, (32, 8), generator=generator)
    spread = scale.repeat_interleave(16, 1)
    fp8 = torch.randn(32, 128, generator=generator).to(torch.float8_e4m3fn)
    found["fp8"] = through("gptqmodel_floatx::dequantize_fp8_cpu", dequantize_fp8, fp8, scale=scale)
    assert torch.equal(found["fp8"].float(), fp8.float() * spread)
    codes = torch.randint(16, (32, 128), generator=generator)
    fp4 = (codes[:, ::2] | codes[:, 1::2] << 4).to(torch.uint8)
    operator = "gptqmodel_floatx::dequantize_fp4_cpu"
    found["fp4"] = through(operator, dequantize_f4_e2m1, fp4, scale=scale)
    assert torch.equal(found["fp4"].float(), E2M1[codes] * spread)
    return found


def marlin_result(bits, dtype):
    """MarlinLinear has no fallback."""
    from gptqmodel.nn_modules.qlinear.marlin import MarlinLinear

    packed, weight, _ = packed_layer(bits)
    layer = MarlinLinear(**layer_options(bits), dtype=dtype)
    for name in ("qweight", "scales", "g_idx"):
        getattr(layer, name).data.copy_(getattr(packed, name))
    layer.cuda().post_init()
    x = torch.randn(5, INPUTS, generator=torch.Generator().manual_seed(0)).to(dtype)
    result = layer(x.cuda())
    torch.testing.assert_close(result.float().cpu(), x.float() @ weight.T, rtol=0.02, atol=0.05)
    return result


def results(device):
    if device == "cpu":
        return cpu_results()
    dtypes = [torch.float16, torch.bfloat16][: 1 + (torch.cuda.get_device_capability() >= (8, 0))]
    return {f"int{bits} {dtype}": marlin_result(bits, dtype) for bits in (4, 8) for dtype in dtypes}


if __name__ == "__main__":
    results("cpu")
    if torch.cuda.is_available():
        results("cuda")
