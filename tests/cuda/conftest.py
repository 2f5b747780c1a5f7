import subprocess
from pathlib import Path

import pytest

from tests.cuda.kernels_package import install
from tests.support.kernels import kernels_folder
from tests.support.paths import PROJECT, TOOLCHAINS


@pytest.fixture(scope="session")
def driver_path(tmp_path_factory):
    """The test driver again, since Python cannot load the sanitized one."""
    library = tmp_path_factory.mktemp("driver") / "libcuda.so.1"
    sources = ["test_driver.c", "test_driver_kernels.c", "device_on_host.c"]
    command = ["gcc", "-std=gnu11", "-O2", "-ffp-contract=off", "-fno-strict-aliasing", "-pthread"]
    command += ["-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "-o", library, *sources]
    command += [
        f"-I{PROJECT}/kernels",
        f"-I{PROJECT}/kernels/include",
        f"-I{TOOLCHAINS}/cuda11/include",
    ]
    subprocess.run(command, cwd=Path(__file__).parent, check=True)
    return library


@pytest.fixture(scope="session")
def cuda_package(tmp_path_factory):
    """The folder of a CUDA build, as the built-in registry gives it."""
    return install(tmp_path_factory.mktemp("cuda"), "gpus=8.6", "cuda_driver=12.4")


@pytest.fixture(scope="session")
def cpu_package():
    return kernels_folder().parent
