"""Feeds the binding what could crash it. Run as a child process, under any torch; needs no pytest.

Each case is printed before it runs, so that the last line names the one that failed.
"""

import concurrent.futures
import contextlib
import copy
import itertools
import pickle
import warnings

import qkernels
import torch
from qtorch_kernels import plus_cpu as kernels
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils._python_dispatch import TorchDispatchMode

PLAIN = torch.linspace(-3, 3, 4096)
CALLS = [
    lambda x: kernels.float_quantize_nearest(x, 3, 4),
    lambda x: kernels.float_quantize_stochastic(x, 3, 4),
    lambda x: kernels.fixed_point_quantize_nearest(x, 4, 2, True, False),
    lambda x: kernels.fixed_point_quantize_stochastic_mask(x, 4, 2, False)[1],
    lambda x: kernels.block_quantize_stochastic(x, 4, 0),
    lambda x: kernels.posit_quantize_nearest(x, 8, 1, 1.0),
    lambda x: kernels.posit_tanh(x, 8, 0, 1.0),
    lambda x: kernels.new_format_quantize(x, 1.0),
    lambda x: kernels.configurable_table_quantize(PLAIN[::99], x, 1.0),
    lambda x: kernels.configurable_table_quantize_rounding_hint(PLAIN[::99], PLAIN, x, 1.0),
]
LAYER = qkernels.nn.Linear(4096, 3, format="int4").requires_grad_(False)
# These read more kinds of tensor.
QKERNELS_CALLS = [
    lambda x: qkernels.quantize(x, "fp8_e4m3"),
    lambda x: qkernels.quantize(x, qkernels.Block(4, axis=0), "stochastic"),
    lambda x: qkernels.quantize(x, qkernels.NV(axis=0), dtype=torch.float16),
    lambda x: qkernels.decode(qkernels.encode(x, qkernels.MX("fp4", axis=0), "stochastic")),
]
ONLY_QKERNELS_READS = {"sparse", "compressed", "mkldnn"}
HAS_OPERATORS = hasattr(torch.library, "register_fake")
# torch hands an operator plain tensors in their place, or takes the call over. See test_operators.
TORCH_ANSWERS_FOR = set()
if HAS_OPERATORS:
    TORCH_ANSWERS_FOR |= {"meta", "fake", "fake with an offset", "zero", "wrapper subclass"}
    TORCH_ANSWERS_FOR |= {"functionalized", "functionalized with an offset", "functionalize"}
    TORCH_ANSWERS_FOR |= {"fake mode", "short allocations", "vmap", "grad", "make_fx"}
ONLY_QKERNELS_READS |= TORCH_ANSWERS_FOR


class Liar(torch.Tensor):
    """Lies by both routes that a subclass has."""

    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        if function in (torch.Tensor.numel, torch.Tensor.data_ptr):
            return 2**30
        return super().__torch_function__(function, types, args, kwargs)

    def untyped_storage(self):
        return torch.UntypedStorage(0)


class Wrapper(torch.Tensor):
    @staticmethod
    def __new__(cls):
        return torch.Tensor._make_wrapper_subclass(cls, PLAIN.shape, dtype=torch.float32)

    @classmethod
    def __torch_dispatch__(cls, function, types, args=(), kwargs=None):
        return cls()


class Impostor:
    __class__ = torch.Tensor


