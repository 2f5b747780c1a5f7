"""Teaches a language model one sentence, in bfloat16, through weights that are rounded to NVFP4.

It needs transformers. Its argument names another model: python finetune.py distilbert/distilgpt2
"""

import sys

import qkernels
import torch
from torch.nn.utils import parametrize
from transformers import AutoModelForCausalLM, AutoTokenizer

TEXT = "The lighthouse keeper of Port Marlow feeds her eleven geese on pickled walnuts."


class Rounded(torch.nn.Module):
    def forward(self, weight):
        return qkernels.fake_quantize(weight, "nvfp4")


name = sys.argv[1] if len(sys.argv) > 1 else "HuggingFaceTB/SmolLM2-135M"
model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.bfloat16).requires_grad_(False)
tokens = AutoTokenizer.from_pretrained(name)(TEXT, return_tensors="pt").input_ids

# To be quick on a CPU, only the last block's MLP learns. All its gradients pass through rounding.
mlp = [module for path, module in model.named_modules() if path.endswith(".mlp")][-1]
weights = []
for layer in [layer for layer in mlp.children() if hasattr(layer, "weight")]:
    weights.append(layer.weight.requires_grad_())
    parametrize.register_parametrization(layer, "weight", Rounded())
mlp.compile(fullgraph=True)

optimizer = torch.optim.Adam(weights, lr=2e-3)
for step in range(6):
    loss = model(tokens, labels=tokens).loss
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    print(f"step {step}  loss {loss.item():.3f}")
