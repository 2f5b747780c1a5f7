"""Every function against the reference, and large tensors against the CPU kernels."""

import itertools
import math
import unittest

import cases
import reference
import torch
from qtorch_kernels import plus_cpu, plus_cuda


class Reference(unittest.TestCase):
    def test_every_function(self):
        for release in cases.MODULES:
            calls = cases.calls(release)
            self.assertEqual({call[0] for call in calls}, set(cases.load(release).__all__))
            for call in calls:
                with self.subTest(release=release, function=call[0], arguments=call[2:]):
                    reference.check(cases.load(release), release, *call)

    def test_stochastic_rounding_is_unbiased(self):
        a = torch.full((100_000,), 1.3).cuda()
        for name, arguments in zip(reference.TAKE_RANDOM_WORDS, [(2, 4), (4, -1)]):
            (result,) = cases.seeded(getattr(plus_cuda, name), a, *arguments)
            self.assertAlmostEqual(result.double().mean().item(), 1.3, delta=0.002)

    def test_each_element_is_rounded_by_its_own_random_word(self):
        """It goes up where the word's low bits, added to the dropped ones, carry.

        A block whose maximum is 1.3 is rounded with 6 added.
        """
        for shape, dim in itertools.product(cases.BLOCK_SHAPES, range(-1, 3)):
            a = torch.full(shape, 1.3).cuda()
            (words,) = cases.seeded(torch.empty_like(a, dtype=torch.int32).random_, 0, 2**31 - 1)
            for name, arguments, offset in zip(
                reference.TAKE_RANDOM_WORDS, [(2, 4), (4, dim)], [0, 6]
            ):
                with self.subTest(shape=shape, function=name, arguments=arguments):
                    step = 2 ** (23 - arguments[0])
                    dropped = (a.cpu() + offset).view(torch.int32) % step
                    expected = torch.where(dropped + words % step >= step, 1.5, 1.25)
                    actual = cases.seeded(getattr(plus_cuda, name), a, *arguments)
                    cases.assert_same(actual, [expected])

    def test_tensors_that_take_many_rounds_of_a_grid(self):
        """The sizes follow the GPU's. One element on, they are no longer aligned."""
        rows = 2 * torch.cuda.get_device_properties(0).multi_processor_count
        for tail, offset in itertools.product([(9, 8196), (1500, 49)], (0, 1)):
            shape = rows, *tail
            flat = cases.near_ties(math.prod(shape) + offset, -9, 3)
            flat *= torch.linspace(1, 9, len(flat)).exp2()
            here, there = (tensor[offset:].view(shape) for tensor in (flat, flat.cuda()))
            calls = [("float_quantize_nearest", 3, 4), ("new_format_quantize", 2.0**-10)]
            calls += [("block_quantize_nearest", 8, dim) for dim in range(-1, 3)]
            for name, *arguments in calls:
                with self.subTest(shape=shape, offset=offset, function=name, arguments=arguments):
                    actual = getattr(plus_cuda, name)(there, *arguments).cpu()
                    cases.assert_same([actual], [getattr(plus_cpu, name)(here, *arguments)])

    def test_more_elements_than_32_bits_count(self):
        count = 2**32 + 4096
        if torch.cuda.mem_get_info()[0] < 8.5 * count:
            self.skipTest("needs 37 GB of free GPU memory")
        self.addCleanup(torch.cuda.empty_cache)
        a = torch.full((count,), 7.0, device="cuda")
        a[-2] = 16
        self.assertEqual(plus_cuda.float_quantize_nearest(a, 1, 5)[-3:].tolist(), [8, 16, 8])
        for shape, dim, seven in [((count,), -1, 8), ((-1, 2048), 0, 8), ((-1, 4), 1, 7)]:
            last = plus_cuda.block_quantize_nearest(a.view(shape), 4, dim).flatten()[-3:].tolist()
            self.assertEqual(last, [seven, 16, seven])
