"""The C tests on processors that this one is not, under qemu."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.support.kernels import kernels_folder

HERE = Path(__file__).parent
KERNELS = HERE.parents[1] / "kernels"
FLAGS = [
    *("-std=c11", "-O2", "-ffp-contract=off", f"-I{KERNELS}", f"-I{KERNELS}/include"),
    *("-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"),
]
PROGRAMS = {
    "test_kernels": ["trials_ieee.c", "trials_qtorch.c", "random.c", "reference.c"],
    "test_long_blocks": ["random.c", "reference.c"],
    "test_arguments": [],
    "test_threads": ["random.c"],
}
QEMU_AARCH64 = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]


def run(*command):
    child = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert child.returncode == 0, child.stdout + child.stderr
    return child.stdout


def link(compiler, name, library, folder):
    sources = [HERE / source for source in (f"{name}.c", *PROGRAMS[name])]
    libraries = [library, f"-Wl,-rpath,{library.parent}", "-pthread", "-lm", "-ldl"]
    run(compiler, *FLAGS, *sources, *libraries, "-o", folder / name)
    return folder / name


def test_neon_equals_the_reference(tmp_path):
    compiler, library = "aarch64-linux-gnu-gcc", tmp_path / "libqk.so"
    sources = sorted(KERNELS.glob("cpu/*.c"))
    run(compiler, *FLAGS, "-O3", "-fPIC", "-shared", *sources, "-pthread", "-lm", "-o", library)
    programs = {name: link(compiler, name, library, tmp_path) for name in PROGRAMS}
    assert "up to neon" in run(*QEMU_AARCH64, programs["test_kernels"], "1", "1000")
    run(*QEMU_AARCH64, programs["test_long_blocks"])
    run(*QEMU_AARCH64, programs["test_arguments"])
    run(*QEMU_AARCH64, programs["test_threads"])


@pytest.fixture(scope="module")
def x86_program(tmp_path_factory):
    library = kernels_folder() / "qkernels/libqk.so"
    return link("cc", "test_kernels", library, tmp_path_factory.mktemp("x86"))


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="needs an x86-64 processor")
@pytest.mark.parametrize(
    ("processor", "best"),
    [
        ("qemu64", "portable"),
        ("SandyBridge", "portable"),
        ("Haswell,-xsave", "portable"),
        ("Haswell,-fma", "portable"),
        ("Haswell", "avx2"),
    ],
)
def test_an_older_processor_gets_only_what_it_has(x86_program, processor, best):
    assert f"up to {best}" in run("qemu-x86_64", "-cpu", processor, x86_program, "1", "100")
