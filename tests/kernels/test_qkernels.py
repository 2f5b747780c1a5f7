"""qkernels as its users meet it: layouts, types, noise, mistakes, and the examples in its docs."""

import doctest
import math
import os
import pickle
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import torch

from tests.support.kernels import import_ours, run_python
from tests.support.tensors import assert_same_bits, near_ties

qkernels = import_ours("qkernels")
quantize, Block, Fixed, Float = qkernels.quantize, qkernels.Block, qkernels.Fixed, qkernels.Float
Posit, Table = qkernels.Posit, qkernels.Table

VALUES = near_ties(2 * 3 * 4 * 10, -6, 3).view(2, 3, 4, 10)
STOCHASTIC = [qkernels.FP8_E4M3, Fixed(6, 2), Block(5), Block(5, axis=1), Block(5, axis=-1)]
STOCHASTIC += [qkernels.NVFP4, qkernels.MX("fp4", block_size=2, axis=1)]
STOCHASTIC += [qkernels.Grouped(3, 7, zero_point=True, axis=None)]
FORMATS = [*STOCHASTIC, Posit(8, 1), Table([0.5, 0, 3])]
TENSOR_VIEWS = {
    "transposed": lambda x: x.permute(3, 0, 2, 1),
    "channels last": lambda x: x.contiguous(memory_format=torch.channels_last),
    "stepped": lambda x: x[:, 1:, :, ::3],
    "expanded": lambda x: x[:, :1].expand(2, 5, 4, 10),
    "negated lazily": torch._neg_view,
    "empty": lambda x: x[:, :0],
    "with a gradient": lambda x: torch.nn.Parameter(x).transpose(0, 2),
    "float16": lambda x: x.half().transpose(1, 2),
    "bfloat16": lambda x: x.bfloat16(),
    "sparse": lambda x: x.relu().to_sparse(),
    "compressed": lambda x: x.view(24, 10).relu().to_sparse_csr(),
    "MKL-DNN": lambda x: x.to_mkldnn(),
}
ARRAY_VIEWS = {
    "plain": lambda x: x,
    "Fortran": np.asfortranarray,
    "reversed": lambda x: x[::-1, :, ::-2].transpose(1, 3, 0, 2),
    "broadcast": lambda x: np.broadcast_to(x[:, :1], (2, 5, 4, 10)),
    "empty": lambda x: x[:, :0],
    "big-endian": lambda x: x.astype(">f4"),
    "misaligned": lambda x: np.frombuffer(b"\0" + x.tobytes(), "f4", offset=1).reshape(x.shape),
    "subclass": lambda x: x.view(np.recarray),
    "float16": lambda x: x.astype(np.float16),
    "bfloat16": lambda x: x.astype(ml_dtypes.bfloat16),
}


def each_call():
    yield from ((format, "nearest", None) for format in FORMATS)
    yield from ((format, "stochastic", 7) for format in STOCHASTIC)


@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize("view", TENSOR_VIEWS)
def test_a_tensors_layout_does_not_matter(view):
    values = TENSOR_VIEWS[view](VALUES)
    plain = values.detach().to_dense().float().resolve_neg().contiguous()
    for format, rounding, seed in each_call():
        result = quantize(values, format, rounding, seed=seed)
        assert not result.requires_grad
        assert_same_bits(result, quantize(plain, format, rounding, seed=seed), format)


@pytest.mark.parametrize("view", ARRAY_VIEWS)
def test_an_array_gives_what_a_tensor_does(view):
    values = ARRAY_VIEWS[view](VALUES.numpy())
    plain = torch.from_numpy(np.array(values, np.float32, order="C"))
    for format, rounding, seed in each_call():
        result = quantize(values, format, rounding, seed=seed)
        assert type(result) is np.ndarray and not np.shares_memory(result, values)
        assert_same_bits(torch.from_numpy(result), quantize(plain, format, rounding, seed=seed))


def test_nearest_rounding_keeps_the_order_in_memory():
    values = VALUES.contiguous(memory_format=torch.channels_last)
    for format in FORMATS:
        assert quantize(values, format).stride() == values.stride()
        assert quantize(np.asfortranarray(VALUES), format).flags.f_contiguous
        assert quantize(VALUES, format).is_contiguous()
        assert quantize(VALUES.numpy(), format).flags.c_contiguous


