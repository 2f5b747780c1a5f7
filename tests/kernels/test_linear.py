"""qkernels.nn.Linear in eager calls: values, types, derivatives, threads and mistakes."""

import concurrent.futures
import functools
import multiprocessing
import struct

import pytest
import torch
from torch.autograd import forward_ad
from torch.utils.checkpoint import checkpoint

from tests.kernels.layers import (
    FORMATS,
    INTEGER_FORMATS,
    Linear,
    assert_is_product,
    float_layer,
    packed_layer,
    qkernels,
    rounded_to_int8,
    values,
)
from tests.support.kernels import import_ours
from tests.support.tensors import assert_same_bits

library = import_ours("qkernels.library")
DTYPES = [torch.float32, torch.bfloat16, torch.float16]
X = values(5, 150)


def call(layer, x):
    """The result, which is the same with and without a gradient."""
    with torch.no_grad():
        result = layer(x)
    assert_same_bits(layer(x.detach().requires_grad_()).detach(), result)
    assert result.dtype == x.dtype and result.is_contiguous() and not result._is_view()
    return result


@pytest.mark.parametrize("format", FORMATS, ids=str)
def test_it_multiplies_by_the_decoded_weights(format, isa):
    original = float_layer()
    layer, weight = Linear.from_float(original, format), qkernels.quantize(original.weight, format)
    for dtype in DTYPES:
        assert_is_product(call(layer, X.to(dtype)), X.to(dtype), weight, original.bias)


@pytest.mark.parametrize("format", INTEGER_FORMATS, ids=str)
def test_int8_activations_are_rounded_in_groups(format, isa):
    layer = packed_layer(format, "int8")
    weight = qkernels.decode(layer.packed)
    for x in (X, X.bfloat16()):
        assert_is_product(call(layer, x), rounded_to_int8(x, format), weight, layer.bias)


@pytest.mark.parametrize("format", ["int4", "nvfp4", qkernels.Grouped(8, "row", True)], ids=str)
@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (65, 33), (0, 5), (5, 0), (0, 0)])
def test_any_shape(format, rows, columns):
    layer = packed_layer(format, rows=rows, columns=columns)
    weight = qkernels.decode(layer.packed)
    layer.load_state_dict(layer.state_dict())
    for others in [(), (0,), (2, 0, 3), (2, 1, 3)]:
        x = values(*others, columns).requires_grad_()
        assert_is_product(call(layer, x), x, weight, layer.bias)
        gradient = values(*others, rows)
        of_x, of_bias = torch.autograd.grad(layer(x), (x, layer.bias), gradient)
        assert_is_product(of_x, gradient, weight.T)
        torch.testing.assert_close(of_bias, gradient.sum_to_size(rows))


def test_strided_inputs_and_biases():
    layer = packed_layer()
    expected = call(layer, X)
    assert_same_bits(call(layer, X.T.contiguous().T), expected)
    assert_same_bits(call(layer, X[2].expand(3, -1)), expected[2].expand(3, -1))
    assert_same_bits(call(layer, X[3:]), expected[3:])
    layer.bias.data = layer.bias.data.repeat_interleave(2)[::2]
    assert_same_bits(call(layer, X), expected)


def test_the_cpu_holds_one_tensor_of_about_the_packed_size():
    layer = packed_layer(rows=256, columns=512, bias=False)
    (prepared,) = layer.buffers()
    assert prepared.dtype == torch.uint8 and not list(layer.parameters())
    assert layer.packed.nbytes <= prepared.nbytes < 1.01 * layer.packed.nbytes
    assert repr(layer) == (
        "Linear(in_features=512, out_features=256, bias=False, format=int4, activations=float)"
    )


@pytest.mark.parametrize("format", FORMATS, ids=str)
def test_a_packed_goes_in_and_comes_out(format):
    packed, bias = qkernels.encode(values(70, 151), format, "stochastic"), values(70)
    layer = Linear.from_packed(packed, bias)
    assert layer.packed.metadata() == packed.metadata() and layer.bias.requires_grad
    for name, tensor in packed.tensors().items():
        assert_same_bits(getattr(layer.packed, name), tensor)
    assert torch.equal(layer.bias, bias) and layer.bias.data_ptr() != bias.data_ptr()


