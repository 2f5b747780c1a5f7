"""A packed layer is saved, loaded, copied, cast and moved."""

import copy
import io
import pickle

import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode

from tests.kernels.layers import (
    FORMATS,
    Grouped,
    Linear,
    assert_same_state,
    convert,
    float_layer,
    packed_layer,
    qkernels,
    values,
)
from tests.support.rivals import import_rival
from tests.support.tensors import assert_same_bits

X = values(5, 150)


def assert_same_layer(layer, other):
    """Also in the layout for the CPU."""
    assert_same_state(layer, other)
    assert [name for name, _ in layer.named_buffers()] == ["prepared"]
    assert_same_bits(layer(X).detach(), other(X).detach())


@pytest.mark.parametrize("format", FORMATS, ids=str)
def test_the_state_has_the_arrays_of_encode(format, tmp_path):
    safetensors = import_rival("safetensors.torch")
    layer, expected = packed_layer(format), qkernels.encode(float_layer().weight, format).tensors()
    state = layer.state_dict()
    assert set(state) == {"weight", "bias", *expected}
    assert bytes(state["weight"].tolist()).decode() == f"70 x 150 weights in {format.text}"
    for name, tensor in expected.items():
        assert_same_bits(state[name], tensor)
    safetensors.save_file(state, tmp_path / "layer.safetensors")
    torch.save(state, tmp_path / "layer.pt")
    for loaded in (
        safetensors.load_file(tmp_path / "layer.safetensors"),
        torch.load(tmp_path / "layer.pt", weights_only=True),
    ):
        other = Linear(150, 70, format=format)
        other.load_state_dict(loaded)
        assert_same_layer(other, layer)


def model_with_a_shared_layer(device="cpu"):
    shared = torch.nn.Linear(150, 150, device=device)
    return convert(torch.nn.Sequential(shared, torch.nn.ReLU(), shared), "nvfp4")


@pytest.mark.parametrize("way", ["cpu", "to_empty", "assign"])
def test_a_model_loads_without_its_float_weights(way, tmp_path):
    safetensors, path = import_rival("safetensors.torch"), tmp_path / "model.safetensors"
    model, loaded = model_with_a_shared_layer(), model_with_a_shared_layer("meta")
    safetensors.save_model(model, path)
    if way == "assign":
        loaded.load_state_dict(model.state_dict(), assign=True)
    else:
        loaded = model_with_a_shared_layer() if way == "cpu" else loaded.to_empty(device="cpu")
        safetensors.load_model(loaded, path)
    assert loaded[0] is loaded[2]
    assert_same_layer(loaded[0], model[0])


def test_loading_writes_in_place_and_keeps_nothing_of_the_state():
    layer, other = packed_layer().share_memory(), packed_layer(seed=2)
    prepared, state = layer.prepared, other.state_dict()
    layer.load_state_dict(state)
    state["codes"].zero_()
    assert layer.prepared is prepared and prepared.is_shared()
    assert_same_layer(layer, other)


@pytest.mark.parametrize("device", ["cpu", "meta"])
def test_a_state_may_come_in_pieces(device):
    layer, other = packed_layer("nvfp4").to(device), packed_layer("nvfp4", seed=2)
    state = other.state_dict()
    for key, tensor in state.items():
        keys = layer.load_state_dict({key: tensor, "prepared": X}, False, assign=device == "meta")
        assert set(keys.missing_keys) == set(state) - {key} and keys.unexpected_keys == ["prepared"]
    assert_same_layer(layer, other)


def changed_state(**changes):
    state = packed_layer(seed=2).state_dict()
    return {**state, **{key: change(state[key]) for key, change in changes.items()}}


SAME_SHAPES = qkernels.Codebook(qkernels.NF4.values, 32)


@pytest.mark.parametrize(
    ("words", "make_state"),
    [
        (r"has .*Codebook.*holds .*Grouped\(4, 32", lambda: packed_layer(SAME_SHAPES).state_dict()),
        ("format mismatch", lambda: packed_layer(Grouped(4, 31), seed=2).state_dict()),
        ("has 70 x 149 weights", lambda: packed_layer(columns=149, seed=2).state_dict()),
        ("size mismatch for codes", lambda: packed_layer(rows=3).state_dict()),
        ("size mismatch for scales", lambda: changed_state(scales=lambda x: x[1:])),
        ("size mismatch for bias", lambda: changed_state(bias=lambda x: x[1:])),
        ("scales must be torch.float32", lambda: changed_state(scales=torch.Tensor.half)),
        ("expected torch.Tensor", lambda: changed_state(codes=torch.Tensor.tolist)),
        ("Load float weights before `convert`", lambda: float_layer(seed=2).state_dict()),
    ],
)
@pytest.mark.parametrize("assign", [False, True])
def test_a_state_that_does_not_fit_is_refused_and_changes_nothing(words, make_state, assign):
    layer = packed_layer()
    with pytest.raises(RuntimeError, match=words):
        layer.load_state_dict(make_state(), strict=False, assign=assign)
    assert_same_layer(layer, packed_layer())


