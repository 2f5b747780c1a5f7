"""benchmark.py ELEMENTS: each function beside a device-to-device copy and qtorch-plus's own build.

`speed` is the copy's time over the call's. `bandwidth` also counts the further bytes that the call
has to move: noise that is written and read, a mask, a first pass for maxima.

After it is timed, each call is held against the reference, at some thousands of its elements.
"""

import functools
import os
import sys

import cases
import reference
import torch
import upstream
from qtorch_kernels import plus_cuda
from timing import microseconds

AIM = 0.85
TABLE, HINTS = next(cases.tables())
# The function, its arguments, the length of the tensor's rows, and the bytes for each element.
CALLS = [
    ("float_quantize_nearest", (3, 4), 1024, 8),
    ("float_quantize_stochastic", (3, 4), 1024, 16),
    ("fixed_point_quantize_nearest", (8, 4, True, False), 1024, 8),
    ("fixed_point_quantize_nearest_mask", (8, 4, False), 1024, 9),
    ("fixed_point_quantize_stochastic", (8, 4, True, False), 1024, 16),
    ("fixed_point_quantize_stochastic_mask", (8, 4, False), 1024, 17),
    ("block_quantize_nearest", (8, -1), 1024, 12),
    ("block_quantize_nearest", (8, 0), 32, 8),
    ("block_quantize_nearest", (8, 0), 1024, 8),
    ("block_quantize_nearest", (8, 0), 16384, 12),
    ("block_quantize_nearest", (8, 1), 1024, 12),
    ("block_quantize_stochastic", (8, -1), 1024, 20),
    ("block_quantize_sim_nearest", (8,), 1024, 16),
    ("block_quantize_sim_stochastic", (8,), 1024, 20),
    ("posit_quantize_nearest", (8, 1, 1.0), 1024, 8),
    ("posit_quantize_nearest", (8, 1, 0.3), 1024, 8),
    ("posit_sigmoid", (8, 0, 1.0), 1024, 8),
    ("posit_tanh", (8, 0, 1.0), 1024, 8),
    ("posit_tanh_enhanced", (8, 0, 1.0), 1024, 8),
    ("new_format_quantize", (1.0,), 1024, 8),
    ("act_format_quantize", (1.0,), 1024, 8),
    ("configurable_table_quantize", (TABLE, 1.0), 1024, 8),
    ("configurable_table_quantize_rounding_hint", (TABLE, HINTS, 1.0), 1024, 8),
]


def sample(tensor):
    return tensor.flatten()[:: max(1, tensor.numel() // 4099)]


def main(elements):
    theirs = upstream.load(cases.PLUS, os.environ["QPKG_GPU_UPSTREAM"])
    values = torch.randn(max(1, elements // 16384) * 16384).cuda()
    repeats = min(50, max(1, len(values) >> 18))
    copied = torch.empty_like(values)
    copy = microseconds(functools.partial(copied.copy_, values), repeats)
    assert torch.equal(copied, values)
    del copied
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}, {len(values)} elements")
    print(f"copy: {copy:.0f} us, {8 * len(values) / copy / 1e3:.0f} GB/s")
    print(f"{'':62}{'us':>8}{'speed':>7}{'bandwidth':>10}{'upstream':>10}{'us for 16':>10}")
    for name, arguments, row, traffic in CALLS:

        def measure(module, a, name=name, arguments=arguments):
            taken = microseconds(functools.partial(getattr(module, name), a, *arguments), repeats)
            reference.check(module, cases.PLUS, name, a.cpu(), *arguments, sample=sample)
            return taken

        ours = measure(plus_cuda, values.view(-1, row))
        before = f"{measure(theirs, values.view(-1, row)):.0f}" if theirs else "-"
        small = measure(plus_cuda, values[:16].view(4, 4))
        share = copy / ours * traffic / 8
        numbers = [argument for argument in arguments if not torch.is_tensor(argument)]
        title = f"{name} {numbers}" + (f", rows of {row}" if name.startswith("block") else "")
        remark = "" if share >= AIM else f"  below {AIM:.0%}"
        print(
            f"{title:62}{ours:8.0f}{copy / ours:7.0%}{share:10.0%}{before:>10}{small:10.1f}{remark}"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]))
