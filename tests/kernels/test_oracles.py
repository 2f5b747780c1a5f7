"""The scaled formats have the bits of torchao, gfloat, bitsandbytes and compressed-tensors.

test_oracle_edges.py has the inputs on which they disagree.
"""

import functools

import gfloat
import gfloat.formats
import numpy as np
import pytest
import torch

from tests.support.kernels import import_ours
from tests.support.scaled_oracles import (
    TORCHAO_ELEMENTS,
    BitsandbytesNF4,
    CompressedTensors,
    TorchaoMX,
    TorchaoNV,
    assert_agrees,
    assert_same_bytes,
    gfloat_round_trip,
    nf4_values,
)
from tests.support.scaled_samples import element_values, model_matrices, samples

qkernels = import_ours("qkernels")
pytestmark = pytest.mark.slow

RULES = ("floor", "even", "rceil", "ceil")


def assert_agrees_on_all(format, oracle, matrices):
    for name, values in matrices.items():
        assert_agrees(format, oracle, values, name)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("element", TORCHAO_ELEMENTS)
def test_mx_as_torchao(element, rule, isa):
    matrices = samples(element_values(element), 32)
    assert_agrees_on_all(qkernels.MX(element, rule), TorchaoMX(element, rule), matrices)


@pytest.mark.parametrize("block_size", [2, 16, 128])
def test_mx_in_other_blocks_as_torchao(block_size, isa):
    format = qkernels.MX("fp4_e2m1", block_size=block_size)
    values = samples(element_values("fp4_e2m1"), 32)["outliers"]
    assert_agrees(format, TorchaoMX("fp4_e2m1", block_size=block_size), values.view(4, 12, -1))


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("element", TORCHAO_ELEMENTS)
def test_every_mx_scale_as_torchao(element, rule, isa):
    """A block for each bfloat16 from 2^-110 on, and for the float32 just below that."""
    bits = torch.arange((127 - 110) << 7, 0x7F80, dtype=torch.int32) << 16
    peaks = torch.cat([bits, bits - 1]).view(torch.float32)
    format, oracle = qkernels.MX(element, rule, block_size=2), TorchaoMX(element, rule, 2)
    assert_agrees(format, oracle, peaks[:, None] * torch.tensor([-1, 0.3]))


