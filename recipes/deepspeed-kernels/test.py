"""Trains with DeepSpeed's CPUAdam, and rounds with its quantizer. Neither has a fallback."""

import torch
from deepspeed.ops.adam import DeepSpeedCPUAdam


def trained(optimizer_class, **options):
    generator = torch.Generator().manual_seed(0)
    # Long enough for the unrolled vector loops, and with a tail for the scalar one.
    weight = torch.nn.Parameter(torch.randn(4099, generator=generator))
    optimizer = optimizer_class([weight], lr=0.01, weight_decay=0.1, **options)
    for _ in range(5):
        weight.grad = torch.randn(weight.shape, generator=generator)
        optimizer.step()
    return weight.detach()


def adam_results():
    found = {}
    for plain in (torch.optim.AdamW, torch.optim.Adam):
        found[plain.__name__] = trained(DeepSpeedCPUAdam, adamw_mode=plain is torch.optim.AdamW)
        torch.testing.assert_close(found[plain.__name__], trained(plain), rtol=1e-4, atol=1e-5)
    return found


def quantizer_results():
    from deepspeed.ops.op_builder import QuantizerBuilder

    quantizer, found = QuantizerBuilder().load(), {}
    x = torch.randn(16, 256, generator=torch.Generator().manual_seed(0)).half().cuda()
    for bits in (8, 4):
        codes, scales = quantizer.quantize(x, len(x), bits, quantizer.Symmetric)
        restored = quantizer.dequantize_fp32(codes, scales, len(x), bits, quantizer.Symmetric)
        half = 2 ** (bits - 1)
        step = x.float().abs().amax(1, keepdim=True) / half
        torch.testing.assert_close(scales, step)
        # Fast division may round a value near a tie either way.
        error = (restored / step - (x.float() / step).clamp(-half, half - 1)).abs()
        assert error.max() <= 0.501
        found[f"int{bits}"] = restored
    return found


def results(device):
    return adam_results() if device == "cpu" else quantizer_results()


if __name__ == "__main__":
    results("cpu")
    if torch.cuda.is_available():
        results("cuda")
