"""tests/gpu/run from end to end, with the test driver for a GPU.

qtorch's own builds are its CUDA sources compiled for the host, so this is also where every function
is held against them.
"""

import os
import re
import select
import shutil
import subprocess
import sys

import pytest

from tests.cuda.oracle_cuda import PACKAGES, build_oracle
from tests.gpu.stages import Stages
from tests.support.paths import PROJECT, QPKG_RELEASE
from tests.support.publisher import Publisher

pytestmark = pytest.mark.torch
# Python runs this at each start. Only the programs in the run's own environments need a GPU.
SITECUSTOMIZE = """
import sys

if "/environments/" in sys.prefix:
    from tests.cuda.simulated_gpu import Simulation, open_driver

    simulation = Simulation(open_driver("libcuda.so.1")).start()
"""
CATALOGUE_TEST = """
import {name}


def results(device):
    assert device == "{expected}"
    return {{}}
"""


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    kit = tmp_path_factory.mktemp("kit") / "kit.tar.gz"
    subprocess.run([PROJECT / "tests/gpu/pack", QPKG_RELEASE, kit], check=True)
    return kit


def run(*options, root=PROJECT, **variables):
    variables = {**os.environ, "PYTHON": sys.executable, **variables}
    command = [root / "tests/gpu/run", *options]
    return subprocess.run(
        command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def test_the_kit_is_small_enough_to_carry(kit):
    assert kit.stat().st_size < 48 * 2**20


def test_the_whole_run_passes(kit, driver_path, tmp_path):
    (upstream,) = {build_oracle(release).parent for release in PACKAGES}
    (tmp_path / "sitecustomize.py").write_text(SITECUSTOMIZE)
    done = run(
        *("--kit", kit, "--upstream", upstream, "--elements", "16384", "--patience", "200"),
        *("--limit", "3000"),
        LD_LIBRARY_PATH=driver_path.parent,
        PYTHONPATH=f"{tmp_path}:{PROJECT}",
    )
    assert done.returncode == 0, done.stdout
    assert done.stdout.partition("== summary\n")[2].splitlines() == [
        "linux-x86_64-cuda12, qkernels' formats: passed",
        "benchmark of qkernels' formats: passed",
        "linux-x86_64-cuda12, torch.compile: passed",
        "linux-x86_64-cuda12: passed",
        "linux-x86_64-cuda12, the first call: passed",
        "linux-x86_64-cuda11: passed",
        "linux-x86_64-cuda11, the first call: passed",
        "linux-x86_64-cuda12 against qtorch's own builds: passed",
        "linux-x86_64-cuda11 against qtorch's own builds: passed",
        "benchmark: passed",
    ]
    skips = set(re.findall(r"skipped '(.*)'", done.stdout))
    assert skips == {
        "needs two GPUs",
        *(f"needs {size} GB of free GPU memory" for size in (31, 37)),
    }
    assert re.search(r"^torchao \d", done.stdout, re.MULTILINE)
    timed = re.findall(r"^(\w+), bfloat16, (\w+) +\d+ +\d+% +\d+\b", done.stdout, re.MULTILINE)
    assert timed == [
        (format, operation)
        for format in ("mxfp4", "nvfp4", "mxfp8_e4m3")
        for operation in ("quantize", "encode", "decode")
    ]


def test_a_run_with_no_time_ends_with_a_summary_and_fails(kit):
    done = run("--kit", kit, "--limit", "0")
    assert done.returncode == 1
    assert done.stdout.partition("== summary\n")[2].startswith("setting up: STOPPED: ")


def test_a_stage_that_hangs_is_stopped_with_its_children_and_the_next_still_runs():
    stages, (reader, writer) = Stages(3000), os.pipe()
    stages.run("hangs", 1e-4, ["sh", "-c", "sleep 600 & sleep 600"], stdout=writer)
    stages.run("next", 1, ["true"])
    stages.run("last", 1, ["false"])
    os.close(writer)
    with open(reader) as pipe:
        assert select.select([pipe], [], [], 60)[0] and pipe.read() == ""
    assert stages.outcomes == {
        "hangs": "STOPPED at its limit of 0 s",
        "next": "passed",
        "last": "FAILED",
    }


def test_no_stage_outlasts_the_whole_runs_limit():
    stages = Stages(0.2)
    stages.run("hangs", 3000, ["sleep", "600"])
    stages.run("next", 1, ["true"])
    assert stages.outcomes["next"] == "NOT RUN, since the time was up"
    assert not stages.all_passed


def test_each_package_of_the_catalogue_has_its_test_run_on_the_gpu(kit, driver_path, tmp_path):
    maintainer = Publisher(tmp_path / "maintainer", program=QPKG_RELEASE)
    recipes = []
    for name, expected in (("right", "cuda"), ("wrong", "cpu")):
        recipes.append(maintainer.recipe(name).parent)
        (recipes[-1] / "test.py").write_text(CATALOGUE_TEST.format(name=name, expected=expected))
        maintainer.qpkg("build", recipes[-1], "--prefix", "none")
    catalogue, dist = tmp_path / "catalogue.tar.gz", maintainer.folder / "dist"
    pack = [PROJECT / "tests/gpu/pack-catalogue", QPKG_RELEASE, catalogue, "3.11", dist, *recipes]
    subprocess.run(pack, check=True)
    done = run("--kit", kit, "--catalogue", catalogue, LD_LIBRARY_PATH=driver_path.parent)
    assert done.returncode == 1
    assert done.stdout.partition("== summary\n")[2] == "right: passed\nwrong: FAILED\n"


def test_without_a_kit_or_a_gpu_it_fails_and_says_why(kit, tmp_path):
    done = run("--kit", tmp_path / "none")
    assert done.returncode == 1 and "make it with tests/gpu/pack" in done.stdout
    done = run("--kit", kit, CUDA_VISIBLE_DEVICES="")
    assert done.returncode == 1 and "found no GPU" in done.stdout


def test_a_kit_of_other_kernels_is_refused(kit, tmp_path):
    for folder in ("kernels", "tests/gpu"):
        shutil.copytree(PROJECT / folder, tmp_path / folder)
    (tmp_path / "kernels/cuda/kernels.cu").write_text("")
    done = run("--kit", kit, root=tmp_path)
    assert done.returncode == 1 and "changed since the kit was made" in done.stdout
    assert "kernels/cuda/kernels.cu" in done.stdout
