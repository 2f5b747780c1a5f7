"""The inputs on which other libraries differ from qkernels or from each other, with each result.

The table of edges in docs/ says the same.
"""

from math import inf, nan

import ml_dtypes
import numpy as np
import pytest
import torch

from tests.support.kernels import import_ours
from tests.support.rivals import import_rival
from tests.support.scaled_oracles import (
    TORCHAO_MX,
    BitsandbytesNF4,
    CompressedTensors,
    TorchaoMX,
    TorchaoNV,
    assert_agrees,
    assert_same_bytes,
    gfloat_round_trip,
    nf4_values,
    round_trip,
)

qkernels = import_ours("qkernels")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.usefixtures("isa"),
    pytest.mark.filterwarnings("ignore::RuntimeWarning"),
]

LARGEST = torch.finfo(torch.float32).max
NORMAL = torch.randn(64, 256, generator=torch.Generator().manual_seed(0))
MXFP4, NF4, INT4 = TorchaoMX("fp4_e2m1"), BitsandbytesNF4(), CompressedTensors(4)


def row(*values, length=32):
    """These, and then zeros."""
    return torch.tensor([[*values, *[0.0] * (length - len(values))]])


def assert_starts(tensor, *expected):
    """The sign of a zero counts, and that of a NaN does not."""
    actual = tensor.flatten()[: len(expected)]
    assert str(actual.tolist()) == str(torch.tensor(expected, dtype=actual.dtype).tolist())


def share_that_differs(first, second):
    return (first != second).float().mean().item()


def compressed_tensors_preset(name, values):
    library = import_rival("compressed_tensors.quantization")
    helpers = import_rival("compressed_tensors.quantization.utils")
    arguments = library.preset_name_to_scheme(name, ["Linear"]).weights
    extremes = values.unflatten(-1, (-1, arguments.group_size)).aminmax(dim=-1)
    tensor_scale = helpers.generate_gparam(*values.aminmax()) if name == "NVFP4" else None
    scales, _ = helpers.calculate_qparams(*extremes, arguments, tensor_scale)
    return library.fake_quantize(values, scales, None, arguments, tensor_scale)


