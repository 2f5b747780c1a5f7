"""Streams, graphs, threads and devices."""

import unittest
from concurrent.futures import ThreadPoolExecutor

import cases
import torch
from qtorch_kernels import plus_cuda

SLEEP_CYCLES = 20_000_000


def each_function():
    """Yields its name, a call of it on a tensor alone, and values for that tensor."""
    for name, values, *arguments in cases.one_call_each(cases.PLUS):
        function = getattr(plus_cuda, name)
        yield name, (lambda a, function=function, rest=arguments: function(a, *rest)), values
    columns = cases.near_ties(7 * 33, -9, 3).view(7, 33)
    yield "blocks in two passes", (lambda a: plus_cuda.block_quantize_nearest(a, 8, 1)), columns


class Launching(unittest.TestCase):
    def test_a_side_stream_orders_the_kernel(self):
        """The input arrives late on that stream, so a kernel on any other would read zeros."""
        for name, call, values in each_function():
            with self.subTest(name):
                source, a = values.cuda(), torch.zeros_like(values).cuda()
                expected = cases.seeded(call, source)
                torch.cuda.synchronize()
                with torch.cuda.stream(torch.cuda.Stream()):
                    # A stream's first allocations come from the driver, and may outlast the sleep.
                    cases.seeded(call, a)
                    torch.cuda._sleep(SLEEP_CYCLES)
                    a.copy_(source)
                    cases.assert_same(cases.seeded(call, a), expected)

    def test_a_graph_replays_on_new_values_with_new_noise(self):
        for name, call, values in each_function():
            with self.subTest(name):
                a, graph = values.cuda(), torch.cuda.CUDAGraph()
                call(a)
                with torch.cuda.graph(graph):
                    result = call(a)
                for seed, factor in [(2, 1), (3, 2**-5)]:
                    a.copy_(values * factor)
                    replayed = cases.replayed(graph, result, seed)
                    torch.manual_seed(seed)
                    cases.assert_same(replayed, cases.to_host(call(a)))

    def test_new_threads_have_no_context_and_need_none(self):
        a = cases.hard_values().cuda()
        expected = plus_cuda.posit_quantize_nearest(a, 8, 1, 1.0).cpu()
        with ThreadPoolExecutor(8) as pool:
            calls = [pool.submit(plus_cuda.posit_quantize_nearest, a, 8, 1, 1.0) for _ in range(64)]
        cases.assert_same([call.result().cpu() for call in calls], [expected] * 64)

    def test_empty_strided_and_scalar_tensors(self):
        values = cases.near_ties(64, -3, 3).cuda()
        for name, call, _ in each_function():
            for a in (values[:0].view(0, 4), values.view(8, 8).t(), values.view(8, 8)[:, ::2]):
                with self.subTest(name, shape=a.shape):
                    cases.assert_same(cases.seeded(call, a), cases.seeded(call, a.contiguous()))
        self.assertEqual(plus_cuda.float_quantize_nearest(torch.tensor(1.3).cuda(), 2, 4), 1.25)

    def test_a_table_may_lie_on_the_gpu(self):
        a, (table, hints) = cases.hard_values().cuda(), next(cases.tables())
        look_up = plus_cuda.configurable_table_quantize_rounding_hint
        expected = cases.seeded(look_up, a, table, hints, 1.0)
        cases.assert_same(cases.seeded(look_up, a, table.cuda(), hints.cuda(), 1.0), expected)

    @unittest.skipIf(torch.cuda.device_count() < 2, "needs two GPUs")
    def test_the_tensor_chooses_the_device(self):
        values = cases.hard_values()
        results = [plus_cuda.new_format_quantize(values.cuda(gpu), 1.0) for gpu in (1, 0)]
        self.assertEqual([result.get_device() for result in results], [1, 0])
        self.assertEqual(torch.cuda.current_device(), 0)
        cases.assert_same([results[0].cpu()], [results[1].cpu()])
