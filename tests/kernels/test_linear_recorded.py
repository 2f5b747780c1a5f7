"""A packed layer under torch.compile, torch.export and the other tracers."""

import sys

import pytest
import torch
from torch.fx.experimental.proxy_tensor import make_fx

from tests.kernels.layers import packed_layer, qkernels, values
from tests.support.kernels import run_python
from tests.support.tensors import assert_same_bits

pytestmark = pytest.mark.slow
X = values(5, 150)


@pytest.fixture(autouse=True)
def forget_compilations():
    yield
    torch.compiler.reset()


@pytest.fixture
def model():
    last = packed_layer("nvfp4", columns=70, rows=9, bias=False)
    return torch.nn.Sequential(packed_layer("int4", "int8"), torch.nn.ReLU(inplace=True), last)


def assert_is_the_model(recorded, model, x):
    def results(module):
        leaf = x.clone().requires_grad_()
        y = module(leaf)
        return y.detach(), torch.autograd.grad(y, leaf, y.detach().cos())[0]

    for result, expected in zip(results(recorded), results(model)):
        torch.testing.assert_close(result, expected)


def test_one_compilation_serves_every_shape_and_keeps_nothing_decoded(model):
    compiled = torch.compile(model, fullgraph=True, backend="aot_eager", dynamic=True)
    assert_is_the_model(compiled, model, values(2, 3, 150))
    with torch.compiler.set_stance("fail_on_recompile"):
        assert_is_the_model(compiled, model, values(7, 4, 150))
        model[0].load_state_dict(packed_layer(seed=2).state_dict())
        assert_is_the_model(compiled, model, values(7, 4, 150))
        saved = []
        with torch.autograd.graph.saved_tensors_hooks(lambda t: saved.append(t) or t, lambda t: t):
            compiled(values(2, 3, 150).requires_grad_())
    kept = {tensor.data_ptr() for tensor in saved if tensor.shape[:2] != (2, 3)}
    assert kept == {model[0].prepared.data_ptr(), model[2].prepared.data_ptr()}


def test_compiled_without_gradients_and_under_autocast(model):
    compiled = torch.compile(model, fullgraph=True, backend="aot_eager")
    with torch.inference_mode():
        assert_same_bits(compiled(X), model(X))
        with torch.autocast("cpu"):
            assert_same_bits(compiled(X), model(X.bfloat16()))


def test_a_model_that_slices_its_layers_compiles(model):
    """A slice adds submodules, so the compiler traces our hook for peft's copies."""
    compiled = torch.compile(lambda x: model[1:](model[:1](x)), fullgraph=True, backend="eager")
    assert_same_bits(compiled(X), model(X))


def test_a_compiled_function_reads_the_weight():
    layer = packed_layer("nf4", rows=150)
    compiled = torch.compile(lambda x: layer.weight @ x, fullgraph=True, backend="eager")
    x = values(150, 150)
    assert_same_bits(compiled(x), qkernels.decode(layer.packed) @ x)


def test_a_function_that_torch_compile_gives_up_on(model):
    def step(x):
        for _ in range(2):
            torch._dynamo.graph_break()
        return model.forward(x)

    with torch.no_grad():
        assert_same_bits(torch.compile(step, backend="eager")(X), model(X))


INDUCTOR = """
import qkernels, torch

layers = torch.nn.Linear(40, 70), torch.nn.ReLU(), torch.nn.Linear(70, 9)
model = qkernels.nn.convert(torch.nn.Sequential(*layers), "nf4")
compiled = torch.compile(model, fullgraph=True, dynamic=True)
for rows in 6, 11:
    x = torch.randn(40, rows).t().requires_grad_()
    results = [
        (y := module(x), *torch.autograd.grad(y.square().sum(), [x, *model.parameters()]))
        for module in (compiled, model)
    ]
    torch.testing.assert_close(*results)
"""


@pytest.mark.long
def test_inductor_as_the_first_use_in_a_process(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("TORCHINDUCTOR_COMPILE_THREADS", "1")
    run_python(sys.executable, "-c", INDUCTOR)


@pytest.mark.parametrize("strict", [False, True])
def test_an_exported_program_keeps_values_and_gradient(model, strict, tmp_path):
    shapes = ({0: torch.export.Dim("rows")},)
    program = torch.export.export(model, (X,), dynamic_shapes=shapes, strict=strict)
    assert_is_the_model(program.run_decompositions().module(), model, values(7, 150))
    torch.export.save(program, tmp_path / "model.pt2")
    assert_is_the_model(torch.export.load(tmp_path / "model.pt2").module(), model, values(7, 150))


TRACERS = {
    "make_fx": lambda model: make_fx(model)(torch.zeros(5, 150)),
    "before dispatch": lambda model: make_fx(model, pre_dispatch=True)(torch.zeros(5, 150)),
    "symbolic_trace": torch.fx.symbolic_trace,
}


@pytest.mark.parametrize("name", TRACERS)
def test_a_tracer_records_the_operator_even_without_gradients(model, name):
    with torch.no_grad():
        graph = TRACERS[name](model)
    assert graph.code.count("qkernels.linear") == 2
    assert_is_the_model(graph, model, X)


def test_opcheck():
    layer, operators = packed_layer("nvfp4"), torch.ops.qkernels
    x, packed = X.T.contiguous().T.requires_grad_(), layer.packed
    arrays = packed.codes, packed.scales, None, packed.tensor_scale
    for weights in (layer.prepared, None, None, None), arrays:
        torch.library.opcheck(
            operators.linear, (x, layer.bias, *weights, "nvfp4", 70, 150, "float")
        )
    torch.library.opcheck(operators.restore, (layer.prepared, "nvfp4", 70, 150))
