"""What happens until the kernels are loaded. It needs a process to itself."""

import unittest
from concurrent.futures import ThreadPoolExecutor

import cases
import torch
from qtorch_kernels import plus_cuda


class FirstCall(unittest.TestCase):
    def refuse_during_a_capture(self):
        """Ending a capture that the refusal had spoilt would raise."""
        a, graph = torch.zeros(64).cuda(), torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            noise = torch.rand_like(a)
            with self.assertRaisesRegex(RuntimeError, "once before capturing"):
                plus_cuda.posit_tanh(a, 8, 0, 1.0)
        cases.assert_same(cases.replayed(graph, noise), cases.seeded(torch.rand_like, a))

    def load_from_a_new_thread(self):
        a = torch.tensor([1.3]).cuda()
        with ThreadPoolExecutor(1) as pool:
            result = pool.submit(plus_cuda.float_quantize_nearest, a, 2, 4).result()
        self.assertEqual(result.tolist(), [1.25])

    def test_one_call_outside_a_capture_warms_every_function(self):
        self.refuse_during_a_capture()
        self.load_from_a_new_thread()
        for release in cases.MODULES:
            for name, values, *arguments in cases.one_call_each(release):
                with self.subTest(release=release, function=name):
                    function = getattr(cases.load(release), name)
                    a, graph = values.cuda(), torch.cuda.CUDAGraph()
                    with torch.cuda.graph(graph):
                        result = function(a, *arguments)
                    replayed = cases.replayed(graph, result)
                    cases.assert_same(replayed, cases.seeded(function, a, *arguments))