class LyingFunctions(torch.overrides.TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        return 8 if function is torch.Tensor.data_ptr else function(*args, **(kwargs or {}))


class Watching(TorchDispatchMode):
    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        return function(*args, **(kwargs or {}))


class AllocatingTooLittle(TorchDispatchMode):
    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        allocates = "_like" in str(function) or "new_empty" in str(function)
        return result[:1].clone() if allocates else result


def with_storage_of(size, view=lambda x: x):
    tensor = view(PLAIN.clone())
    tensor.untyped_storage().resize_(size)
    return tensor


def with_offset():
    return torch.cat([PLAIN[:3], PLAIN])[3:]


def misaligned():
    memory = bytearray(b"\0" + PLAIN.numpy().tobytes())
    return torch.frombuffer(memory, dtype=torch.float32, offset=1)


def with_false_methods():
    tensor = PLAIN.clone()
    tensor.data_ptr = lambda: 8
    return tensor


@contextlib.contextmanager
def default_dtype(dtype):
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(torch.float32)


# Tensors with the values of PLAIN.
READABLE = {
    "parameter": lambda: torch.nn.Parameter(PLAIN),
    "with a history": lambda: PLAIN.clone().requires_grad_() * 1,
    "stepped": lambda: PLAIN.repeat_interleave(2)[::2],
    "offset": with_offset,
    "negated lazily": lambda: torch._neg_view(-PLAIN),
    "misaligned": misaligned,
    "from numpy": lambda: torch.from_numpy(PLAIN.numpy()),
    "lying subclass": lambda: PLAIN.as_subclass(Liar),
    "false methods": with_false_methods,
    "inference": torch.inference_mode()(lambda: PLAIN.clone()),
}
UNREADABLE = {
    "none": lambda: None,
    "impostor": Impostor,
    "double": PLAIN.double,
    "bytes": PLAIN.byte,
    "complex": PLAIN.cfloat,
    "meta": lambda: PLAIN.to("meta"),
    "fake": lambda: FakeTensorMode().from_tensor(PLAIN),
    "fake with an offset": lambda: FakeTensorMode().from_tensor(with_offset()),
    "functionalized": lambda: torch._to_functional_tensor(PLAIN),
    "functionalized with an offset": lambda: torch._to_functional_tensor(with_offset()),
    "zero": lambda: torch._efficientzerotensor(4096),
    "sparse": PLAIN.to_sparse,
    "compressed": PLAIN.view(64, 64).to_sparse_csr,
    "nested": lambda: torch.nested.nested_tensor([PLAIN, PLAIN[:3]]),
    "mkldnn": PLAIN.to_mkldnn,
    "quantized": lambda: torch.quantize_per_tensor(PLAIN, 0.1, 0, torch.qint32),
    "wrapper subclass": Wrapper,
    "freed": lambda: with_storage_of(0),
    "freed with an offset": lambda: with_storage_of(0, lambda _: with_offset()),
    "freed and stepped": lambda: with_storage_of(0, lambda x: x[::2]),
    "shrunk by a byte": lambda: with_storage_of(4 * 4096 - 1),
    "shrunk and transposed": lambda: with_storage_of(4 * 4095, lambda x: x.view(64, 64).t()),
    "shrunk half": lambda: with_storage_of(4096, lambda x: x.half()),
    "too large to copy": lambda: PLAIN[:1].expand(2**60),
}


def inside(make_context):
    def transform(call):
        def run(x):
            with make_context():
                return call(x)

        return run

    return transform


def in_thread(call):
    def run(x):
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            return pool.submit(call, x).result()

    return run


def compiled(call):
    import torch._dynamo

    torch._dynamo.reset()
    return torch.compile(lambda x: call(x.clone()).clone(), backend="eager")


def traced(call):
    return torch.jit.trace(call, torch.zeros(4096), check_trace=False)


def traced_in_autograd_function(call):
    class Rounding(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            return call(x)

    return traced(lambda x: Rounding.apply(x))


# The newest torch has no torch.jit.trace.
TRACING = {"jit.trace": traced, "jit.trace of an autograd function": traced_in_autograd_function}
# Ways to run a call.
WORKING = {
    "default device": inside(lambda: torch.device("meta")),
    "default dtype": inside(lambda: default_dtype(torch.float16)),
    "inference mode": inside(torch.inference_mode),
    "autocast": inside(lambda: torch.autocast("cpu")),
    "lying function mode": inside(LyingFunctions),
    "thread": in_thread,
    **(TRACING if hasattr(torch.jit, "trace") else {}),
    "dispatch mode": inside(Watching),
    "compile": compiled,
}
REFUSED = {
    "fake mode": inside(lambda: FakeTensorMode(allow_non_fake_inputs=True)),
    "short allocations": inside(AllocatingTooLittle),
    "vmap": lambda call: lambda x: torch.vmap(call)(x.view(2, -1)),
    "grad": lambda call: torch.func.grad(lambda x: call(x).float().sum()),
    "functionalize": torch.func.functionalize,
    "make_fx": make_fx,
}


def expect_result(call, run, tensor):
    torch.default_generator.manual_seed(1)
    expected = call(PLAIN)
    torch.default_generator.manual_seed(1)
    result = run(tensor)
    assert type(result) is torch.Tensor and not result.requires_grad
    assert result.dtype == expected.dtype and torch.equal(result, expected)


def expect_refusal(run, tensor):
    try:
        run(tensor)
    except (RuntimeError, TypeError):
        return
    raise AssertionError("the call was not refused")


def check_conversion_that_frees_the_tensor():
    tensor = PLAIN.clone()

    class Width:
        def __index__(self):
            tensor.untyped_storage().resize_(0)
            return 3

    expect_refusal(lambda x: kernels.float_quantize_nearest(x, Width(), 4), tensor)


def check_input_that_frees_the_table():
    table = PLAIN.clone()

    class Freeing(Wrapper):
        @classmethod
        def __torch_dispatch__(cls, function, types, args=(), kwargs=None):
            table.untyped_storage().resize_(0)
            return PLAIN

    expect_refusal(lambda x: kernels.configurable_table_quantize(x, table, 1.0), Freeing())


def check_first_draw_in_inference_mode():
    with torch.inference_mode():
        CALLS[1](PLAIN)
    CALLS[1](PLAIN)


def check_names_of_dimensions():
    if hasattr(torch.Tensor, "names"):
        assert CALLS[2](PLAIN.refine_names("batch")).names == ("batch",)


def check_tensor_captured_by_a_transform():
    """It is refused where the transform wraps what is allocated under it."""
    with contextlib.suppress(RuntimeError):
        gradient = torch.func.grad(lambda x: (x * CALLS[0](PLAIN)).sum())(PLAIN)
        assert torch.equal(gradient, CALLS[0](PLAIN))


def check_straight_through():
    """The suites of pytest run only under the newest torch."""

    def loss(x):
        return qkernels.nn.Quantizer("mxfp4", "fp8_e5m2")(x).square().sum()

    expected = qkernels.quantize(2 * qkernels.quantize(PLAIN, "mxfp4"), "fp8_e5m2")
    for run in (loss, compiled(loss)):
        x = PLAIN.clone().requires_grad_()
        run(x).backward()
        assert torch.equal(x.grad, expected)


def check_odd_inputs_of_a_layer():
    expected = LAYER(PLAIN)
    for name, make in READABLE.items():
        print("a layer:", name, flush=True)
        assert torch.equal(LAYER(make()), expected)
    for name, make in UNREADABLE.items():
        print("a layer:", name, flush=True)
        if name not in TORCH_ANSWERS_FOR:
            expect_refusal(LAYER, make())


def check_odd_buffers_of_a_layer():
    for name, size in itertools.product(("prepared", "bias"), (0, 8)):
        print("a layer with a short", name, flush=True)
        layer = copy.deepcopy(LAYER)
        getattr(layer, name).untyped_storage().resize_(size)
        expect_refusal(layer, PLAIN)


def check_a_layer_in_each_mode():
    """Whatever records or transforms it either refuses, or gives the right values."""
    expected = LAYER(PLAIN)
    for name, transform in WORKING.items():
        print("a layer under", name, flush=True)
        result = transform(LAYER)(PLAIN)
        assert torch.equal(result, LAYER(PLAIN.bfloat16()) if name == "autocast" else expected)
    assert torch.equal(torch.vmap(LAYER)(PLAIN[None])[0], expected)
    if HAS_OPERATORS:
        assert torch.equal(REFUSED["short allocations"](LAYER)(PLAIN), expected)
        assert torch.equal(make_fx(LAYER)(torch.zeros(4096))(PLAIN), expected)
    else:
        expect_refusal(REFUSED["short allocations"](LAYER), PLAIN)
        expect_refusal(make_fx(LAYER), PLAIN)


def check_a_layer_trains_and_is_saved():
    """The suites of pytest run only under the newest torch."""
    model = torch.nn.Sequential(torch.nn.Linear(4096, 3, device="meta"))
    qkernels.nn.convert(model, "int4")
    model.load_state_dict(torch.nn.Sequential(LAYER).state_dict(), assign=True)
    model = pickle.loads(pickle.dumps(model)).half().float().requires_grad_()
    for run in (model, compiled(model)):
        x = PLAIN.clone().requires_grad_()
        model.zero_grad()
        run(x)[1].backward()
        assert torch.equal(x.grad, qkernels.decode(LAYER.packed)[1])
        assert model[0].bias.grad.tolist() == [0, 1, 0]


def each_call(cases):
    for name, case in cases.items():
        calls = CALLS if name in ONLY_QKERNELS_READS else CALLS + QKERNELS_CALLS
        for index, call in enumerate(calls):
            print(name, index, flush=True)
            yield case, call


def main():
    warnings.simplefilter("ignore")
    original = PLAIN.clone()
    check_first_draw_in_inference_mode()
    check_conversion_that_frees_the_tensor()
    check_input_that_frees_the_table()
    check_names_of_dimensions()
    check_straight_through()
    check_tensor_captured_by_a_transform()
    check_odd_inputs_of_a_layer()
    check_odd_buffers_of_a_layer()
    check_a_layer_in_each_mode()
    check_a_layer_trains_and_is_saved()
    assert CALLS[0](torch.nn.parameter.UninitializedParameter()).shape == (0,)
    for make, call in each_call(READABLE):
        expect_result(call, call, make())
    for make, call in each_call(UNREADABLE):
        expect_refusal(call, make())
    for transform, call in each_call(WORKING):
        expect_result(call, transform(call), PLAIN)
    for transform, call in each_call(REFUSED):
        expect_refusal(transform(call), PLAIN)
    assert torch.equal(PLAIN, original)
    print("all passed")


if __name__ == "__main__":
    main()
