"""The unmodified releases import with no compiler, and train on the GPU."""

import os
import subprocess
import sys
import unittest

import cases
from upstream import PACKAGES

PROGRAM = """
import torch
from {package} import FixedPoint
from {package}.quant import Quantizer, quant_function

number = FixedPoint(8, 2)
a = torch.tensor([0.625, -0.625, 99]).cuda().requires_grad_()
result = Quantizer(number, number, "nearest", "nearest")(a).relu_()
(result * 0.625).sum().backward()
print(quant_function.quant_cuda.__name__, result.tolist(), a.grad.tolist()[:2])
"""


class Imports(unittest.TestCase):
    def test_a_quantizer_runs_forward_and_backward(self):
        """Ties go away from zero, so the results are those of the GPU."""
        for release, package in PACKAGES.items():
            with self.subTest(release):
                folder = os.path.join(os.environ["QPKG_GPU_KIT"], "releases", release)
                command = [sys.executable, "-B", "-c", PROGRAM.format(package=package)]
                said = subprocess.check_output(command, cwd=folder, text=True).splitlines()[-1]
                self.assertEqual(said, f"{cases.MODULES[release]} [0.75, 0.0, 31.75] [0.75, 0.0]")
