"""Each failure of an operator is an exception with its message, and the next call works."""

import importlib
import re

import torch

importlib.import_module("stable")
torch.set_num_threads(2)
values = torch.arange(100.0)
for first, words in [
    (-1, "the operator's check, of 100 values"),
    (-2, "the shim's check"),
    (-3, "unknown exception"),
    (-4, "API call failed"),
    # Where torch itself catches it, torch 2.10 keeps no message.
    (-5, "the last thread's check|torch_parallel_for"),
]:
    try:
        torch.ops.stable.twice(torch.full((100,), float(first)))
        said = "nothing"
    except RuntimeError as error:
        said = str(error)
    assert re.search(words, said), (words, said)
    assert torch.equal(torch.ops.stable.twice(values), values * 2)
assert torch.equal(torch.ops.stable.ones(values), torch.ones(100))
print(torch.__version__.partition("+")[0])
