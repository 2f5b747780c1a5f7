"""Rolls a quantized tensor, after `qpkg install qroll`."""

import qroll  # noqa: F401
import torch

values = torch.tensor([[1.0, 2.0], [30.0, 40.0]])
scales, zero_points = torch.tensor([0.5, 10.0]), torch.tensor([0, 0])
rows = torch.quantize_per_channel(values, scales, zero_points, 0, torch.qint8)

rolled = torch.roll(rows, 1, 0)
print(rolled.dequantize().tolist())  # [[30.0, 40.0], [1.0, 2.0]]
print(rolled.q_per_channel_scales().tolist())  # [10.0, 0.5]