def test_from_float_leaves_the_original_alone():
    original = float_layer().eval().requires_grad_(False)
    layer = Linear.from_float(original, "nf4").half()
    assert type(original) is torch.nn.Linear and original.bias.dtype == torch.float32
    assert not layer.training and not layer.bias.requires_grad


@pytest.mark.parametrize("dtype", DTYPES[1:])
def test_autocast_narrows_the_input_as_for_torchs_layer(dtype):
    layer, x = packed_layer(), X.clone().requires_grad_()
    with torch.autocast("cpu", dtype):
        result = layer(x)
        with torch.no_grad():
            assert_same_bits(layer(X), result.detach())
        assert result.dtype == float_layer()(X).dtype
    assert_same_bits(result.detach(), call(layer, X.to(dtype)))
    result.sum().backward()
    assert x.grad.dtype == layer.bias.grad.dtype == torch.float32


def test_a_layer_made_in_inference_mode_still_has_gradients():
    original = float_layer()
    with torch.inference_mode():
        layer = Linear.from_float(original, "int4")
        result = layer(X)
    x = X.clone().requires_grad_()
    assert torch.equal(layer(x), result)
    layer(x).sum().backward()
    assert x.grad.any() and layer.bias.grad.tolist() == 70 * [5]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("format", "activations"), [("int4", "int8"), ("nvfp4", "float")])
def test_gradients_keep_nothing_but_the_prepared_weights(format, activations, dtype):
    layer, saved = packed_layer(format, activations), []
    x, gradient = X.to(dtype, copy=True).requires_grad_(), values(5, 70).to(dtype)
    with torch.autograd.graph.saved_tensors_hooks(lambda t: saved.append(t) or t, lambda t: t):
        result = layer(x)
    assert [tensor.data_ptr() for tensor in saved] == [layer.prepared.data_ptr()]
    result.backward(gradient)
    assert x.grad.dtype == dtype
    assert_is_product(x.grad, gradient, qkernels.decode(layer.packed).T)
    torch.testing.assert_close(layer.bias.grad, gradient.float().sum(0))


def with_decoded_weights(layer):
    return functools.partial(
        torch.nn.functional.linear, weight=qkernels.decode(layer.packed), bias=layer.bias
    )


def tangent_of(function, x):
    with torch.no_grad(), forward_ad.dual_level():
        return forward_ad.unpack_dual(function(forward_ad.make_dual(x, x.cos()))).tangent


def second_derivative(function, x):
    x = x.clone().requires_grad_()
    (first,) = torch.autograd.grad(function(x).square().sum(), x, create_graph=True)
    return torch.autograd.grad(first.sum(), x)[0]


TRANSFORMS = {
    "forward_ad": tangent_of,
    "twice": second_derivative,
    "vmap": lambda f, x: torch.vmap(f, in_dims=1)(x.T),
    "per sample": lambda f, x: torch.vmap(torch.func.grad(lambda x: f(x).square().sum()))(x),
    "jvp": lambda f, x: torch.func.jvp(f, (x,), (x.cos(),))[1],
    "hessian": lambda f, x: torch.func.hessian(lambda x: f(x).square().sum())(x[0]),
    "captured": lambda f, x: torch.func.grad(lambda y: (y * f(X)).sum())(values(5, 70)),
    "checkpoint": lambda f, x: second_derivative(
        lambda x: checkpoint(f, x, use_reentrant=False), x
    ),
}


@pytest.mark.parametrize("name", TRANSFORMS)
@pytest.mark.parametrize("bias", [False, True])
def test_transforms_give_what_they_give_for_the_decoded_weights(name, bias):
    layer, transform = packed_layer("nf4", bias=bias), TRANSFORMS[name]
    expected = transform(with_decoded_weights(layer), X)
    assert (transform(layer, X) - expected).abs().max() < 1e-5 * expected.abs().max()


