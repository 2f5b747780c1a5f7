"""Training: fake_quantize, nn.Quantizer, and qtorch's functions on narrow types."""

import copy
import importlib
import math
import sys

import pytest
import torch
from torch.autograd import forward_ad

from tests.support.kernels import import_ours
from tests.support.qtorch_oracle import RELEASES, load_replacement, release_folder
from tests.support.tensors import assert_same_bits

qkernels = import_ours("qkernels")
quantize, fake_quantize = qkernels.quantize, qkernels.fake_quantize

VALUES, GRADIENT = torch.randn(2, 4, 32, generator=torch.Generator().manual_seed(1))
EXTREMES = torch.tensor([1.3, -3.4e38, 1e12, math.inf, -math.inf, math.nan, -0.0, 1e-45])


def gradient_of(call, values=VALUES, gradient=GRADIENT):
    x = values.clone().requires_grad_()
    return torch.autograd.grad(call(x), x, gradient)[0]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
@pytest.mark.parametrize("format", ["fp4", "e5m2", "mxfp4", "nf4", qkernels.Block(4)], ids=str)
def test_every_value_is_quantizes_and_passes_its_gradient(format, dtype):
    values, gradient = EXTREMES.to(dtype)[:, None], EXTREMES.flip(0).to(dtype)[:, None]
    result = fake_quantize(values, format)
    assert result.dtype == dtype
    assert_same_bits(result.float(), quantize(values, format, dtype=dtype).float())
    passed = gradient_of(lambda x: fake_quantize(x, format), values, gradient)
    assert_same_bits(passed.float(), gradient.float())


@pytest.mark.parametrize("forward", ["mxfp4", None])
def test_the_gradient_is_rounded_to_backward(forward):
    rounded = gradient_of(lambda x: fake_quantize(x, forward, "nvfp4"))
    assert_same_bits(rounded, quantize(GRADIENT, "nvfp4"))


def test_no_format_keeps_the_values_and_lets_them_change_in_place():
    assert fake_quantize(VALUES, None) is VALUES
    assert_same_bits(fake_quantize(VALUES, None, "fp4"), VALUES)
    masked = gradient_of(lambda x: fake_quantize(x, None, "fp4").relu_())
    assert torch.equal(masked, quantize(GRADIENT, "fp4") * (VALUES > 0))


def test_each_direction_has_its_own_rounding_and_noise():
    def noisy(x, **seed):
        return fake_quantize(x, "fp4", "fp4", backward_rounding="stochastic", **seed)

    assert_same_bits(noisy(VALUES), quantize(VALUES, "fp4"))
    forward = noisy(VALUES, rounding="stochastic", seed=7)
    assert_same_bits(forward, quantize(VALUES, "fp4", "stochastic", seed=7))
    backward = gradient_of(lambda x: noisy(x, seed=7))
    assert_same_bits(backward, quantize(GRADIENT, "fp4", "stochastic", seed=2**64 - 8))
    torch.manual_seed(1)
    first, second = gradient_of(noisy), gradient_of(noisy)
    torch.manual_seed(1)
    assert torch.equal(gradient_of(noisy), first) and not torch.equal(first, second)


def test_sparse_values_and_gradients():
    sparse = gradient_of(lambda x: fake_quantize(x.to_sparse(), "fp4"))
    assert_same_bits(sparse, GRADIENT)

    def look_up(x):
        table = fake_quantize(x, "fp4", "fp4")
        return torch.nn.functional.embedding(torch.arange(4), table, sparse=True)

    assert torch.equal(gradient_of(look_up), quantize(GRADIENT, "fp4"))


def test_forward_and_second_derivatives_pass_through_too():
    def rounded(x):
        return fake_quantize(x, "mxfp4", "fp8_e5m2")

    value, tangent = torch.func.jvp(rounded, (VALUES,), (GRADIENT,))
    assert_same_bits(value, quantize(VALUES, "mxfp4"))
    assert_same_bits(tangent, GRADIENT)
    with forward_ad.dual_level():
        dual = rounded(forward_ad.make_dual(VALUES, GRADIENT))
        assert_same_bits(forward_ad.unpack_dual(dual).tangent, GRADIENT)
    x = VALUES.clone().requires_grad_()
    (first,) = torch.autograd.grad(rounded(x).square().sum(), x, create_graph=True)
    assert_same_bits(torch.autograd.grad(first, x, GRADIENT)[0], quantize(2 * GRADIENT, "e5m2"))
    hessian = torch.func.hessian(lambda x: rounded(x).square().sum())(VALUES[0])
    assert torch.equal(hessian, 2 * torch.eye(32))


