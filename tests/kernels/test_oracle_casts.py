"""The plain floats of at most 8 bits have the codes of ml_dtypes' casts, and of torch's."""

import ml_dtypes
import numpy as np
import pytest
import torch

from tests.support.kernels import import_ours
from tests.support.scaled_samples import ML_DTYPES

qkernels = import_ours("qkernels")
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

# Every value and every tie, each with its two neighbours. Zeros, infinities and NaN are among them.
GRID = (np.arange(2**16, dtype=np.uint32)[:, None] << 16) + np.uint32([0, 1, 2**32 - 1])
VALUES = GRID.ravel().view(np.float32)
TORCH_DTYPES = [
    torch.float8_e4m3fn,
    torch.float8_e5m2,
    torch.float8_e4m3fnuz,
    torch.float8_e5m2fnuz,
]


def assert_same_values(actual, expected):
    """A NaN may have any sign and payload."""
    bits = [np.where(np.isnan(x), np.float32("nan"), x).view(np.uint32) for x in (actual, expected)]
    np.testing.assert_array_equal(*bits)


def packed_codes(cast):
    codes = cast.view(np.uint8)
    return codes[::2] | codes[1::2] << 4 if ml_dtypes.finfo(cast.dtype).bits == 4 else codes


@pytest.mark.parametrize("name", ML_DTYPES)
def test_values_and_codes_as_ml_dtypes(name, isa):
    """test_oracle_edges.py has the NaN of the formats that have several, or none."""
    has_one_nan = name.startswith("fp8") and name != "fp8_e5m2"
    values = VALUES if has_one_nan else VALUES[~np.isnan(VALUES)]
    cast = values.astype(ML_DTYPES[name])
    assert_same_values(qkernels.quantize(values, name), cast.astype(np.float32))
    np.testing.assert_array_equal(qkernels.encode(values, name).codes, packed_codes(cast))


@pytest.mark.parametrize("name", ML_DTYPES)
def test_every_code_decodes_as_in_ml_dtypes(name, isa):
    dtype = ML_DTYPES[name]
    cast = np.arange(2 ** ml_dtypes.finfo(dtype).bits, dtype=np.uint8).view(dtype)
    packed = qkernels.Packed(name, cast.shape, packed_codes(cast))
    assert_same_values(qkernels.decode(packed), cast.astype(np.float32))
    assert qkernels.NAMED_FORMATS[name].max == float(ml_dtypes.finfo(dtype).max)


@pytest.mark.parametrize("source", [torch.float32, torch.bfloat16, torch.float16], ids=str)
@pytest.mark.parametrize("dtype", TORCH_DTYPES, ids=str)
def test_values_and_codes_as_torch(dtype, source, isa):
    """test_oracle_edges.py has E4M3's overflow."""
    format = qkernels.FP8_E4M3.saturating() if dtype == torch.float8_e4m3fn else dtype
    values = torch.from_numpy(VALUES).to(source)
    cast = values.to(dtype)
    expected = cast.float().numpy()
    assert_same_values(qkernels.quantize(values, format).numpy(), expected)
    codes = qkernels.encode(values, format).codes
    assert torch.equal(codes, cast.view(torch.uint8))
    assert_same_values(qkernels.decode(qkernels.Packed(dtype, cast.shape, cast)).numpy(), expected)
