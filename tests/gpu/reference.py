"""What each function must give: tests/kernels/reference.c, and the rules that only CUDA has."""

import ctypes
import functools
import math
import os
from ctypes import c_float, c_int, c_size_t, c_void_p

import cases
import torch

NEAREST, DOWN, UP = range(3)
DIALECTS = {"qtorch-0.2.0": 1, "qtorch-0.3.0": 2, "qtorch-plus-0.2.0": 1}
ACTIVATIONS = {"posit_sigmoid": 1, "posit_tanh": 2, "posit_tanh_enhanced": 3}
STEPS = [*range(3, 11), 12, 14, 16, 18, 20, 24, 28, 32, 36, 48, 64, 96, 128, 256]
WEIGHTS = torch.tensor([2.0**power for power in range(-16, -6)] + [step / 256 for step in STEPS])
TABLES = {"new_format_quantize": WEIGHTS, "act_format_quantize": 16 * WEIGHTS}
PARAMETERS = {
    "float": (c_float, c_int, c_int, c_int, c_int),
    "block": (c_float, c_float, c_int, c_int),
    "posit": (c_float, c_int, c_int, c_float),
    "activation": (c_float, c_int, c_int),
    "table": (c_float, c_void_p, c_void_p, c_size_t, c_float),
}
TAKE_RANDOM_WORDS = ("float_quantize_stochastic", "block_quantize_stochastic")
LIBRARY = ctypes.CDLL(os.path.join(os.environ["QPKG_GPU_KIT"], "reference.so"))


def by_element(family, tensors, *rest):
    function = getattr(LIBRARY, f"reference_{family}")
    function.argtypes, function.restype = PARAMETERS[family], c_float
    columns = [tensor.flatten().tolist() for tensor in tensors]
    return torch.tensor([function(*row, *rest) for row in zip(*columns)]).view(tensors[0].shape)


def block_maxima(a, dim):
    others = [other for other in range(a.dim()) if other != dim]
    return a.abs().amax(others, keepdim=True).expand_as(a)


def to_steps(a, fraction_bits, noise):
    exact = a * 2.0**fraction_bits
    if noise is None:
        steps = (exact.double().abs() + 0.5).floor().copysign(exact.double())
    else:
        steps = ((exact + noise).double() - 0.5).round()
    return (steps * 2.0**-fraction_bits).float()


def fixed(a, noise, wl, fl, clamp, symmetric):
    rounded = to_steps(a, fl, noise)
    limit = torch.tensor(2.0 ** (wl - fl - 1) if clamp else math.inf)
    low, high = 2.0**-fl * symmetric - limit, limit - 2.0**-fl
    clamped = torch.where(rounded < low, low, torch.where(rounded > high, high, rounded))
    return [clamped, ((rounded < low) | (rounded > high)).to(torch.uint8)]


def look_up(a, table, *rest):
    *hints, scale = rest
    addresses = table.data_ptr(), hints[0].data_ptr() if hints else None
    return by_element("table", [a], *addresses, len(table), scale)


def expected(release, name, whole, arguments, sample, noise, direction):
    """The results as a list. Fixed point takes `noise`, or None; floats and blocks a direction."""
    a = sample(whole)
    if name.startswith("float"):
        return [by_element("float", [a], *reversed(arguments), DIALECTS[release], direction)]
    if name.endswith("_mask"):
        return fixed(a, noise, *arguments[:2], True, arguments[2])
    if name.startswith("fixed"):
        return fixed(a, noise, *arguments)[:1]
    if name.startswith("block_quantize_sim"):
        return [to_steps(a, arguments[0] - 1 - math.frexp(whole.abs().max())[1], noise)]
    if name.startswith("block"):
        maxima = sample(block_maxima(whole, arguments[1]))
        return [by_element("block", [a, maxima], arguments[0], direction)]
    if name in ACTIVATIONS:
        return [by_element("activation", [a], arguments[0], ACTIVATIONS[name])]
    if name.startswith("posit"):
        return [by_element("posit", [a], *arguments)]
    return [look_up(a, *([TABLES[name]] if name in TABLES else []), *arguments)]


def check(module, release, name, a, *arguments, sample=lambda tensor: tensor):
    """Calls a function on the GPU, and compares the elements that `sample` takes of a tensor."""
    actual = [sample(each) for each in cases.seeded(getattr(module, name), a.cuda(), *arguments)]
    expect = functools.partial(expected, release, name, a, arguments, sample)
    if name in TAKE_RANDOM_WORDS:
        (down,), (up,) = expect(None, DOWN), expect(None, UP)
        cases.assert_same(actual, [torch.where(cases.same_values(actual[0], up), up, down)])
    else:
        noise = sample(cases.seeded(torch.rand_like, a.cuda())[0]) if "stochastic" in name else None
        cases.assert_same(actual, expect(noise, NEAREST))
