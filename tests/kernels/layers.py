"""Packed layers for the tests, and the product that they must give, in float64."""

import torch

from tests.support.kernels import import_ours

qkernels = import_ours("qkernels")
Linear, convert, Grouped = qkernels.nn.Linear, qkernels.nn.convert, qkernels.Grouped

INTEGER_FORMATS = [
    *(qkernels.INT4, qkernels.INT8, Grouped(4, 128, True), Grouped(8, 40, True), Grouped(4, 7)),
    *(Grouped(4, "row"), Grouped(8, "tensor", True)),
]
FORMATS = [*INTEGER_FORMATS, qkernels.NF4, qkernels.MXFP4, qkernels.NVFP4]


def values(*shape, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))


def float_layer(columns=150, rows=70, bias=True, seed=1):
    layer = torch.nn.Linear(1, 1, bias)
    layer.in_features, layer.out_features = columns, rows
    layer.weight.data = values(rows, columns, seed=seed)
    if bias:
        layer.bias.data = values(rows, seed=seed + 100)
    return layer


def packed_layer(format="int4", activations="float", **options):
    return Linear.from_float(float_layer(**options), format, activations)


def rounded_to_int8(x, format):
    size = format.group_size if isinstance(format.group_size, int) else x.shape[-1]
    return torch.cat([qkernels.quantize(group, "int8") for group in x.split(size, -1)], -1)


def assert_is_product(result, x, weight, bias=None):
    """Within what the order of float32 sums and one rounding to the result's type allow."""
    x, weight = x.detach().double(), weight.double()
    bias = torch.zeros(len(weight)) if bias is None else bias.detach()
    exact, magnitude = x @ weight.T + bias, x.abs() @ weight.T.abs() + bias.abs()
    allowed = 1e-6 * magnitude + torch.finfo(result.dtype).eps / 2 * exact.abs()
    assert result.shape == exact.shape
    assert ((result.double() - exact).abs() <= allowed).all()


def assert_same_state(module, other):
    state, expected = module.state_dict(), other.state_dict()
    assert list(state) == list(expected)
    for key, tensor in state.items():
        assert tensor.dtype == expected[key].dtype and torch.equal(tensor, expected[key]), key
