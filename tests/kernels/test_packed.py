"""encode, decode and Packed: shapes, layouts, other people's spellings, and mistakes."""

import ml_dtypes
import numpy as np
import pytest
import torch

from tests.support.kernels import import_ours
from tests.support.tensors import assert_same_bits

qkernels = import_ours("qkernels")
quantize, encode, decode, Packed = (
    qkernels.quantize,
    qkernels.encode,
    qkernels.decode,
    qkernels.Packed,
)
MX, NV, Codebook, Grouped = qkernels.MX, qkernels.NV, qkernels.Codebook, qkernels.Grouped

VALUES = torch.randn(3, 5, 70, generator=torch.Generator().manual_seed(1))
# The shapes of the codes and of the scales, for VALUES.
SHAPES = {
    qkernels.FP8_E5M2FNUZ: ((3, 5, 70), None),
    qkernels.FP4_E2M1: ((3, 5, 35), None),
    qkernels.MXFP4: ((3, 5, 35), (3, 5, 3)),
    MX("e2m3", "rceil", 2, axis=0): ((5, 70, 3), (5, 70, 2)),
    qkernels.NVFP4: ((3, 5, 35), (3, 5, 5)),
    Codebook(qkernels.NF4.values, axis=None): ((525,), (17,)),
    Codebook(range(-9, 9), "row", axis=1): ((3, 70, 5), (3, 70, 1)),
    Grouped(3, zero_point=True): ((3, 5, 27), (3, 5, 3)),
    Grouped("fp8", "tensor", zero_point=True): ((3, 5, 70), ()),
}
each_format = pytest.mark.parametrize("format", SHAPES, ids=lambda format: format.text[:40])
WEIGHT = VALUES[0, :, :64].contiguous()
PACKED = encode(WEIGHT, "nvfp4")


def remade(packed, change=lambda array: array, **changes):
    arrays = {name: change(array) for name, array in packed.tensors().items()}
    return Packed(**{"format": packed.format, "shape": packed.shape, **arrays, **changes})


@each_format
def test_the_arrays_have_their_documented_shapes(format):
    packed = encode(VALUES, format)
    codes, scales = SHAPES[format]
    assert (packed.format, packed.shape, packed.codes.shape) == (format, (3, 5, 70), codes)
    assert getattr(packed.scales, "shape", None) == scales
    assert (packed.zero_points is not None) == isinstance(format, Grouped)
    assert (packed.tensor_scale is not None) == isinstance(format, NV)


@each_format
@pytest.mark.parametrize(("rounding", "seed"), [("nearest", None), ("stochastic", 2**63 + 5)])
def test_decoding_gives_what_quantize_does(format, rounding, seed):
    views = [VALUES, VALUES.permute(2, 0, 1).half(), torch.nn.Parameter(VALUES)[:, :, ::3]]
    for values in [*views, VALUES[:0], VALUES[:, :0], VALUES[:, :, :0]]:
        packed = encode(values, format, rounding, seed=seed)
        arrays = encode(values.detach().numpy(), format, rounding, seed=seed)
        expected = quantize(values, format, rounding, seed=seed)
        assert decode(packed).is_contiguous() and decode(arrays).flags.c_contiguous
        assert_same_bits(decode(packed), expected)
        assert_same_bits(decode(remade(arrays, torch.from_numpy)), expected)
        assert_same_bits(torch.from_numpy(decode(arrays)), expected)
        assert torch.equal(decode(packed, dtype=torch.bfloat16), expected.bfloat16())
        assert decode(arrays, dtype="float16").tolist() == expected.half().tolist()


@pytest.mark.parametrize("format", ["fp4", "mxfp4", "nvfp4", "nf4", Grouped(4, "tensor", axis=0)])
def test_no_dimensions_are_a_row_of_one(format):
    for value in (torch.tensor(1.3), np.array(1.3, np.float32)):
        packed = remade(encode(value, format))
        assert packed.codes.shape == (1,) and decode(packed).shape == ()
        assert decode(packed) == quantize(value, format) == quantize(value[None], format)[0]


def test_groups_run_along_the_axis():
    along_rows = encode(VALUES.movedim(1, -1), Grouped(4, 2))
    packed = encode(VALUES, Grouped(4, 2, axis=1))
    assert torch.equal(packed.codes, along_rows.codes)
    assert_same_bits(decode(packed), decode(along_rows).movedim(-1, 1))
    flat = quantize(VALUES.flatten(), "int4").view(VALUES.shape)
    assert_same_bits(quantize(VALUES, Grouped(4, axis=None)), flat)


@each_format
def test_strided_arrays_are_read_correctly(format):
    packed = encode(VALUES, format)
    stepped = remade(packed, lambda x: torch.stack([x + 1, x], -1)[..., 1])
    assert not stepped.codes.is_contiguous()
    assert_same_bits(decode(stepped), decode(packed))
    swapped = remade(stepped, lambda x: x.numpy().astype(x.numpy().dtype.newbyteorder(), order="F"))
    for arrays in (remade(stepped, torch.Tensor.numpy), swapped):
        assert_same_bits(torch.from_numpy(decode(arrays)), decode(packed))


