"""qkernels' functions on CUDA tensors under torch.compile, in one graph."""

import unittest

import qkernels
import scaled_cases
import torch


def step(a):
    rounded = qkernels.fake_quantize(a * 2, "mxfp4", backward="fp8_e5m2")
    decoded = qkernels.decode(qkernels.encode(a.detach(), "nvfp4"), dtype=a.dtype)
    return rounded / 2, decoded, qkernels.quantize(a.detach(), "int4", "stochastic", seed=7)


@unittest.skipUnless(hasattr(torch.library, "register_fake"), "needs torch 2.4")
class Compiled(unittest.TestCase):
    def test_results_and_gradient_have_the_cpus_bits(self):
        a = scaled_cases.values(8, 64).bfloat16().cuda().requires_grad_()
        gradient = scaled_cases.values(16, 64)[8:].bfloat16().cuda()
        rounded, decoded, integers = torch.compile(step, fullgraph=True)(a)
        rounded.backward(gradient)
        values, on_cpu = a.detach(), scaled_cases.on_cpu
        expected = [
            on_cpu(values * 2, qkernels.MXFP4, dtype=a.dtype)[0] / 2,
            on_cpu(values, qkernels.NVFP4, dtype=a.dtype)[0],
            on_cpu(values, qkernels.INT4, "stochastic", seed=7)[0],
            on_cpu(gradient / 2, qkernels.FP8_E5M2, dtype=a.dtype)[0] * 2,
        ]
        actual = [one.detach() for one in (rounded, decoded, integers, a.grad)]
        scaled_cases.assert_same(actual, expected)

    def test_a_packed_layer_gives_its_eager_result_and_gradient(self):
        layer = qkernels.nn.Linear(64, 24, format="int4", activations="int8").cuda()
        a, results = torch.randn(8, 64).cuda().requires_grad_(), []
        for run in (torch.compile(layer, fullgraph=True), layer):
            result = run(a)
            results.append([result, *torch.autograd.grad(result.square().sum(), (a, layer.bias))])
        torch.testing.assert_close(*results)