class TestMX:
    @pytest.mark.parametrize("rule", ["floor", "even", "rceil", "ceil"])
    def test_zeros_have_the_scale_code_0_everywhere(self, rule):
        values, format = row(0.0, -0.0), qkernels.MX("fp4_e2m1", rule)
        assert_agrees(format, TorchaoMX("fp4_e2m1", rule), values)
        assert_starts(qkernels.encode(values, format).scales, 0)
        assert_starts(gfloat_round_trip("mxfp4_e2m1", values), 0.0, -0.0)

    def test_nan_takes_its_block_and_only_torchao_leaves_codes(self):
        values = row(nan, 1, -2)
        ours, theirs = qkernels.encode(values, "mxfp4"), MXFP4.encode(values)
        assert ours.scales.item() == theirs.scale.view(torch.uint8).item() == 255
        assert qkernels.decode(ours).isnan().all() and MXFP4.decode(theirs).isnan().all()
        assert theirs.qdata.any() and not ours.codes.any()
        with pytest.raises(ValueError, match="No NaN"):
            gfloat_round_trip("mxfp4_e2m1", values)

    @pytest.mark.parametrize("rule", ["floor", "even", "rceil", "ceil"])
    @pytest.mark.parametrize("element", ["fp4_e2m1", "fp6_e3m2", "fp8_e4m3", "fp8_e5m2"])
    def test_infinity_stays_and_flushes_its_block_as_in_torchao(self, element, rule):
        values, format = row(-inf, 1, inf, 1e38), qkernels.MX(element, rule)
        assert_agrees(format, TorchaoMX(element, rule), values)
        assert_starts(qkernels.quantize(values, format), -inf, 0, inf)

    def test_gfloat_takes_infinity_to_a_float64_beyond_float32(self):
        assert_starts(gfloat_round_trip("mxfp4_e2m1", row(inf, 1)), 6 * 2.0**127, 0)

    def test_the_ends_of_mxint8_are_those_of_gfloat(self):
        values = row(inf, -inf, -LARGEST)
        assert_starts(gfloat_round_trip("mxint8", values), 127 * 2.0**121, -(2.0**128), -(2.0**128))
        assert_starts(qkernels.quantize(values, "mxint8"), 127 * 2.0**121, -inf, -inf)

    @pytest.mark.parametrize("rule", ["floor", "even", "rceil", "ceil"])
    def test_only_floor_keeps_the_largest_float32_finite_as_in_torchao(self, rule):
        values, format = row(-LARGEST), qkernels.MX("fp4_e2m1", rule)
        assert_agrees(format, TorchaoMX("fp4_e2m1", rule), values)
        assert_starts(qkernels.quantize(values, format), -6 * 2.0**125 if rule == "floor" else -inf)

    def test_a_result_beyond_float16_is_infinity_as_in_torchao(self):
        values, format = row(65504.0), qkernels.MX("fp4_e2m1", "even")
        assert_starts(round_trip(TorchaoMX("fp4_e2m1", "even"), values, torch.float16), inf)
        assert_starts(qkernels.quantize(values.half(), format, dtype=torch.float16), inf)

    def test_torchao_decodes_to_float16_through_a_scale_of_that_type(self):
        values, oracle = row(2.0**-11), TorchaoMX("fp8_e5m2")
        assert_starts(round_trip(oracle, values, torch.float16), 0)
        assert_starts(qkernels.quantize(values, "mxfp8_e5m2", dtype=torch.float16), 2.0**-11)

    def test_torchao_halves_or_flushes_a_block_with_the_least_scale(self):
        values, exact = row(2.0**-125, 2.0**-127), (2.0**-125, 2.0**-127)
        assert_starts(round_trip(MXFP4, values), 2.0**-126, 2.0**-128)
        assert_starts(round_trip(TorchaoMX("fp4_e2m1", "rceil"), values), 0, 0)
        assert_starts(gfloat_round_trip("mxfp4_e2m1", values), *exact)
        for rule in ("floor", "even", "rceil", "ceil"):
            assert_starts(qkernels.quantize(values, qkernels.MX("fp4_e2m1", rule)), *exact)

    def test_the_logarithm_of_torchaos_rceil_misses_a_peak_just_above_the_range(self):
        values = row(6144 + 2.0**-11, 512)
        theirs = TorchaoMX("fp4_e2m1", "rceil").encode(values)
        assert_starts(theirs.scale.view(torch.uint8), 127 + 10)
        assert_starts(qkernels.encode(values, qkernels.MX("fp4_e2m1", "rceil")).scales, 127 + 11)

    def test_gfloats_logarithm_of_a_float32_misses_a_peak_just_below_a_power_of_two(self):
        values = row(1024 - 2.0**-14)
        assert_starts(gfloat_round_trip("mxfp4_e2m1", values, np.float32), 1024)
        assert_starts(gfloat_round_trip("mxfp4_e2m1", values, np.float64), 768)
        assert_starts(round_trip(MXFP4, values), 768)
        assert_starts(qkernels.quantize(values, "mxfp4"), 768)

    def test_the_mxfp4_of_compressed_tensors_is_even(self):
        theirs = compressed_tensors_preset("MXFP4", NORMAL)
        assert_same_bytes(qkernels.quantize(NORMAL, qkernels.MX("fp4_e2m1", "even")), theirs)
        assert share_that_differs(qkernels.quantize(NORMAL, "mxfp4"), theirs) > 0.01

    def test_its_mxfp8_rounds_the_peak_to_one_mantissa_bit_and_not_three(self):
        values = row(464, 2.0**-9)
        assert_starts(compressed_tensors_preset("MXFP8", values), 448, 0)
        assert_starts(round_trip(TorchaoMX("fp8_e4m3", "even"), values), 448, 2.0**-9)
        assert_starts(qkernels.quantize(values, qkernels.MX("fp8_e4m3", "even")), 448, 2.0**-9)


