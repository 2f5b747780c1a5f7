"""Checks that the operator is registered, and rolls."""

import qroll  # noqa: F401
import torch

values = torch.quantize_per_tensor(torch.tensor([1.0, 2.0, 3.0]), 0.5, 0, torch.qint8)
assert torch.roll(values, 1).dequantize().tolist() == [3, 1, 2]
assert torch.ops.quantized.roll(values, [-1], [0]).dequantize().tolist() == [2, 3, 1]
