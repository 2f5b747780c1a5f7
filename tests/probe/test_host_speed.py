"""How long `qpkg host` takes once the driver's answer is cached."""

import statistics
import time
from pathlib import Path

import pytest

from tests.probe.compilers import gcc
from tests.probe.harness import CONDA_TORCH, NEWEST, SYSTEM_PYTHON
from tests.support.paths import QPKG_RELEASE

RUNS = 51
VERSIONS = """
import importlib.util, sys
torch = importlib.util.find_spec("torch") and __import__("torch").__version__
answer = {"python_abi": "cp%d%d" % sys.version_info[:2], "torch": torch}
"""


@pytest.mark.long
@pytest.mark.parametrize(
    "python", [NEWEST, CONDA_TORCH, SYSTEM_PYTHON], ids=["venv", "conda", "system"]
)
def test_benchmark_of_host(user, python, request, capsys):
    mock = Path(__file__).with_name("mock_driver.c").read_text()
    driver = gcc(user.folder / "lib/libcuda.so.1", mock)
    user.variables.update(LD_LIBRARY_PATH=driver.parent, MOCK_GPUS="86")
    command = (QPKG_RELEASE, "host", "--json", "--python", python)
    interpreter = python if python == SYSTEM_PYTHON else python / "bin/python"
    expected = user.evaluate(interpreter, VERSIONS)
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        host = user.json(*command)
        times.append((time.perf_counter() - start) * 1000)
        assert host["gpus"] == ["8.6"]
        assert {fact: host.get(fact) for fact in expected} == expected
    median = statistics.median(times)
    with capsys.disabled():
        print(f"\nqpkg host, {request.node.callspec.id}: {median:.1f} ms (best {min(times):.1f})")
