"""qkernels' own functions on the GPU: the CPU's bits, on streams and in graphs."""

import itertools
import unittest

import cases
import qkernels
import scaled_cases
import torch
from check_launching import SLEEP_CYCLES
from qkernels import Grouped
from scaled_cases import DTYPES, ONE_OF_EACH, check, results, with_roundings


class Bits(unittest.TestCase):
    def test_every_format_and_type(self):
        """Whole octets go by tiles, and odd rows by elements."""
        hard = cases.hard_values()[-1792:].view(7, 256)
        tensors = *[scaled_cases.values(3, 256)] * 3, hard, hard[4:, -37:].contiguous()
        formats = with_roundings(scaled_cases.FORMATS)
        pairs = scaled_cases.dtype_pairs()
        for (format, rounding), a in itertools.product(formats, tensors):
            source, target = next(pairs)
            with self.subTest(format, rounding=rounding, shape=a.shape, types=(source, target)):
                check(a.to(source).cuda(), format, rounding, target)

    def test_the_gpus_own_conversions_of_every_narrow_value(self):
        patterns = torch.arange(-(2**15), 2**15).short()
        sources = [*(patterns.view(dtype) for dtype in DTYPES[1:]), cases.near_ties(65536, -30, 17)]
        for a, target, end in itertools.product(sources, DTYPES, (None, -1)):
            with self.subTest(types=(a.dtype, target), end=end):
                check(a[:end].cuda(), qkernels.Float(8, 23), dtype=target)
        for a in sources:
            check(a.cuda(), qkernels.FP8_E5M2)

    def test_every_size_of_subgroup(self):
        a = scaled_cases.values(2, 9000).bfloat16().cuda()
        for size, zero_point in itertools.product([*(2**n for n in range(3, 13)), "row"], (0, 1)):
            with self.subTest(size=size, zero_point=zero_point):
                check(a, Grouped(4, size, zero_point=bool(zero_point)))

    def test_tensors_that_take_many_rounds_of_a_grid(self):
        """The sizes follow the GPU's. One element on, they are no longer aligned."""
        rows = 9 * torch.cuda.get_device_properties(0).multi_processor_count
        flat = scaled_cases.values(rows * 4096 + 1).bfloat16().cuda()
        others = Grouped(8, "tensor", zero_point=True), qkernels.Table([0, 1, 3]), qkernels.Block(8)
        for format, offset in zip((qkernels.NVFP4, qkernels.NVFP4, *others), (1, 0, 0, 0, 0)):
            with self.subTest(format, offset=offset):
                check(flat[offset:][: rows * 4096].view(rows, 4096), format)

    def test_empty_and_strided_tensors(self):
        a = scaled_cases.values(32, 48).cuda()
        for format, view in itertools.product(ONE_OF_EACH, (a[:0], a.t(), a[:, ::2])):
            with self.subTest(format, shape=view.shape):
                check(view, format)

    def test_more_elements_than_32_bits_count(self):
        count = 2**32 + 4096
        if torch.cuda.mem_get_info()[0] < 7 * count:
            self.skipTest("needs 31 GB of free GPU memory")
        self.addCleanup(torch.cuda.empty_cache)
        a = torch.full((count,), -1200.0, dtype=torch.bfloat16, device="cuda")
        a[-2] = 6 * 448
        for format in (qkernels.NVFP4, qkernels.MXFP4, Grouped(4, 4)):
            expected = scaled_cases.on_cpu(a[-32:], format, dtype=a.dtype)[:1]
            last = qkernels.quantize(a, format, dtype=a.dtype)[-32:].cpu()
            scaled_cases.assert_same([last], expected)
            if not isinstance(format, Grouped):
                last = qkernels.decode(qkernels.encode(a, format), dtype=a.dtype)[-32:].cpu()
                scaled_cases.assert_same([last], expected)

    def test_the_gradient_is_rounded_on_the_gpu(self):
        a = scaled_cases.values(4, 64).bfloat16().cuda().requires_grad_()
        gradient = scaled_cases.values(8, 64)[4:].bfloat16().cuda()
        result = qkernels.fake_quantize(a, "nvfp4", backward="mxfp8")
        result.backward(gradient)
        expected = [
            scaled_cases.on_cpu(a.detach(), qkernels.NVFP4, dtype=a.dtype)[0],
            scaled_cases.on_cpu(gradient, qkernels.MXFP8_E4M3, dtype=a.dtype)[0],
        ]
        scaled_cases.assert_same([result.detach(), a.grad], expected)


class Launching(unittest.TestCase):
    def test_a_side_stream_orders_the_kernels(self):
        """The input arrives late on that stream, so a kernel on any other would read zeros."""
        for format in ONE_OF_EACH:
            with self.subTest(format):
                source = scaled_cases.values(4, 64).cuda()
                a = torch.zeros_like(source)
                torch.cuda.synchronize()
                with torch.cuda.stream(torch.cuda.Stream()):
                    # A stream's first allocations come from the driver, and may outlast the sleep.
                    cases.to_host(results(a, format))
                    torch.cuda._sleep(SLEEP_CYCLES)
                    a.copy_(source)
                    actual = cases.to_host(results(a, format))
                scaled_cases.assert_same(actual, scaled_cases.on_cpu(source, format))

    def test_a_graph_replays_on_new_values_with_new_noise(self):
        values = scaled_cases.values(4, 64)
        for format, rounding in with_roundings(ONE_OF_EACH):
            with self.subTest(format, rounding=rounding):
                a, graph = values.cuda(), torch.cuda.CUDAGraph()
                results(a, format, rounding)
                with torch.cuda.graph(graph):
                    captured = results(a, format, rounding)
                first = cases.replayed(graph, captured, 2)[0]
                is_same = torch.equal(first, cases.replayed(graph, captured, 3)[0])
                self.assertEqual(is_same, rounding == "nearest")
                a.copy_(values / 8)
                replayed = cases.replayed(graph, captured)
                scaled_cases.assert_same(replayed, cases.seeded(results, a, format, rounding))
