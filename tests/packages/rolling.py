"""Run by a Python that has torch and qroll: holds `roll` against that of the dequantized tensor."""

import gc
import importlib
import itertools
import sys
import warnings

import torch

warnings.filterwarnings("ignore", "(?s).*(deprecated|NumPy)")
SHAPES = [(2, 3, 4), (5,), (), (1, 3), (0,), (3, 0), (0, 3), (0, 0), (2, 0, 3)]
MOVES = [
    (1, ()),
    (-7, ()),
    (0, 0),
    (1, 0),
    (-1, -1),
    (2**40 + 1, 0),
    (-(2**40) - 1, 1),
    ((1, 2), (0, 1)),
    ((-1, 5, 2), (2, 0, -2)),
    ((1, 1), (0, 0)),
    ((2**62 - 1,) * 4, (0,) * 4),
]


def tensors():
    """Each with the axis of its channels, or None."""
    for shape, dtype in itertools.product(SHAPES, [torch.qint8, torch.quint8, torch.qint32]):
        values = torch.randn(shape) * 9
        yield torch.quantize_per_tensor(values, 0.25, 3, dtype), None
        for axis, count in enumerate(shape):
            scales, zero_points = 0.1 + torch.arange(count) / 8, torch.arange(count)
            yield torch.quantize_per_channel(values, scales, zero_points, axis, dtype), axis
    images = torch.randn(2, 3, 4, 5).contiguous(memory_format=torch.channels_last)
    yield torch.quantize_per_tensor(images, 0.1, 0, torch.qint8), None
    yield torch.quantize_per_tensor(images, 0.1, 0, torch.qint8)[:, 1:, ::2].transpose(0, 3), None
    channels = torch.tensor([0.1, 0.2, 0.3]), torch.tensor([1, 2, 3]), 1
    yield torch.quantize_per_channel(images, *channels, torch.qint8), 1
    yield torch.quantize_per_channel(images, *channels, torch.qint8)[:, 1:, ::2], 1


def as_list(numbers):
    return [numbers] if isinstance(numbers, int) else list(numbers)


def refuses(words, *arguments):
    for roll in (torch.roll, torch.ops.quantized.roll):
        try:
            roll(*arguments)
        except RuntimeError as error:
            assert words in str(error), error
        else:
            raise AssertionError(f"rolled {arguments}")


def check(values, axis, shifts, dims):
    if not all(-values.dim() <= dim < values.dim() for dim in as_list(dims)):
        return refuses("is out of range", values, shifts, dims)
    if axis is not None and dims == ():
        return refuses("per channel needs dims", values, shifts)
    before = values.dequantize()
    arguments = (shifts,) if dims == () else (shifts, dims)
    for roll in (torch.roll, torch.Tensor.roll, torch.ops.quantized.roll):
        rolled = roll(values, *arguments)
        assert (rolled.dtype, rolled.qscheme()) == (values.dtype, values.qscheme())
        assert torch.equal(rolled.dequantize(), torch.roll(before, *arguments))
        assert torch.equal(rolled.int_repr(), torch.roll(values.int_repr(), *arguments))
        assert not values.numel() or rolled.data_ptr() != values.data_ptr()
        if axis is not None:
            moves = zip(as_list(shifts), as_list(dims))
            total = sum(shift for shift, dim in moves if dim % values.dim() == axis)
            scales = values.q_per_channel_scales().roll(total % (values.size(axis) or 1))
            assert rolled.q_per_channel_axis() == axis
            assert torch.equal(rolled.q_per_channel_scales(), scales)
    assert torch.equal(values.dequantize(), before)


def check_nothing_is_kept(values):
    """Torch counts the handles to a tensor."""
    handles = values._use_count()
    torch.roll(values, 1, 0)
    refuses("is out of range", values, 1, 9)
    assert values._use_count() == handles


torch.manual_seed(0)
plain = torch.quantize_per_tensor(torch.ones(4, 2), 1, 0, torch.qint8)
try:
    torch.roll(plain, 1, 0)
except NotImplementedError:
    pass
else:
    raise AssertionError("this torch rolls quantized tensors by itself")

importlib.import_module("qroll")
kind = [name for name in sys.modules if name.startswith("qroll.")]
for name in ["qroll", *kind]:
    del sys.modules[name]
gc.collect()
importlib.import_module("qroll")

for (values, axis), move in itertools.product(tensors(), MOVES):
    try:
        check(values, axis, *move)
    except Exception:
        print(values.shape, values.dtype, values.qscheme(), axis, move, file=sys.stderr)
        raise
for values, _ in tensors():
    if values.dim() and hasattr(values, "_use_count"):
        check_nothing_is_kept(values)
refuses("one shift for each", plain, (1, 2), (0,))
refuses("one shift for each", plain, (1, 2))
refuses("one shift for each", plain, ())
refuses("must be qint8", torch.quantize_per_tensor(torch.ones(4), 1, 0, torch.quint4x2), 1)
print(*kind)

# Here torch may print a backtrace, and must not before.
print("float zero points", file=sys.stderr, flush=True)
channels = torch.tensor([0.1, 0.2, 0.3]), torch.tensor([0.5, 1, 2])
for axis in (0, 1):
    values = torch.quantize_per_channel(torch.randn(3, 3), *channels, axis, torch.quint8)
    check(values, axis, (1, -1), (0, 1))
    check(values, axis, 1, ())
