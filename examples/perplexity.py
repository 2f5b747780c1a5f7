"""Rounds a language model's linear weights to each format, and prints its perplexity on a text.

It needs transformers. Its argument names another model: python perplexity.py distilbert/distilgpt2
"""

import sys

import qkernels
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.pytorch_utils import Conv1D

TEXT = (
    "The ferry left the harbour at six in the morning, when the fog was still lying on the water. "
    "Most of the passengers were farmers on their way to the market, and they had brought baskets "
    "of apples, eggs and cheese. The captain had made the same crossing every day for thirty "
    "years, and he no longer needed a map. He listened for the bell on the northern shore, and "
    "turned the wheel a little to the left whenever it grew louder. By the time the sun came out, "
    "the children could see the roofs of the town, and the smell of fresh bread had reached the "
    "boat."
)
FORMATS = {
    "fp8 by row": qkernels.Grouped("fp8_e4m3", group_size="row"),
    "int8": "int8",
    "mxint8": "mxint8",
    "mxfp8_e4m3": "mxfp8_e4m3",
    "mxfp8_e5m2": "mxfp8_e5m2",
    "mxfp6_e2m3": "mxfp6_e2m3",
    "mxfp6_e3m2": "mxfp6_e3m2",
    "nvfp4": "nvfp4",
    "nf4": "nf4",
    "int4 with zero points": qkernels.Grouped(4, zero_point=True),
    "int4": "int4",
    "mxfp4": "mxfp4",
    "int3": "int3",
    "fp4 with no scale": "fp4_e2m1",
}

name = sys.argv[1] if len(sys.argv) > 1 else "HuggingFaceTB/SmolLM2-135M"
model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).requires_grad_(False)
tokens = AutoTokenizer.from_pretrained(name)(TEXT, return_tensors="pt").input_ids

# Blocks run along a layer's inputs. GPT-2's linear layers, called Conv1D, have those first.
weights = [
    layer.weight.T if isinstance(layer, Conv1D) else layer.weight
    for layer in model.base_model.modules()
    if isinstance(layer, (torch.nn.Linear, Conv1D))
]
originals = [weight.clone() for weight in weights]


def report(label):
    print(f"{label:22} {model(tokens, labels=tokens).loss.exp():12.2f}")


report("unrounded")
for label, format in FORMATS.items():
    for weight, original in zip(weights, originals):
        weight.copy_(qkernels.quantize(original, format))
    report(label)
