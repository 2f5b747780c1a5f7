"""Trains a small network in 8 bits with qtorch, unmodified, and with nothing compiled at import."""

import torch
from qtorch import FixedPoint, FloatingPoint
from qtorch.optim import OptimLP
from qtorch.quant import Quantizer, quantizer

torch.manual_seed(0)
activations = FloatingPoint(exp=5, man=2)
weights = FixedPoint(wl=8, fl=5)

model = torch.nn.Sequential(
    torch.nn.Linear(2, 32),
    torch.nn.ReLU(),
    Quantizer(forward_number=activations, backward_number=activations),
    torch.nn.Linear(32, 2),
)
optimizer = OptimLP(
    torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9),
    weight_quant=quantizer(forward_number=weights, forward_rounding="stochastic"),
    grad_quant=quantizer(forward_number=activations, forward_rounding="nearest"),
)

# Is the point inside the unit circle?
points = torch.randn(512, 2)
labels = (points.norm(dim=1) < 1).long()

for step in range(201):
    loss = torch.nn.functional.cross_entropy(model(points), labels)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if step % 50 == 0:
        print(f"step {step:3}  loss {loss.item():.4f}")