class TestNVFP4:
    def test_torchao_turns_a_tensor_of_zeros_into_nan(self):
        values = row(0.0, -0.0)
        assert round_trip(TorchaoNV(), values).isnan().all()
        assert_same_bytes(qkernels.quantize(values, "nvfp4"), values)

    def test_torchao_saturates_every_element_of_a_tiny_tensor(self):
        values = row(6 * 2.0**-122, 2.0**-122)
        theirs = round_trip(TorchaoNV(), values)
        assert theirs[0, 1] == theirs[0, 0] and theirs[0, 2] != 0
        assert_same_bytes(qkernels.quantize(values, "nvfp4"), values)

    @pytest.mark.parametrize("special", [nan, inf])
    def test_one_nan_or_infinity_takes_the_whole_tensor_as_in_torchao(self, special):
        values = row(special, *[1] * 31)
        assert round_trip(TorchaoNV(), values).isnan().all()
        assert qkernels.quantize(values, "nvfp4").isnan().all()

    def test_under_a_given_scale_nan_takes_its_block_and_infinity_saturates_as_in_torchao(self):
        values, format = torch.cat([row(nan, 1), row(inf, 1)]), qkernels.NV(tensor_scale=1.0)
        for rounded in (round_trip(TorchaoNV(1.0), values), qkernels.quantize(values, format)):
            assert_starts(rounded, *[nan] * 16, *[0] * 16, 448 * 6, 0)

    def test_compressed_tensors_stores_the_inverse_scale_and_differs_in_the_last_bits(self):
        ours, theirs = (
            qkernels.quantize(NORMAL, "nvfp4"),
            compressed_tensors_preset("NVFP4", NORMAL),
        )
        assert share_that_differs(ours, theirs) > 0.1
        torch.testing.assert_close(ours, theirs, rtol=2**-22, atol=0)


class TestNF4:
    def test_zeros_and_midpoints_are_as_in_bitsandbytes(self):
        levels = nf4_values().tolist()
        values = torch.cat([row(-0.0, length=64), row(1, levels[8] / 2, levels[6] / 2, length=64)])
        assert_agrees("nf4", NF4, values)
        assert_starts(qkernels.quantize(values, "nf4"), *[0.0] * 64, 1, 0, levels[6])

    def test_a_subnormal_block_shrinks_as_in_bitsandbytes(self):
        values = row(2.0**-130, length=64)
        assert_agrees("nf4", NF4, values, dtypes=[torch.float32])
        assert 0 < qkernels.quantize(values, "nf4")[0, 0] < values[0, 0] / 10

    def test_nan_takes_its_block_and_only_bitsandbytes_leaves_codes(self):
        values = row(nan, 1, length=64)
        assert round_trip(NF4, values).isnan().all()
        assert qkernels.quantize(values, "nf4").isnan().all()
        assert NF4.encode(values)[0].all() and not qkernels.encode(values, "nf4").codes.any()

    def test_only_bitsandbytes_keeps_an_infinity_among_its_blocks_nan(self):
        values = row(inf, 1, -inf, length=64)
        assert_starts(round_trip(NF4, values), inf, nan, inf, nan)
        assert qkernels.quantize(values, "nf4").isnan().all()

    def test_the_blocks_of_bitsandbytes_cross_rows(self):
        values = torch.cat([row(100), row(1)])
        assert_starts(round_trip(NF4, values)[1], 0)
        assert_starts(qkernels.quantize(values, "nf4")[1], 1)
        assert_agrees(qkernels.Codebook(qkernels.NF4.values, axis=None), NF4, values)

    @pytest.mark.parametrize("length", [1, 70, 127])
    def test_a_short_last_block_has_the_bytes_of_bitsandbytes(self, length):
        values = NORMAL[0, :length]
        ours, (codes, state) = qkernels.encode(values, "nf4"), NF4.encode(values)
        assert_same_bytes(ours.codes, codes)
        assert_same_bytes(ours.scales, state.absmax)

    def test_bitsandbytes_divides_in_a_short_block_which_moves_a_near_tie(self):
        full = row(7, 6.0303493, length=64)
        assert_starts(round_trip(NF4, full), 7, 7)
        assert_starts(round_trip(NF4, full[:, :2]), 7, 7 * nf4_values()[14].item())
        assert_starts(qkernels.quantize(full[:, :2], "nf4"), 7, 7)

    def test_bitsandbytes_stores_another_scale_for_a_short_block_of_zeros(self):
        assert_starts(NF4.encode(torch.zeros(66))[1].absmax, 0, 1e-38)
        assert_starts(qkernels.encode(torch.zeros(66), "nf4").scales, 0, 0)


