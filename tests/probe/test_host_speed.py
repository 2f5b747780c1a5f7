"""How long `qpkg host` takes once the driver's answer is cached."""

import statistics
import time
from pathlib import Path

import pytest

from tests.probe.compilers import gcc
from tests.probe.harness import CONDA_TORCH, NEWEST, SYSTEM_PYTHON
from tests.support.paths import QPKG_RELEASE

RUNS = 51


@pytest.mark.long
@pytest.mark.parametrize(
    "python", [NEWEST, CONDA_TORCH, SYSTEM_PYTHON], ids=["venv", "conda", "system"]
)
def test_benchmark_of_host(user, python, request, capsys):
    mock = Path(__file__).with_name("mock_driver.c").read_text()
    driver = gcc(user.folder / "lib/libcuda.so.1", mock)
    user.variables.update(LD_LIBRARY_PATH=driver.parent, MOCK_GPUS="86")
    command = (QPKG_RELEASE, "host", "--json", "--python", python)
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        assert user.json(*command)["gpus"] == ["8.6"]
        times.append((time.perf_counter() - start) * 1000)
    median = statistics.median(times)
    with capsys.disabled():
        print(f"\nqpkg host, {request.node.callspec.id}: {median:.1f} ms (best {min(times):.1f})")
