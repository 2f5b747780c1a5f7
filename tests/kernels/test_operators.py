"""qkernels as torch operators: compiled, exported, transformed, on meta tensors and called bare."""

import sys

import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx

from tests.support.kernels import import_ours, run_python
from tests.support.tensors import assert_same_bits

qkernels = import_ours("qkernels")
quantize, encode, decode = qkernels.quantize, qkernels.encode, qkernels.decode
fake_quantize, Packed, operators = qkernels.fake_quantize, qkernels.Packed, torch.ops.qkernels
MX, NV, Grouped, Codebook = qkernels.MX, qkernels.NV, qkernels.Grouped, qkernels.Codebook

# Each sample has a magnitude of its own.
VALUES = torch.randn(3, 4, 40, generator=torch.Generator().manual_seed(1))
VALUES *= torch.tensor([1, 30, 0.07]).view(3, 1, 1)
WITH_CODES = [
    *(qkernels.FP8_E4M3, qkernels.MXFP4, qkernels.NVFP4, NV(tensor_scale=0.5), MX(6, axis=0)),
    *(Grouped(3, "row", True, axis=-2), Grouped(4, "tensor"), Codebook([-1, 0, 2], 7, None)),
]
FORMATS = [*WITH_CODES, qkernels.Block(5), qkernels.Block(5, 0), qkernels.Fixed(8, 3)]
SEED = torch.tensor(5)


@pytest.fixture(autouse=True)
def forget_compilations():
    yield
    if "torch._dynamo" in sys.modules:
        torch.compiler.reset()


def traced(function, **options):
    """All of torch.compile but Inductor, which takes far longer."""
    return torch.compile(function, fullgraph=True, backend="aot_eager", **options)


def assert_same_results(results, expected):
    assert len(results) == len(expected)
    for index, (result, wanted) in enumerate(zip(results, expected)):
        assert result.dtype == wanted.dtype and torch.equal(result, wanted), index


def in_every_spelling(x, given, size, scale):
    made = [
        qkernels.Float(3, 2, "fnuz", saturate=True),
        qkernels.FP8_E4M3.saturating(),
        qkernels.Fixed(8, 3),
        qkernels.Block(5, axis=0),
        qkernels.Posit(8),
        qkernels.Table([0.1, 1, 3]),
        MX("E2M1", scale="rceil", block_size=size),
        NV(torch.float8_e4m3fn, tensor_scale=scale),
        Codebook([0.3, -1, 0], "row"),
        Grouped("int4", size, zero_point=True),
    ]
    formats = ["MXFP4", "nf4", torch.float8_e5m2, qkernels.NVFP4, given, *made]
    return [quantize(x, format) for format in formats] + [x / given.max]


@pytest.mark.slow
@pytest.mark.parametrize("dynamic", [False, True])
def test_a_compiled_function_takes_and_makes_every_format(dynamic):
    compiled = traced(in_every_spelling, dynamic=dynamic)
    for arguments in [(VALUES, MX(8), 8, 0.1), (VALUES, MX(4, "ceil"), 16, 0.3)]:
        assert_same_results(compiled(*arguments), in_every_spelling(*arguments))


def through_packed(x, weight):
    packed = encode(x, "nvfp4")
    rebuilt = Packed("nvfp4", x.shape, packed.codes, packed.scales, None, packed.tensor_scale)
    return encode(x, Grouped(3, 7, True)), decode(rebuilt), decode(weight, dtype=torch.bfloat16)


@pytest.mark.slow
def test_a_packed_goes_in_and_out_at_any_shape_with_one_compilation():
    compiled = traced(through_packed, dynamic=True)
    for shape, stance in [((5, 100), "default"), ((9, 277), "fail_on_recompile")]:
        x, weight = torch.randn(shape), encode(torch.randn(shape), "nf4")
        with torch.compiler.set_stance(stance):
            packed, *results = compiled(x, weight)
        expected, *wanted = through_packed(x, weight)
        assert type(packed) is Packed and packed.metadata() == expected.metadata()
        assert_same_results(
            [*results, *packed.tensors().values()], [*wanted, *expected.tensors().values()]
        )


@pytest.mark.slow
def test_the_count_of_rows_may_depend_on_the_values():
    def routed(x):
        chosen = x[x[:, 0] > 0]
        return quantize(chosen[:, :32], "mxfp4"), fake_quantize(chosen.t(), "nvfp4")

    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        assert_same_results(traced(routed)(VALUES.view(12, 40)), routed(VALUES.view(12, 40)))


