"""qkernels.nn.Linear on the GPU, against numpy's product with the weights that the CPU decodes."""

import copy
import itertools
import unittest

import numpy
import qkernels
import scaled_cases
import torch
from qkernels import Grouped
from qkernels.nn import Linear

ROWS, COLUMNS = 24, 100
INTEGERS = qkernels.INT4, Grouped(8, 40, zero_point=True), Grouped(4, "row")
LAYERS = [
    *itertools.product(INTEGERS, ("float", "int8")),
    *itertools.product((qkernels.NF4, qkernels.MXFP4, qkernels.NVFP4), ["float"]),
]


def array_of(tensor):
    return tensor.detach().cpu().float().numpy()


def rounded_to_int8(a, format):
    size = COLUMNS if format.group_size == "row" else format.group_size
    groups = numpy.split(a, range(size, COLUMNS, size), -1)
    return numpy.concatenate([qkernels.quantize(group, "int8") for group in groups], -1)


class Layers(unittest.TestCase):
    def assert_is_product(self, result, a, b, bias=0):
        """A narrow type rounds both factors, the bias and the result."""
        self.assertTrue(result.is_cuda)
        allowed = (1e-6 + 2 * torch.finfo(result.dtype).eps) * (abs(a) @ abs(b) + abs(bias))
        self.assertTrue((abs(array_of(result) - (a.astype(float) @ b + bias)) <= allowed).all())

    def test_results_and_gradients(self):
        original = torch.nn.Linear(COLUMNS, ROWS)
        for (format, activations), dtype in itertools.product(LAYERS, scaled_cases.DTYPES):
            with self.subTest(format, activations=activations, dtype=dtype):
                layer = Linear.from_float(original, format, activations).cuda()
                weight = qkernels.quantize(array_of(original.weight), format)
                a = torch.randn(2, 3, COLUMNS).to(dtype).cuda().requires_grad_()
                gradient = torch.randn(2, 3, ROWS).to(dtype).cuda()
                result = layer(a)
                result.backward(gradient)
                read = array_of(a)
                read = rounded_to_int8(read, format) if activations == "int8" else read
                self.assertEqual(result.dtype, dtype)
                self.assert_is_product(result, read, weight.T, array_of(original.bias))
                self.assert_is_product(a.grad, array_of(gradient), weight)

    def test_moves_casts_copies_and_loads_keep_the_weights(self):
        original = torch.nn.Linear(COLUMNS, ROWS, bias=False)
        layer, a = Linear.from_float(original, "nvfp4").cuda(), torch.randn(3, COLUMNS).cuda()
        expected = qkernels.encode(array_of(original.weight), "nvfp4").tensors()
        loaded = Linear(COLUMNS, ROWS, bias=False, format="nvfp4").cuda()
        loaded.load_state_dict({key: one.cpu() for key, one in layer.state_dict().items()})
        for other in (loaded, copy.deepcopy(layer).half(), copy.deepcopy(layer).cpu().cuda()):
            buffers = dict(other.named_buffers())
            self.assertEqual(list(buffers), list(expected))
            self.assertTrue(all(one.is_cuda for one in buffers.values()))
            scaled_cases.assert_same(buffers.values(), [*map(torch.as_tensor, expected.values())])
            self.assertTrue(torch.equal(other(a), layer(a)))