class TestGrouped:
    @pytest.mark.parametrize("zero_point", [False, True])
    def test_zeros_have_the_scale_of_compressed_tensors(self, zero_point):
        format = qkernels.Grouped(4, zero_point=zero_point)
        assert_agrees(format, CompressedTensors(4, zero_point=zero_point), row(0.0, -0.0))
        assert_starts(qkernels.encode(row(), format).scales, 2.0**-23)

    def test_compressed_tensors_turns_zeros_into_nan_in_fp8_with_zero_points(self):
        assert round_trip(CompressedTensors("fp8_e4m3", zero_point=True), row()).isnan().all()
        format = qkernels.Grouped("fp8_e4m3", zero_point=True)
        assert_same_bytes(qkernels.quantize(row(), format), row())

    def test_a_scale_that_underflows_gives_zeros_under_another_zero_point(self):
        values, oracle = row(2.0**-149, -(2.0**-149)), CompressedTensors(4, zero_point=True)
        ours, theirs = qkernels.encode(values, qkernels.Grouped(*oracle)), oracle.encode(values)
        assert (ours.zero_points.item() - 8, theirs[2].item()) == (0, 7)
        assert not qkernels.decode(ours).any() and not oracle.decode(theirs).any()

    @pytest.mark.parametrize("special", [nan, inf])
    def test_nan_or_infinity_takes_its_group_as_in_compressed_tensors(self, special):
        values = row(special, 1)
        assert round_trip(INT4, values).isnan().all()
        assert qkernels.quantize(values, "int4").isnan().all()
        assert_starts(INT4.encode(values)[1], special)
        assert_starts(qkernels.encode(values, "int4").scales, nan)

    def test_compressed_tensors_turns_a_span_beyond_float32_into_nan(self):
        values, oracle = row(12 * 2.0**124, -10.5 * 2.0**124), CompressedTensors(4, zero_point=True)
        assert round_trip(oracle, values).isnan().all()
        assert_same_bytes(qkernels.quantize(values, qkernels.Grouped(*oracle)), values)

    def test_the_lowest_float32_becomes_infinity_as_in_compressed_tensors(self):
        assert_agrees("int4", INT4, row(-LARGEST, 1))
        assert_starts(qkernels.quantize(row(-LARGEST, 1), "int4"), -inf, 0)

    def test_only_its_fake_quantize_gives_an_integer_a_negative_zero(self):
        values, library = row(7.5, -0.25), import_rival("compressed_tensors.quantization")
        assert_starts(
            library.fake_quantize(values, torch.ones(1, 1), None, INT4.arguments()), 7, -0.0
        )
        assert_starts(round_trip(INT4, values), 7, 0.0)
        assert_starts(qkernels.quantize(values, "int4"), 7, 0.0)

    def test_compressed_tensors_computes_in_bfloat16_where_its_input_is_that(self):
        values = NORMAL.bfloat16()
        narrow, wide = INT4.encode(values), INT4.encode(values.float())
        assert narrow[1].dtype == torch.bfloat16
        assert 0.002 < share_that_differs(narrow[0], wide[0]) < 0.01
        assert_same_bytes(qkernels.quantize(values, "int4"), INT4.decode(wide))

    def test_compressed_tensors_pads_a_row_of_codes_to_32_bits_and_we_to_8(self):
        values, oracle = NORMAL[:, :5], CompressedTensors(3, "row")
        theirs = oracle.tensors(oracle.encode(values))["codes"]
        ours = qkernels.encode(values, qkernels.Grouped(3, "row")).codes
        assert (theirs.shape, ours.shape) == ((64, 4), (64, 2))
        assert torch.equal(ours, theirs[:, :2])