def test_an_expanded_tensor_gives_a_contiguous_result():
    for format in FORMATS:
        assert quantize(VALUES[:1].expand(5, -1, -1, -1), format).is_contiguous()


def test_stochastic_rounding_gives_a_contiguous_result():
    for format in STOCHASTIC:
        assert quantize(VALUES.transpose(0, 2), format, "stochastic").is_contiguous()
        assert quantize(np.asfortranarray(VALUES), format, "stochastic").flags.c_contiguous


@pytest.mark.parametrize("name", ["float16", "bfloat16"])
def test_a_narrow_result_is_the_float32_one_rounded(name):
    dtype, values = getattr(torch, name), VALUES.transpose(1, 3)
    for format, rounding, seed in each_call():
        expected = quantize(values, format, rounding, seed=seed).to(dtype)
        tensor = quantize(values, format, rounding, seed=seed, dtype=dtype)
        array = quantize(values.numpy(), format, rounding, seed=seed, dtype=np.dtype(name))
        assert tensor.dtype == dtype and array.dtype == name
        assert torch.equal(tensor, expected) and array.tolist() == expected.tolist()


@pytest.mark.parametrize("values", [VALUES.half(), VALUES.half().numpy()], ids=["tensor", "array"])
def test_the_library_itself_reads_and_writes_narrow_types(values, monkeypatch):
    kernel, types = import_ours("qkernels.kernel").Kernel, []
    describe = kernel.conversion

    def spy(self, operation, seed, source, target, *parts):
        types.extend(array[1] for array in (source, target) if array)
        return describe(self, operation, seed, source, target, *parts)

    monkeypatch.setattr(kernel, "conversion", spy)
    for format in ("fp8", Posit(8), Table([1]), "mxfp4"):
        quantize(values, format, dtype=values.dtype)
    qkernels.decode(qkernels.encode(values, "int4"), dtype=values.dtype)
    assert types == 10 * [import_ours("qkernels.library").TYPE_FLOAT16]


@pytest.mark.parametrize("convert", [torch.as_tensor, np.asarray], ids=["tensor", "array"])
def test_rows_in_any_order_are_not_copied(convert, monkeypatch):
    """Attention's heads lie so."""
    kernel, addresses = import_ours("qkernels.kernel").Kernel, []
    describe, values = kernel.conversion, convert(VALUES.transpose(1, 2))
    expected = quantize(VALUES.transpose(1, 2).contiguous(), "nvfp4")

    def spy(self, operation, seed, source, target):
        addresses.extend([source[0], target[0]])
        return describe(self, operation, seed, source, target)

    monkeypatch.setattr(kernel, "conversion", spy)
    result = torch.as_tensor(quantize(values, "nvfp4"))
    assert addresses == [VALUES.data_ptr(), result.data_ptr()]
    assert_same_bits(result, expected)


def test_no_dimensions():
    assert quantize(torch.tensor(1.3), Block(4)).shape == ()
    result = quantize(np.array(1.3, np.float32), "FP8_E5M2")
    assert result.shape == () and result == 1.25


@pytest.mark.parametrize("axis", range(-4, 4))
def test_each_index_along_the_axis_is_a_block(axis):
    slices = [quantize(part, Block(4)) for part in VALUES.unbind(axis)]
    assert_same_bits(quantize(VALUES, Block(4, axis)), torch.stack(slices, axis))


@pytest.mark.parametrize("format", FORMATS, ids=str)
def test_nan_stays_nan_and_formats_are_values(format):
    assert quantize(torch.full((2, 2), math.nan), format).isnan().all()
    assert {pickle.loads(pickle.dumps(format))} == {format}


@pytest.mark.parametrize("format", [qkernels.FP8_E4M3, Fixed(8, 3), Block(5)], ids=str)
@pytest.mark.parametrize("value", [1.3, -1.3, 1.25, 0.3, -0.001, 0.0007])
def test_stochastic_rounding_is_unbiased(format, value, isa):
    values = torch.full((200_001,), value)
    values[0] = 1.5
    results = quantize(values, format, "stochastic", seed=3)[1:].double()
    low, high = results.min().item(), results.max().item()
    assert len(results.unique()) <= 2 and high - low <= 0.125
    assert abs(results.mean() - value) <= 5 * math.sqrt((value - low) * (high - value) / 200_000)


