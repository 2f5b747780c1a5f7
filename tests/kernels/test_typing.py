"""mypy and pyright pick the right overload for each kind of array."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.paths import CACHE, PROJECT

pytestmark = pytest.mark.long

# Each line that must be refused ends with a comment.
PROGRAM = """\
from typing import Any, assert_type

import numpy
import torch
from numpy.typing import NDArray

import qkernels
from qkernels import MX, Packed, decode, encode, fake_quantize, quantize

tensor, array = torch.ones(1), numpy.ones(1, numpy.float32)
assert_type(quantize(tensor, torch.float8_e5m2, dtype=torch.bfloat16), torch.Tensor)
assert_type(quantize(array, MX("fp4", "rceil"), "stochastic"), NDArray[numpy.float32])
assert_type(quantize(array, "nf4", dtype=numpy.float16), NDArray[Any])
assert_type(encode(tensor, qkernels.NVFP4).to("cpu").codes, torch.Tensor)
assert_type(decode(encode(array, "nf4")), NDArray[numpy.float32])
assert_type(decode(Packed("fp8", tensor.shape, tensor)), torch.Tensor)
assert_type(decode(Packed.from_tensors({"codes": tensor}, {})), torch.Tensor)
assert_type(fake_quantize(tensor, None, qkernels.Grouped(torch.int8, "row")), torch.Tensor)
assert_type(qkernels.NAMED_FORMATS["int4"].max, float)
assert_type(qkernels.nn.Quantizer("mxfp4").forward(tensor), torch.Tensor)
quantize(tensor, "fp8", "up")  #
quantize(tensor, "fp8", dtype=numpy.float16)  #
fake_quantize(array, "fp8")  #
decode(tensor)  #
MX("fp4", "round")  #
qkernels.Quantizer("fp4")  #
"""
MISTAKES = {number for number, line in enumerate(PROGRAM.splitlines(), 1) if line.endswith("#")}


def output_of(folder, *command):
    (folder / "typed.py").write_text(PROGRAM)
    environment = {**os.environ, "PYTHONPATH": str(PROJECT / "kernels/python")}
    return subprocess.run(
        [*command, "typed.py"], cwd=folder, env=environment, capture_output=True, text=True
    ).stdout


def test_mypy(tmp_path):
    options = "--strict", "--output", "json", "--python-executable", sys.executable
    output = output_of(tmp_path, CACHE / "tools/bin/mypy", *options)
    assert {json.loads(line)["line"] for line in output.splitlines()} == MISTAKES, output


def test_pyright(tmp_path):
    options = "--outputjson", "--pythonpath", sys.executable
    output = output_of(tmp_path, CACHE / "packages/pyright/bin/pyright", *options)
    found = json.loads(output)["generalDiagnostics"]
    assert {one["range"]["start"]["line"] + 1 for one in found} == MISTAKES, output