def test_a_float_layer_refuses_the_state_even_if_keys_may_be_missing():
    with pytest.raises(RuntimeError, match="size mismatch for weight"):
        float_layer().load_state_dict(packed_layer().state_dict(), strict=False)


def test_the_activations_and_the_axis_spelling_are_no_part_of_the_state():
    layer = packed_layer(Grouped(4, axis=1), "int8", seed=2)
    layer.load_state_dict(packed_layer().state_dict())
    assert_same_layer(layer, packed_layer("int4", "int8"))


def saved_and_loaded(layer, **options):
    torch.save(layer, file := io.BytesIO(), **options)
    return torch.load(io.BytesIO(file.getvalue()), weights_only=False)


def doubled(module, inputs, output):
    return 2 * output


@pytest.mark.parametrize(
    "duplicate",
    [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x)), saved_and_loaded],
)
def test_a_copy_is_the_same_layer_with_weights_of_its_own(duplicate):
    layer = packed_layer(Grouped(4, 8, True), "int8")
    layer.register_forward_hook(doubled)
    other = duplicate(layer)
    assert_same_layer(other, layer)
    assert other.prepared.data_ptr() != layer.prepared.data_ptr()


def test_a_pickle_has_the_codes_and_not_the_prepared_bytes():
    layer = packed_layer()
    pickled = pickle.dumps(layer)
    assert layer.packed.codes.numpy().tobytes() in pickled
    assert layer.prepared[-512:-256].numpy().tobytes() not in pickled


def test_torchs_legacy_format_which_fills_tensors_last():
    layer = packed_layer()
    loaded = saved_and_loaded(layer, _use_new_zipfile_serialization=False)
    assert_same_state(loaded, layer)
    assert_same_bits(loaded(X).detach(), layer(X).detach())


@pytest.mark.parametrize("device", ["cpu", "meta"])
@pytest.mark.parametrize(
    "cast", [lambda m: m.half(), lambda m: m.to(torch.float16), lambda m: m.type(torch.float16)]
)
def test_a_cast_reaches_the_bias_and_not_the_weights(cast, device):
    layer = cast(torch.nn.Sequential(packed_layer("nf4").to(device)))[0]
    assert layer.bias.dtype == layer.weight.dtype == torch.float16
    assert (layer.packed.codes.dtype, layer.packed.scales.dtype) == (torch.uint8, torch.float32)
    if device == "cpu":
        assert torch.equal(layer.prepared, packed_layer("nf4").prepared)


def test_off_the_cpu_a_layer_holds_the_arrays():
    layer = packed_layer("nvfp4").to("meta")
    buffers = dict(layer.named_buffers())
    assert list(buffers) == ["codes", "scales", "tensor_scale"]
    assert all(tensor.is_meta for tensor in [*buffers.values(), layer.bias])
    assert copy.deepcopy(layer).weight.device == torch.device("meta")


def test_the_default_device_does_not_reach_a_layer_that_exists():
    layer, packed = packed_layer(bias=False), packed_layer().packed
    with torch.device("meta"):
        other = Linear.from_packed(packed)
        other.load_state_dict(layer.state_dict())
    assert_same_layer(other, layer)


@pytest.mark.parametrize("kind", ["meta", "fake"])
def test_without_data_there_are_shapes_types_and_gradients(kind):
    with torch.device("meta") if kind == "meta" else FakeTensorMode():
        layer = Linear(150, 70, format="int4", activations="int8")
        x = torch.empty(2, 3, 150, dtype=torch.bfloat16, requires_grad=True)
        result = layer(x)
        result.sum().backward()
    assert (type(result), result.device, result.dtype) == (type(x), x.device, x.dtype)
    assert (result.shape, x.grad.shape, layer.bias.grad.shape) == ((2, 3, 70), x.shape, (70,))


def test_a_real_layer_under_a_fake_mode_gives_a_fake_result():
    layer = packed_layer(bias=False)
    with FakeTensorMode(allow_non_fake_inputs=True) as mode:
        results = layer(X), layer(mode.from_tensor(X))
    assert all(type(one) is not torch.Tensor and one.shape == (5, 70) for one in results)
