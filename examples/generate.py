"""Packs a language model's linear layers as int4, generates with it, and saves and loads it.

It needs transformers. Its argument names another model: python generate.py distilbert/distilgpt2
"""

import multiprocessing
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor

import qkernels
import torch
from safetensors.torch import load_model, save_model
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

PROMPT = "The ferry left the harbour at six in the morning, and"
NEW_TOKENS = 32


def generate(label, model, tokenizer):
    prompt = tokenizer(PROMPT, return_tensors="pt")
    options = {"do_sample": False, "pad_token_id": tokenizer.eos_token_id}
    model.generate(**prompt, **options, max_new_tokens=1)  # the first call is slower
    start = time.perf_counter()
    tokens = model.generate(
        **prompt, **options, min_new_tokens=NEW_TOKENS, max_new_tokens=NEW_TOKENS
    )
    print(f"{label}, tokens a second: {NEW_TOKENS / (time.perf_counter() - start):.1f}")
    print(f"{label}, text: {tokenizer.decode(tokens[0])!a}", flush=True)


def print_sizes(model):
    layers = [layer for layer in model.modules() if isinstance(layer, qkernels.nn.Linear)]
    count = sum(layer.in_features * layer.out_features for layer in layers)
    held = sum(buffer.nbytes for layer in layers for buffer in layer.buffers())
    print(f"float32, MB of linear weights: {4 * count / 1e6:.1f}")
    print(f"int4, MB of linear weights: {held / 1e6:.1f}")


def load_and_generate(name, path):
    """Needs no float weights: the model is made from its configuration, and converted alike."""
    model = AutoModelForCausalLM.from_config(AutoConfig.from_pretrained(name), dtype=torch.float32)
    load_model(qkernels.nn.convert(model.eval(), "int4"), path)
    generate("loaded", model, AutoTokenizer.from_pretrained(name))


def main(name="HuggingFaceTB/SmolLM2-135M"):
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(name)
    generate("float32", model, tokenizer)

    qkernels.nn.convert(model, "int4")
    print_sizes(model)
    generate("int4", model, tokenizer)

    with tempfile.TemporaryDirectory() as folder:
        save_model(model, path := f"{folder}/int4.safetensors")
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as another_process:
            another_process.submit(load_and_generate, name, path).result()


if __name__ == "__main__":
    main(*sys.argv[1:])