@pytest.mark.parametrize("element", TORCHAO_ELEMENTS)
def test_every_mx_code_under_every_scale_decodes_as_in_torchao(element, isa):
    codes = torch.arange(256).repeat(256, 1) % (64 if "fp6" in element else 256)
    columns = 512 if element == "fp4_e2m1" else 256
    scales = torch.arange(256).to(torch.uint8)[:, None].repeat(1, columns // 32)
    packed = qkernels.Packed(qkernels.MX(element), (256, columns), codes.to(torch.uint8), scales)
    oracle = TorchaoMX(element)
    ours, theirs = qkernels.decode(packed), oracle.decode(oracle.adopt(packed))
    assert torch.equal(ours.isnan(), theirs.isnan())
    assert_same_bytes(ours[~ours.isnan()], theirs[~ours.isnan()])


@pytest.mark.parametrize("tensor_scale", [None, 1.0, 2.0**-6, 0.0007])
def test_nvfp4_as_torchao(tensor_scale, isa):
    """Measured, single-level, and calibrated: the last is so low that blocks saturate."""
    matrices = samples(element_values("fp4_e2m1"), 16)
    # The measured scale is then a power of two, and ties stay ties.
    matrices["ties"][0, 0] = 448 * 6 / 64
    halfway = element_values("fp8_e4m3")
    halfway = torch.from_numpy(halfway[:-1] + halfway[1:]) / 2
    peaks = torch.cat([halfway, torch.tensor([448])]) * 6 * (tensor_scale or 1)
    matrices["ties of the scale"] = peaks[:, None] * torch.linspace(-1, 0.9, 16)
    format = qkernels.NV(tensor_scale=tensor_scale)
    assert_agrees_on_all(format, TorchaoNV(tensor_scale), matrices)


@functools.lru_cache(maxsize=None)
def gfloat_results(name):
    """gfloat takes a Python call for each value, so it gets a few rows of each matrix."""
    levels = element_values(8) / 64 if name == "mxint8" else element_values(name[2:])
    # MXINT8's lowest value, -2, would double the scale.
    matrices = samples(levels, 32, (-levels[-1], levels[-1])).values()
    values = torch.cat([matrix[::6][:8].float() for matrix in matrices])
    return values, gfloat_round_trip(name, values).float()


@pytest.mark.parametrize("name", ["mxint8", *(f"mx{element}" for element in TORCHAO_ELEMENTS)])
def test_mx_as_gfloat(name, isa):
    values, expected = gfloat_results(name)
    assert_same_bytes(qkernels.quantize(values, name), expected)
    assert_same_bytes(qkernels.decode(qkernels.encode(values, name)), expected)


@pytest.mark.parametrize("name", ["mxint8", "mxfp6_e2m3", "mxfp6_e3m2"])
def test_gfloat_decodes_our_codes(name, isa):
    values, expected = (matrix[::8] for matrix in gfloat_results(name))
    packed = qkernels.encode(values, name)
    blocks = torch.cat([packed.scales.view(-1, 1), packed.codes.view(-1, 32)], dim=1).tolist()
    format = getattr(gfloat.formats, f"format_info_{name}")
    decoded = np.float32([list(gfloat.decode_block(format, block)) for block in blocks])
    assert_same_bytes(torch.from_numpy(decoded), expected)


def test_nf4_as_bitsandbytes(isa):
    matrices = samples(nf4_values().numpy(), 64)
    matrices["float16"] = matrices["normal"].half()
    assert_agrees_on_all("nf4", BitsandbytesNF4(), matrices)


@pytest.mark.parametrize("block_size", [32, 64, 256, 1024])
def test_nf4_across_rows_as_bitsandbytes(block_size, isa):
    format = qkernels.Codebook(nf4_values().tolist(), block_size, axis=None)
    matrices = samples(nf4_values().numpy(), block_size)
    del matrices["weights"]
    reshaped = {name: matrix.view(-1, 18) for name, matrix in matrices.items()}
    assert_agrees_on_all(format, BitsandbytesNF4(block_size), reshaped)


@pytest.mark.parametrize("zero_point", [False, True])
@pytest.mark.parametrize("group_size", [32, 128, "row", "tensor"])
@pytest.mark.parametrize("element", [*range(2, 9), "fp8_e4m3"])
def test_groups_as_compressed_tensors(element, group_size, zero_point, isa):
    levels = element_values(element)
    half_range = (levels[-1] - levels[0]) / 2
    matrices = samples(levels, group_size, None if zero_point else (-half_range, half_range))
    # It computes in the type of its input.
    matrices["bfloat16"] = matrices["bfloat16"].float()
    arguments = element, group_size, zero_point
    assert_agrees_on_all(qkernels.Grouped(*arguments), CompressedTensors(*arguments), matrices)


@pytest.mark.parametrize("bits", range(2, 9))
def test_the_named_integers_as_compressed_tensors(bits):
    values = samples(element_values(bits), 32)["weights"]
    assert_agrees(f"int{bits}", CompressedTensors(bits), values)


@pytest.mark.long
@pytest.mark.parametrize(
    ("format", "oracle"),
    [
        ("mxfp4", TorchaoMX("fp4_e2m1")),
        ("nvfp4", TorchaoNV()),
        ("nf4", BitsandbytesNF4()),
        ("int4", CompressedTensors(4)),
    ],
)
def test_every_matrix_of_the_model(format, oracle):
    count = 0
    for name, matrix in model_matrices():
        assert_agrees(format, oracle, matrix.float(), name, dtypes=[torch.float32])
        count += matrix.numel()
    assert count > 80e6