FIRST_USE = """
import qkernels, torch

def step(x, weight):
    layer = qkernels.fake_quantize(x.t() * 2, qkernels.MX("fp4", axis=0), "fp8_e5m2")
    noisy = [qkernels.quantize(x, "fp4", "stochastic") for _ in range(2)]
    return layer + 1, qkernels.decode(weight), qkernels.encode(x, "nvfp4"), torch.stack(noisy)

weight = qkernels.Packed("fp8", (2,), torch.tensor([56, 192], dtype=torch.uint8))
compiled = torch.compile(step, fullgraph=True, dynamic=True)
for shape in (6, 40), (9, 50):
    x, gradient = torch.randn(shape, requires_grad=True), torch.randn(shape).t()
    (y, decoded, packed, _), expected = compiled(x, weight), step(x, weight)
    assert torch.equal(y, expected[0]) and decoded.tolist() == [1, -2]
    assert torch.equal(qkernels.decode(packed), qkernels.quantize(x, "nvfp4"))
    y.backward(gradient)
    assert torch.equal(x.grad, 2 * qkernels.quantize(gradient, "fp8_e5m2").t())

torch.manual_seed(1)
first, second = compiled(x, weight)[3], compiled(x, weight)[3]
torch.manual_seed(1)
assert torch.equal(compiled(x, weight)[3], first)
assert not torch.equal(first, second) and not torch.equal(*first)
"""