@pytest.mark.parametrize(
    ("format", "codes", "scales"),
    [
        ("mxfp4", torch.float4_e2m1fn_x2, torch.float8_e8m0fnu),
        ("mxfp8_e5m2", torch.float8_e5m2, torch.float8_e8m0fnu),
        ("mxint8", torch.int8, torch.uint8),
        ("nvfp4", torch.uint8, torch.float8_e4m3fn),
        (Grouped("fp8", "row"), torch.float8_e4m3fn, torch.float32),
    ],
)
def test_bytes_may_come_in_the_dtype_that_names_them(format, codes, scales):
    packed = encode(WEIGHT, format)
    named = remade(packed, codes=packed.codes.view(codes), scales=packed.scales.view(scales))
    assert named.codes.data_ptr() == packed.codes.data_ptr()
    assert_same_bits(decode(named), decode(packed))


def test_ml_dtypes_name_bytes_too():
    array = WEIGHT.numpy().astype(ml_dtypes.float8_e4m3fn)
    assert (decode(Packed("fp8", array.shape, array)) == array.astype(np.float32)).all()


@pytest.mark.parametrize("axis", [-1, 1, None])
def test_flat_arrays_are_taken_where_they_mean_the_same(axis):
    packed = encode(WEIGHT, Codebook(qkernels.NF4.values, axis=axis))
    flat = remade(packed, codes=packed.codes.view(-1, 1), scales=packed.scales.view(-1))
    assert flat.codes.shape == packed.codes.shape
    assert_same_bits(decode(flat), quantize(WEIGHT, "nf4"))


@pytest.mark.parametrize("values", [WEIGHT, WEIGHT.numpy()], ids=["tensor", "array"])
@pytest.mark.parametrize("scale", [1.0, 0.1])
def test_the_tensor_scale_defaults_to_the_formats(values, scale):
    """By default, torchao's NVFP4 has one level, and no such tensor."""
    packed = encode(values, NV(tensor_scale=scale))
    assert (decode(remade(packed, tensor_scale=None)) == decode(packed)).all()


def test_size_and_device():
    assert PACKED.nbytes == remade(PACKED, torch.Tensor.numpy).nbytes == 5 * (32 + 4) + 4
    assert all(tensor.is_meta for tensor in PACKED.to("meta").tensors().values())
    assert decode(PACKED.to("meta")).shape == (5, 64)


def with_reshaped_codes():
    packed = encode(WEIGHT.numpy(), "int4")
    packed.codes.resize((1,), refcheck=False)
    return packed


@pytest.mark.parametrize(
    ("error", "words", "mistake"),
    [
        (ValueError, "Posit.8, 2. has no codes", lambda: encode(VALUES, qkernels.Posit(8))),
        (ValueError, "has no codes", lambda: encode(VALUES.numpy(), "bf16")),
        (IndexError, "axis 3", lambda: encode(VALUES, MX(8, axis=3))),
        (TypeError, "not torch.float64", lambda: encode(VALUES.double(), "nf4")),
        (TypeError, "not list", lambda: encode([1.0], "nf4")),
        (TypeError, "expected a Packed, not Tensor", lambda: decode(VALUES)),
        (TypeError, "dtype must", lambda: decode(PACKED, dtype=torch.float64)),
        (ValueError, "threads must", lambda: decode(PACKED, threads=0)),
        (ValueError, "codes must have", lambda: decode(with_reshaped_codes())),
        (ValueError, "needs codes", lambda: remade(PACKED, codes=None)),
        (ValueError, "needs scales", lambda: remade(PACKED, scales=None)),
        (ValueError, "needs tensor_scale", lambda: remade(PACKED, tensor_scale=None)),
        (ValueError, "has no zero_points", lambda: remade(PACKED, zero_points=PACKED.scales)),
        (TypeError, "tensor_scale must be a torch", lambda: remade(PACKED, tensor_scale=1.0)),
        (TypeError, "codes must be uint8", lambda: remade(PACKED, codes=PACKED.codes.char())),
        (TypeError, "both", lambda: remade(PACKED, scales=PACKED.scales.numpy())),
        (ValueError, "scales on meta", lambda: remade(PACKED, scales=PACKED.scales.to("meta"))),
        (
            ValueError,
            r"shape \(5, 4\) .* not \(4, 5\)",
            lambda: remade(PACKED, scales=PACKED.scales.T),
        ),
        (ValueError, "codes must have the shape", lambda: remade(PACKED, shape=(5, 66))),
        (ValueError, "negative", lambda: remade(PACKED, shape=(5, -1))),
        (TypeError, "integer", lambda: remade(PACKED, shape=(5, 64.0))),
        (TypeError, "no other device", lambda: remade(PACKED, torch.Tensor.numpy).to("cuda")),
    ],
)
def test_a_mistake_is_named(error, words, mistake):
    with pytest.raises(error, match=words):
        mistake()


def test_another_formats_dtype_is_refused():
    with pytest.raises(TypeError, match=r"scales must be uint8, not torch\.float8_e8m0fnu"):
        remade(PACKED, scales=PACKED.scales.view(torch.float8_e8m0fnu))
    with pytest.raises(TypeError, match=r"codes must be uint8, not torch\.float8_e5m2"):
        Packed("fp8_e4m3", WEIGHT.shape, WEIGHT.to(torch.float8_e5m2))


@pytest.mark.parametrize("format", ["nf4", Grouped(4, 5, axis=1), Grouped(3, "row")])
def test_flat_arrays_are_refused_where_rows_matter(format):
    with pytest.raises(ValueError, match="codes must have the shape"):
        remade(encode(VALUES, format), torch.flatten)