def test_where_seeds_come_from():
    def draw(values, **seed):
        return quantize(values, "fp4_e2m1", "stochastic", **seed).tolist()

    torch.manual_seed(1)
    first, second = draw(VALUES), draw(VALUES)
    torch.manual_seed(1)
    assert draw(VALUES, seed=0) != draw(VALUES, seed=2**64 - 1)
    assert draw(VALUES.numpy()) != draw(VALUES.numpy())
    assert draw(VALUES) == first != second
    torch.manual_seed(1)
    assert draw(VALUES, seed=torch.empty((), dtype=torch.int64).random_().item()) == first


@pytest.mark.parametrize(
    ("error", "words", "mistake"),
    [
        (ValueError, "2 to 8", lambda: Float(1, 3)),
        (ValueError, "2 to 7", lambda: Float(8, 3, "nan")),
        (ValueError, "0 to 23", lambda: Float(4, 2**32 + 3)),
        (ValueError, "specials", lambda: Float(4, 3, "fn")),
        (TypeError, "integer", lambda: Float(4.0, 3)),
        (ValueError, "1 to 128", lambda: Fixed(0, 0)),
        (ValueError, "at most 128", lambda: Fixed(64, -65)),
        (ValueError, "2 to 24", lambda: Block(25)),
        (TypeError, "integer", lambda: Block(8, axis=0.5)),
        (ValueError, "2 to 16", lambda: Posit(17)),
        (ValueError, "needs magnitudes", lambda: Table([])),
        (ValueError, "negative", lambda: Table([1, -1])),
        (ValueError, "finite", lambda: Table([1e39])),
        (ValueError, "there are fp8_e4m3", lambda: quantize(VALUES, "fp9")),
        (TypeError, "expected a format", lambda: quantize(VALUES, 16)),
        (TypeError, "not list", lambda: quantize([1.0], "float16")),
        (TypeError, "not torch.float64", lambda: quantize(VALUES.double(), "float16")),
        (TypeError, "not float64", lambda: quantize(np.ones(1), "float16")),
        (TypeError, "masked", lambda: quantize(np.ma.ones(1, np.float32), "float16")),
        (TypeError, "dtype must be torch's", lambda: quantize(VALUES, "fp8", dtype=torch.float64)),
        (TypeError, "dtype must be torch's", lambda: quantize(VALUES, "fp8", dtype=np.float16)),
        (TypeError, "dtype must be numpy's", lambda: quantize(VALUES.numpy(), "fp8", dtype="u1")),
        (TypeError, "numpy's", lambda: quantize(VALUES.numpy(), "fp8", dtype=torch.float16)),
        (IndexError, "axis 4", lambda: quantize(VALUES, qkernels.MX("fp4", axis=4))),
        (IndexError, "axis 4", lambda: quantize(VALUES, Block(8, 4))),
        (IndexError, "axis -5", lambda: quantize(VALUES.numpy(), Block(8, -5))),
        (ValueError, "rounding must", lambda: quantize(VALUES, "float16", "up")),
        (ValueError, "nearest only", lambda: quantize(VALUES, Posit(8), "stochastic")),
        (ValueError, "seed needs", lambda: quantize(VALUES, "float16", seed=1)),
        (ValueError, "seed must", lambda: quantize(VALUES, "float16", "stochastic", seed=-1)),
        (ValueError, "threads must", lambda: quantize(VALUES, "float16", threads=0)),
    ],
)
def test_a_mistake_is_named(error, words, mistake):
    with pytest.raises(error, match=words):
        mistake()


def test_numpy_is_enough(tmp_path):
    """Without site, the child finds only what is linked here."""
    for folder in Path(np.__file__).parents[1].glob("numpy*"):
        (tmp_path / folder.name).symlink_to(folder)
    script = (
        "import importlib.util, sys, qkernels\n"
        "assert 'numpy' not in sys.modules and not importlib.util.find_spec('torch')\n"
        "import numpy\n"
        "print(qkernels.quantize(numpy.float32([1.3]), qkernels.FP8_E5M2))"
    )
    assert run_python(sys.executable, "-S", "-c", script, path=[tmp_path]) == "[1.25]\n"


@pytest.mark.parametrize("name", ["qkernels.md", "layers.md"])
def test_the_examples_in_the_docs(name):
    page = Path(__file__).parents[2] / "docs" / name
    text = page.read_text().replace("```", "")
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, os.fspath(page), 0)
    assert examples.examples and doctest.DocTestRunner().run(examples).failed == 0