@pytest.mark.parametrize(("name", "oracle"), [("mxfp4", MXFP4), ("int4", INT4)])
def test_others_refuse_a_short_last_block_which_we_treat_as_padded_with_zeros(name, oracle):
    values = NORMAL[:, :40].contiguous()
    with pytest.raises((AssertionError, RuntimeError), match=r"divisible|don't multiply"):
        oracle.encode(values)
    padded = round_trip(oracle, torch.nn.functional.pad(values, (0, 24)))
    assert_same_bytes(qkernels.quantize(values, name), padded[:, :40])


@pytest.mark.parametrize(("name", "oracle"), [("mxfp4", MXFP4), ("nvfp4", TorchaoNV())])
def test_torchao_refuses_float16_which_we_treat_as_its_float32(name, oracle):
    values = NORMAL.half()
    with pytest.raises(AssertionError, match="float16"):
        oracle.encode(values)
    assert_same_bytes(qkernels.quantize(values, name), round_trip(oracle, values.float()))


def test_torchaos_swizzled_scales_are_refused():
    mx = import_rival(TORCHAO_MX).MXTensor
    values = NORMAL.view(128, 128)
    theirs = mx.to_mx(values, torch.float4_e2m1fn_x2, is_swizzled_scales=True)
    assert theirs.scale.numel() == values.numel() // 32
    with pytest.raises(ValueError, match="scales"):
        qkernels.Packed("mxfp4", values.shape, theirs.qdata, theirs.scale)


def test_the_nested_scales_of_bitsandbytes_are_refused():
    quantize = import_rival("bitsandbytes.functional").quantize_4bit
    codes, state = quantize(NORMAL, quant_type="nf4", compress_statistics=True)
    with pytest.raises(TypeError, match="scales"):
        qkernels.Packed("nf4", NORMAL.shape, codes, state.absmax)


class TestPlainFloats:
    def test_only_torchs_e4m3_saturates(self):
        values = torch.tensor([500, -inf])
        assert_starts(values.to(torch.float8_e4m3fn).float(), 448, -448)
        assert np.isnan(values.numpy().astype(ml_dtypes.float8_e4m3fn)).all()
        assert_starts(qkernels.quantize(values, torch.float8_e4m3fn), nan, nan)
        assert_starts(qkernels.quantize(values, qkernels.FP8_E4M3.saturating()), 448, -448)

    def test_the_nan_of_e5m2_has_torchs_code_and_not_that_of_ml_dtypes(self):
        values = torch.tensor([nan])
        assert_starts(values.to(torch.float8_e5m2).view(torch.uint8), 0x7F)
        assert values.numpy().astype(ml_dtypes.float8_e5m2).view(np.uint8).item() == 0x7E
        assert_starts(qkernels.encode(values, "fp8_e5m2").codes, 0x7F)

    def test_fp4_has_no_code_for_nan_which_only_quantize_keeps(self):
        values = torch.tensor([nan, nan])
        assert not values.numpy().astype(ml_dtypes.float4_e2m1fn).astype(np.float32).any()
        assert not qkernels.decode(qkernels.encode(values, "fp4_e2m1")).any()
        assert qkernels.quantize(values, "fp4_e2m1").isnan().all()