def test_vmap_over_an_ensemble():
    layers = [packed_layer(seed=seed) for seed in range(3)]
    biases, weights = torch.func.stack_module_state(layers)

    def loss(x, *state):
        return torch.func.functional_call(layers[0], state, x).square().sum()

    found = torch.vmap(torch.func.grad(loss), in_dims=(None, 0, 0))(X, biases, weights)
    expected = [torch.func.grad(lambda x, f=f: f(x).square().sum())(X) for f in layers]
    torch.testing.assert_close(found, torch.stack(expected), rtol=1e-4, atol=1e-2)
    with torch.no_grad():
        second = torch.func.functional_call(layers[0], {"prepared": weights["prepared"][1]}, X)
        layers[1].bias = layers[0].bias
        assert_same_bits(second, layers[1](X))


def test_a_low_rank_adapter_learns_over_packed_layers():
    first, second = packed_layer(bias=False), packed_layer(columns=70, rows=20, bias=False)
    x, down = values(64, 150), values(150, 2, seed=2) / 12
    target = second(first(x) + x @ down @ values(2, 70, seed=3))
    up = torch.zeros(2, 70, requires_grad=True)
    optimizer, losses = torch.optim.Adam([up], 0.1), []
    for _ in range(60):
        losses.append((second(first(x) + x @ down @ up) - target).square().mean())
        optimizer.zero_grad()
        losses[-1].backward()
        optimizer.step()
    assert losses[-1] < losses[0] / 100


@pytest.fixture
def restore_threads():
    before = torch.get_num_threads()
    yield
    torch.set_num_threads(before)


@pytest.mark.parametrize("activations", ["float", "int8"])
def test_the_threads_are_torchs_and_change_no_bit(activations, restore_threads, monkeypatch):
    layer, asked = packed_layer("int4", activations, rows=700, columns=900), []

    def spy(function, releases_gil, product, options):
        asked.append((releases_gil, *struct.unpack("IiII", options)[2:]))
        return function(product, options)

    for name, releases_gil in ("_matmul", True), ("_matmul_briefly", False):
        spying = functools.partial(spy, getattr(library, name), releases_gil)
        monkeypatch.setattr(library, name, spying)
    x, results = values(9, 900), []
    for threads in (1, 2, 3):
        torch.set_num_threads(threads)
        results.append(call(layer, x))
        assert_same_bits(results[-1], results[0])
        assert_same_bits(call(layer, x[4]), results[0][4])
    assert asked == [
        (releases_gil, threads, library.OPTION_OPENMP)
        for threads in (1, 2, 3)
        for releases_gil in (True, True, False, False)
    ]