@pytest.mark.slow
def test_inductor_as_the_first_use_in_a_process(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("TORCHINDUCTOR_COMPILE_THREADS", "1")
    run_python(sys.executable, "-c", FIRST_USE)


@pytest.mark.slow
def test_a_compiled_function_takes_any_seed():
    def noisy(x, seed):
        return quantize(x, "mxfp4", "stochastic", seed=seed)

    compiled = traced(noisy)
    for seed in [*range(12), 2**63, 2**64 - 1]:
        assert_same_bits(compiled(VALUES, seed), noisy(VALUES, seed))


@pytest.mark.slow
def test_an_array_breaks_the_graph_and_is_rounded():
    compiled = torch.compile(lambda x: decode(encode(x * 2, "nf4")) + quantize(x, "fp8"))
    array = VALUES.numpy()
    with torch.compiler.set_stance(force_backend="eager"):
        assert (compiled(array) == quantize(array * 2, "nf4") + quantize(array, "fp8")).all()


@pytest.mark.slow
def test_a_function_that_torch_compile_gives_up_on():
    """It still compiles each function that such a one calls, an operator's kernel included."""

    def step(x):
        for _ in range(2):
            torch._dynamo.graph_break()
        bare = operators.quantize(x, "nf4", None, torch.float32, None)
        return fake_quantize(x, "mxfp4", "fp8") + bare + decode(encode(x, "nvfp4"))

    x = VALUES.clone().requires_grad_()
    result = torch.compile(step, backend="eager")(x)
    assert_same_bits(result.detach(), step(VALUES))
    assert_same_bits(torch.autograd.grad(result, x, VALUES)[0], quantize(VALUES, "fp8"))


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.quantizer = qkernels.nn.Quantizer("nvfp4", "fp8_e5m2")
        self.bias = encode(VALUES[0, 0], "nf4")

    def forward(self, x):
        return self.quantizer(x) + decode(self.bias) + decode(encode(x, MX("fp8")))


def assert_is_the_model(module):
    x, gradient = torch.randn(7, 40, requires_grad=True), torch.randn(7, 40)
    y = module(x)
    assert_same_bits(y.detach(), Model()(x).detach())
    assert_same_bits(torch.autograd.grad(y, x, gradient)[0], quantize(gradient, "fp8_e5m2"))


def exported(strict):
    shapes = ({0: torch.export.Dim("rows")},)
    return torch.export.export(Model(), (VALUES[0],), dynamic_shapes=shapes, strict=strict)


@pytest.mark.slow
@pytest.mark.parametrize("strict", [False, True])
def test_an_exported_program_keeps_values_and_gradient(strict):
    program = exported(strict)
    assert_is_the_model(program.module())
    assert_is_the_model(program.run_decompositions().module())


@pytest.mark.slow
def test_a_saved_program_runs_in_another_process(tmp_path):
    torch.export.save(exported(strict=False), tmp_path / "model.pt2")
    torch.save([VALUES[1], Model()(VALUES[1])], tmp_path / "case.pt")
    script = (
        "import sys, qkernels, torch\n"
        "x, y = torch.load(sys.argv[1] + '/case.pt')\n"
        "assert torch.equal(torch.export.load(sys.argv[1] + '/model.pt2').module()(x), y)"
    )
    run_python(sys.executable, "-c", script, tmp_path)


@pytest.mark.slow
def test_make_fx_records_the_operator():
    graph = make_fx(lambda x: fake_quantize(x, "mxfp4"))(torch.zeros(3, 4, 40))
    assert_same_bits(graph(VALUES), quantize(VALUES, "mxfp4"))


def parts(packed):
    return list(packed.tensors().values())


@pytest.mark.parametrize("format", FORMATS, ids=str)
@pytest.mark.parametrize("dim", [0, 2])
def test_under_vmap_each_sample_is_rounded_as_if_alone(format, dim):
    calls = [
        lambda x: [quantize(x, format), fake_quantize(x, format)],
        lambda x: [quantize(x, format, "stochastic", seed=3)],
    ]
    if format in WITH_CODES:
        calls.append(lambda x: [decode(encode(x, format)), *parts(encode(x, format))])
    for call in calls:
        expected = [torch.stack(results) for results in zip(*map(call, VALUES))]
        batched = torch.vmap(call, in_dims=dim)
        assert_same_results(batched(VALUES.movedim(0, dim)), expected)
        assert_same_results(batched(VALUES[:0].movedim(0, dim)), [one[:0] for one in expected])


def test_vmap_nests_down_to_single_values():
    result = torch.vmap(torch.vmap(lambda x: quantize(x, "int4")))(VALUES[0])
    assert_same_bits(result, quantize(VALUES[0], Grouped(4, 1)))


def test_vmap_over_scales_alone():
    packed = encode(VALUES[0], "int4")

    def rescaled(scales):
        return decode(Packed("int4", packed.shape, packed.codes, scales))

    result = torch.vmap(rescaled)(torch.stack([packed.scales, 2 * packed.scales]))
    assert_same_bits(result, torch.stack([decode(packed), 2 * decode(packed)]))


@pytest.mark.parametrize(
    "call",
    [
        lambda x: quantize(x, "mxfp4", "stochastic"),
        lambda x: fake_quantize(x, "mxfp4", rounding="stochastic"),
        lambda x: encode(x, "mxfp4", "stochastic").codes,
        lambda x: quantize(VALUES[0], "mxfp4", "stochastic"),
    ],
)
def test_noise_follows_vmaps_randomness(call):
    twins = VALUES[0].expand(2, -1, -1)
    assert torch.equal(*torch.vmap(call, randomness="same")(twins))
    assert not torch.equal(*torch.vmap(call, randomness="different")(twins))
    with pytest.raises(RuntimeError, match="randomness"):
        torch.vmap(call)(twins)


def test_quantize_is_a_constant_to_torch_func():
    gradient = torch.func.grad(lambda x: (x * quantize(x, "mxfp4")).sum())(VALUES)
    assert_same_bits(gradient, quantize(VALUES, "mxfp4"))


@pytest.mark.slow
def test_transforms_compile():
    def loss(x):
        return fake_quantize(x, "nvfp4", "fp8_e5m2").square().sum()

    per_sample = torch.vmap(torch.func.grad(loss))
    expected = torch.stack([quantize(2 * quantize(x, "nvfp4"), "fp8_e5m2") for x in VALUES])
    assert_same_bits(per_sample(VALUES), expected)
    assert_same_bits(traced(per_sample)(VALUES), expected)


@pytest.mark.parametrize("format", FORMATS, ids=str)
@pytest.mark.parametrize("kind", ["meta", "fake"])
def test_a_tensor_without_data_gets_the_real_shapes_types_and_strides(format, kind):
    def describe(x):
        results = [quantize(x, format), quantize(x, format, "stochastic"), fake_quantize(x, format)]
        if format in WITH_CODES:
            results += [*parts(encode(x, format)), decode(encode(x, format), dtype=torch.float16)]
        assert all(result.device == x.device for result in results)
        return [(result.shape, result.dtype, result.stride()) for result in results]

    real = VALUES.bfloat16().permute(2, 0, 1)
    expected = describe(real)
    if kind == "meta":
        assert describe(real.to("meta")) == expected
    else:
        with FakeTensorMode() as mode:
            assert describe(mode.from_tensor(real)) == expected


@pytest.mark.slow
def test_opcheck():
    x, packed = VALUES.transpose(0, 1).requires_grad_(), encode(VALUES, "nvfp4")
    arrays = packed.codes, packed.scales, None, packed.tensor_scale
    torch.library.opcheck(operators.quantize, (x, "MX('fp4', axis=0)", None, torch.bfloat16, None))
    torch.library.opcheck(operators.encode, (x, "nvfp4", SEED, 1))
    torch.library.opcheck(operators.decode, (*arrays, "nvfp4", VALUES.shape, x.dtype, 1))
    torch.library.opcheck(operators.fake_quantize, (x, "nf4", "mxfp8", None, SEED))


def bare_quantize(values=VALUES, format="fp8", seed=None, dtype=torch.float32, threads=None):
    return operators.quantize(values, format, seed, dtype, threads)


def bare_decode(format="int4", shape=VALUES.shape, **changes):
    arrays = {"zero_points": None, "tensor_scale": None, **encode(VALUES, "int4").tensors()}
    arrays.update({name: change(arrays[name]) for name, change in changes.items()})
    return operators.decode(**arrays, format=format, shape=shape, dtype=torch.float32, threads=1)


def freed(tensor):
    tensor.untyped_storage().resize_(0)
    return tensor


@pytest.mark.parametrize(
    ("error", "words", "mistake"),
    [
        (TypeError, "not torch.int32", lambda: bare_quantize(VALUES.int())),
        (TypeError, "not torch.int32", lambda: bare_quantize(VALUES.int().to("meta"))),
        (RuntimeError, "values must be dense", lambda: bare_quantize(VALUES.to_sparse())),
        (RuntimeError, "no data", lambda: bare_quantize(freed(VALUES.clone()))),
        (ValueError, "no format is named", lambda: bare_quantize(format="fp9")),
        (ValueError, "the classes are", lambda: bare_quantize(format="print(1)")),
        (ValueError, "2 to 8", lambda: bare_quantize(format="Float(9, 1)")),
        (TypeError, "dtype must", lambda: bare_quantize(dtype=torch.uint8)),
        (ValueError, "threads must", lambda: bare_quantize(threads=-1)),
        (TypeError, "the seed must", lambda: bare_quantize(seed=torch.tensor(1.0))),
        (TypeError, "the seed must", lambda: bare_quantize(seed=SEED[None][:0])),
        (RuntimeError, "no data", lambda: bare_quantize(seed=freed(SEED.clone()))),
        (ValueError, "seed must be on", lambda: bare_quantize(seed=SEED.to("meta"))),
        (ValueError, "nearest only", lambda: bare_quantize(format="Posit(8)", seed=SEED)),
        (ValueError, "has no codes", lambda: operators.encode(VALUES, "bf16", None, None)),
        (ValueError, "needs scales", lambda: bare_decode(scales=lambda _: None)),
        (ValueError, "has no zero_points", lambda: bare_decode(zero_points=lambda _: SEED)),
        (TypeError, "scales must be float32", lambda: bare_decode(scales=torch.Tensor.half)),
        (ValueError, "codes must have the shape", lambda: bare_decode(codes=lambda x: x[1:])),
        (ValueError, "codes must have the shape", lambda: bare_decode(shape=[3, 4, 41])),
        (RuntimeError, "fits in memory", lambda: bare_decode(shape=[2**40, 2**40])),
        (ValueError, "negative", lambda: bare_decode(shape=[3, 4, -1])),
        (ValueError, "but scales on meta", lambda: bare_decode(scales=lambda x: x.to("meta"))),
        (RuntimeError, "scales must be dense", lambda: bare_decode(scales=torch.Tensor.to_sparse)),
        (RuntimeError, "the scales tensor .* shrunk", lambda: bare_decode(scales=freed)),
        (
            RuntimeError,
            "the codes tensor .* shrunk",
            lambda: bare_decode(codes=lambda x: freed(x.mT.clone().mT)),
        ),
    ],
)
def test_a_bare_operator_names_a_mistake(error, words, mistake):
    with pytest.raises(error, match=words):
        mistake()


@pytest.mark.parametrize(
    ("is_cuda", "words"),
    [(True, "CPU-only.*`qpkg install qkernels --backend cuda`"), (False, "CPU and on CUDA GPUs")],
)
def test_a_device_that_this_build_lacks_is_named(is_cuda, words, monkeypatch):
    packed = encode(VALUES, "nf4")
    monkeypatch.setattr("qkernels.cuda_library.HAS_CUDA", False)
    monkeypatch.setattr(torch.Tensor, "is_cuda", is_cuda, raising=False)
    monkeypatch.setattr(torch.Tensor, "is_cpu", False, raising=False)
    for call in (quantize, encode, fake_quantize, lambda *_: decode(packed)):
        with pytest.raises(RuntimeError, match=words):
            call(VALUES, "nf4")