def test_a_quantizer_trains_under_autocast():
    linear = torch.nn.Linear(32, 32, bias=False)
    model = copy.deepcopy(torch.nn.Sequential(linear, qkernels.nn.Quantizer("mxfp4", "nvfp4")))
    assert "forward=MX(" in repr(model) and list(model.state_dict()) == ["0.weight"]
    with torch.autocast("cpu"):
        result, plain = model(VALUES), linear(VALUES)
    assert result.dtype == torch.bfloat16
    assert torch.equal(result, quantize(plain, "mxfp4", dtype=torch.bfloat16))
    result.backward(GRADIENT.bfloat16())
    plain.backward(quantize(GRADIENT.bfloat16(), "nvfp4", dtype=torch.bfloat16))
    assert_same_bits(model[0].weight.grad, linear.weight.grad)


def test_a_quantizer_passes_its_roundings_on():
    layer = qkernels.nn.Quantizer("fp4", "fp4", backward_rounding="stochastic")
    assert torch.equal(layer(VALUES), layer(VALUES))
    assert not torch.equal(gradient_of(layer), gradient_of(layer))
    layer = qkernels.nn.Quantizer("fp4", "fp4", rounding="stochastic")
    assert not torch.equal(layer(VALUES), layer(VALUES))
    assert torch.equal(gradient_of(layer), gradient_of(layer))


@pytest.mark.parametrize(
    ("error", "words", "mistake"),
    [
        (TypeError, "`quantize` takes numpy", lambda: fake_quantize(VALUES.numpy(), "fp4")),
        (TypeError, "not torch.float64", lambda: fake_quantize(VALUES.double(), None, "fp4")),
        (ValueError, "no format is named", lambda: fake_quantize(VALUES, "fp4", "stochastic")),
        (IndexError, "axis 2", lambda: fake_quantize(VALUES, None, qkernels.MX(8, axis=2))),
        (ValueError, "seed needs", lambda: fake_quantize(VALUES, "fp4", seed=1)),
        (ValueError, "no format is named", lambda: qkernels.nn.Quantizer("fp9")),
        (ValueError, "backward_r", lambda: qkernels.nn.Quantizer("fp4", backward_rounding="up")),
        (AttributeError, "no attribute 'Quantizer'", lambda: qkernels.Quantizer),
    ],
)
def test_a_mistake_is_named(error, words, mistake):
    with pytest.raises(error, match=words):
        mistake()


TABLE = torch.tensor([0.25, 1.1, 3])


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("float_quantize_stochastic", (2, 4)),
        ("fixed_point_quantize_stochastic_mask", (4, 3, False)),
        ("block_quantize_nearest", (4, 1)),
        ("posit_quantize_nearest", (6, 1, 1.0)),
        ("posit_tanh", (16, 0, 1.0)),
        ("new_format_quantize", (1.0,)),
        ("configurable_table_quantize", (TABLE, 1.0)),
    ],
)
def test_qtorchs_functions_return_a_narrow_inputs_type(our_plus, name, arguments, dtype):
    def call(values):
        torch.manual_seed(1)
        results = getattr(our_plus, name)(values, *arguments)
        return results if isinstance(results, tuple) else (results,)

    values = VALUES.to(dtype).t()
    (result, *mask), (expected, *expected_mask) = call(values), call(values.float())
    assert result.dtype == dtype and torch.equal(result, expected.to(dtype))
    assert all(map(torch.equal, mask, expected_mask))


@pytest.fixture
def qtorch(release, monkeypatch):
    """The unmodified package, which gets our kernels where it would compile its own."""
    package = RELEASES[release].package
    monkeypatch.syspath_prepend(release_folder(release))
    monkeypatch.setattr("torch.utils.cpp_extension.load", lambda **_: load_replacement(release))
    importlib.import_module(f"{package}.quant")
    yield sys.modules[package]
    for name in [name for name in sys.modules if name.partition(".")[0] == package]:
        del sys.modules[name]


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_qtorchs_quantizer_trains_under_autocast(qtorch, dtype):
    def layer(number):
        return qtorch.quant.Quantizer(number, number, "nearest", "stochastic")

    torch.manual_seed(1)
    numbers = [qtorch.FloatingPoint(5, 2), qtorch.BlockFloatingPoint(8), qtorch.FixedPoint(12, 8)]
    model = torch.nn.Sequential(torch.nn.Linear(32, 32), *map(layer, numbers))
    losses = []
    for _ in range(20):
        with torch.autocast("cpu", dtype):
            result = model(VALUES)
        loss = (result - GRADIENT).square().sum()
        losses.append(loss.item())
        with torch.no_grad():
            model[0].weight -= 0.003 * torch.autograd.grad(loss, model[0].weight)[0]
    assert result.dtype == dtype and losses[-1] < losses[0] / 20