def test_python_threads_share_a_layer():
    layer, inputs = packed_layer(rows=300, columns=900, bias=False), values(16, 9, 900)
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert_same_bits(torch.stack(list(pool.map(layer, inputs))), layer(inputs))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_children_get_the_same_result(restore_threads):
    """torch's own threads would hang in the first child, so that one compares with numpy."""
    torch.set_num_threads(2)
    layer, x = packed_layer(rows=700, columns=900, bias=False), values(9, 900)
    expected = layer(x)

    def compare():
        assert torch.get_num_threads() == 2 and (layer(x).numpy() == expected.numpy()).all()

    child = multiprocessing.get_context("fork").Process(target=compare, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
    options = {"num_workers": 1, "multiprocessing_context": "fork", "timeout": 60}
    (result,) = torch.utils.data.DataLoader([x], None, collate_fn=layer, **options)
    assert_same_bits(result, expected)


def test_the_weight_reads_as_the_decoded_one():
    layer = packed_layer("nf4").bfloat16()
    weight, decoded = layer.weight, qkernels.decode(layer.packed, dtype=torch.bfloat16)
    assert (weight.shape, weight.dtype, weight.device) == ((70, 150), decoded.dtype, X.device)
    x = X.bfloat16()
    for read in [
        lambda w: x @ w.T,
        lambda w: w @ x.T,
        lambda w: (1 - w[3]) * w.data.detach().max(),
        lambda w: torch.cat([*w.chunk(2), w]).float(),
        lambda w: torch.nn.functional.linear(x, weight=w),
        lambda w: torch.zeros_like(w).add_(w),
        lambda w: abs(w) * float(w[1, 2]),
        lambda w: qkernels.quantize(w, "int3"),
        lambda w: qkernels.fake_quantize(w.T, "fp4"),
        lambda w: qkernels.decode(qkernels.encode(w, "mxfp4")),
    ]:
        assert_same_bits(read(weight), read(decoded))


@pytest.mark.parametrize(
    "change",
    [
        "layer.weight.zero_()",
        "layer.weight.data += 1",
        "layer.weight.data = torch.zeros(70, 150)",
        "layer.weight.detach().T.copy_(torch.zeros(150, 70))",
        "layer.weight[3] = 0",
        "layer.weight[3].mul_(2)",
        "layer.weight.requires_grad_()",
        "layer.weight = torch.nn.Parameter(torch.zeros(70, 150))",
        "layer.reset_parameters()",
        "torch.nn.init.zeros_(layer.weight)",
        "torch.neg(torch.zeros(70, 150), out=layer.weight)",
    ],
)
def test_a_change_to_the_weight_is_refused(change):
    with pytest.raises(RuntimeError, match="is packed, and cannot be changed"):
        exec(change, {"layer": packed_layer(), "torch": torch})


@pytest.mark.parametrize(
    ("format", "activations", "words"),
    [
        ("int3", "float", "cannot multiply by int3; it takes int4 and int8"),
        ("mxfp8", "float", "cannot multiply by mxfp8_e4m3"),
        ("fp4", "float", "cannot multiply by fp4_e2m1"),
        (qkernels.Block(4), "float", "cannot multiply by Block"),
        (qkernels.Grouped("fp4", zero_point=True), "float", "without zero points"),
        (qkernels.Grouped(4, axis=0), "float", "axis must be -1, not 0"),
        (qkernels.MX("fp4", axis=None), "float", "axis must be -1, not None"),
        ("int9", "float", "no format is named"),
        ("nf4", "int8", "needs int4 or int8 weights, not nf4; use"),
        (qkernels.MX(4), "int8", "needs int4 or int8 weights"),
        ("int4", "int4", "activations must be 'float' or 'int8'"),
    ],
)
def test_a_layer_that_cannot_be_is_refused_when_it_is_made(format, activations, words):
    with pytest.raises(ValueError, match=words):
        packed_layer(format, activations)
    with pytest.raises(ValueError, match=words):
        Linear(3, 4, format=format, activations=activations)


def jagged():
    return torch.nested.nested_tensor([X, X[:2]], layout=torch.jagged)


def damaged():
    layer = packed_layer()
    layer.prepared.zero_()
    return layer


@pytest.mark.parametrize(
    ("error", "words", "mistake"),
    [
        (RuntimeError, r"takes 150 features.*\(150, 5\)", lambda: packed_layer()(X.T.contiguous())),
        (RuntimeError, "takes 150 features", lambda: packed_layer()(X[0, 0])),
        (TypeError, "not torch.float64", lambda: packed_layer()(X.double())),
        (TypeError, "not torch.float64", lambda: packed_layer().double()(X)),
        (RuntimeError, "must be dense", lambda: packed_layer()(X.to_sparse())),
        (RuntimeError, "no nested tensor", lambda: packed_layer()(jagged())),
        (TypeError, "not ndarray", lambda: packed_layer()(X.numpy())),
        (RuntimeError, "input is on meta", lambda: packed_layer()(X.to("meta"))),
        (RuntimeError, "on meta.*assign=True", lambda: packed_layer().to("meta")(X)),
        (RuntimeError, "not the bytes that this version", lambda: damaged()(X)),
        (RuntimeError, "not the bytes that this version", lambda: damaged().state_dict()),
        (TypeError, "not ReLU", lambda: Linear.from_float(torch.nn.ReLU(), "int4")),
        (TypeError, "packed already", lambda: Linear.from_float(packed_layer(), "int4")),
        (TypeError, "of torch", lambda: Linear.from_packed(qkernels.encode(X.numpy(), "nf4"))),
        (ValueError, "two dimensions", lambda: Linear.from_packed(qkernels.encode(X[0], "nf4"))),
        (RuntimeError, "bias must have", lambda: Linear.from_packed(packed_layer().packed, X[0])),
    ],
)
@pytest.mark.parametrize("gradients", [False, True])
def test_a_mistake_is_named(error, words, mistake, gradients):
    with torch.set_grad_enabled(gradients), pytest.raises(error, match=words):
        mistake()
