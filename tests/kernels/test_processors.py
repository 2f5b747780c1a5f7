"""The C tests on processors that this one is not: under qemu, or with emulated intrinsics."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.support.kernels import kernels_folder
from tests.support.paths import CACHE

HERE = Path(__file__).parent
KERNELS = HERE.parents[1] / "kernels"
FLAGS = [
    *("-std=c11", "-O1", "-ffp-contract=off", f"-I{KERNELS}", f"-I{KERNELS}/include"),
    *("-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"),
]
LINK = ["-pthread", "-lm", "-ldl"]
SHARED_SOURCES = sorted(set(HERE.glob("*.c")) - set(HERE.glob("test_*.c")))
LIBRARY_SOURCES = sorted([*KERNELS.glob("cpu/*.c"), *KERNELS.glob("matmul/*.c")])
QEMU_AARCH64 = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
# With the instructions for dot products, and without them.
ARM_PROCESSORS = ["cortex-a76", "cortex-a72"]

needs_x86 = pytest.mark.skipif(os.uname().machine != "x86_64", reason="needs an x86-64 processor")


def run(*command, **options):
    child = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    assert child.returncode == 0, child.stdout + child.stderr
    return child.stdout


class Programs:
    """The C tests, each linked when first run. `library` is a folder that has a libqk.so."""

    def __init__(self, folder, compiler, library):
        self.folder, self.compiler, self.library = folder, compiler, library
        run(compiler, *FLAGS, "-c", *SHARED_SOURCES, cwd=folder)

    def run(self, name, *arguments, under=(), library=None):
        program = self.folder / name
        if not program.exists():
            inputs = [HERE / f"{name}.c", *self.folder.glob("*.o"), f"-L{self.library}", "-lqk"]
            run(self.compiler, *FLAGS, *inputs, *LINK, "-o", program)
        variables = {**os.environ, "LD_LIBRARY_PATH": str(library or self.library)}
        return run(*under, program, *arguments, env=variables)


def build_library(folder, compiler, *inputs):
    run(compiler, *FLAGS, "-fPIC", "-shared", *inputs, *LINK, "-o", folder / "libqk.so")
    return folder


@pytest.fixture(scope="module")
def arm(tmp_path_factory):
    compiler, folder = "aarch64-linux-gnu-gcc", tmp_path_factory.mktemp("arm")
    return Programs(folder, compiler, build_library(folder, compiler, "-O3", *LIBRARY_SOURCES))


@pytest.fixture(scope="module")
def native(tmp_path_factory):
    return Programs(tmp_path_factory.mktemp("native"), "cc", kernels_folder() / "qkernels")


@pytest.fixture(scope="module")
def emulated_avx512(tmp_path_factory):
    """The library with AVX-512's loops alone, and SIMDe in place of the instructions."""
    targets = {"target", "kernels", "portable", "avx2", "avx512", "neon"}
    sources = [source for source in LIBRARY_SOURCES if source.stem not in targets]
    emulation = ["-isystem", HERE / "emulated", "-Wno-psabi", *HERE.glob("emulated/*.c")]
    return build_library(tmp_path_factory.mktemp("avx512"), "cc", *emulation, *sources)


def test_neon_equals_the_reference(arm):
    assert "up to neon" in arm.run("test_kernels", "1", "1000", under=QEMU_AARCH64)
    assert "up to neon" in arm.run("test_conversions", "1", "600", under=QEMU_AARCH64)
    for name in (
        "conversion_tables",
        "conversion_arguments",
        "product_arguments",
        "long_blocks",
        "arguments",
        "threads",
    ):
        arm.run(f"test_{name}", under=QEMU_AARCH64)


def test_products_equal_the_reference_on_a_stack_as_small_as_musls(native):
    small_stack = ["prlimit", f"--stack={128 << 10}"]
    assert "4000 rounds" in native.run("test_products", "2", "4000", under=small_stack)


def check_products_on_neon(arm, native, **options):
    # The hundredth round has a large product, which takes qemu seconds.
    command = "test_products", "1", "99"
    on_arm = [
        arm.run(*command, under=[*QEMU_AARCH64, "-cpu", processor], **options)
        for processor in ARM_PROCESSORS
    ]
    assert all("up to neon" in printed for printed in on_arm)
    vectorized = [one for one in (*on_arm, native.run(*command)) if "up to portable" not in one]
    assert len({printed.split("digest")[1] for printed in vectorized}) == 1


def test_products_on_neon_equal_the_reference_and_this_processors(arm, native):
    check_products_on_neon(arm, native)


@pytest.mark.long
def test_products_on_neon_from_the_compiler_that_builds_the_packages(arm, native, tmp_path):
    zig = CACHE / "toolchains/zig/bin/zig", "cc", "-target", "aarch64-linux-gnu.2.28"
    run(*zig, *FLAGS, "-O3", "-shared", *LIBRARY_SOURCES, *LINK, "-o", tmp_path / "libqk.so")
    check_products_on_neon(arm, native, library=tmp_path)


@pytest.mark.parametrize(
    "flags", ["-march=armv8-a+crypto", "-mcpu=neoverse-n1 -D_FORTIFY_SOURCE=2"]
)
def test_gcc_compiles_the_dot_products_for_a_named_processor(flags):
    source = KERNELS / "matmul/neon_dot.c"
    assert "sdot" in run("aarch64-linux-gnu-gcc", *FLAGS, *flags.split(), "-S", source, "-o", "-")


def test_avx512_equals_the_reference(native, emulated_avx512):
    for name in ("test_kernels", "test_conversions"):
        assert "up to avx512" in native.run(name, "1", "1500", library=emulated_avx512)
    assert "up to avx512" in native.run("test_products", "1", "500", library=emulated_avx512)
    for name in ("test_conversion_tables", "test_long_blocks"):
        native.run(name, library=emulated_avx512)


@needs_x86
@pytest.mark.parametrize(
    ("processor", "best"),
    [
        ("qemu64", "portable"),
        ("SandyBridge", "portable"),
        ("Haswell,-xsave", "portable"),
        ("Haswell,-fma", "portable"),
        ("Haswell,-f16c", "portable"),
        ("Haswell", "avx2"),
    ],
)
def test_an_older_processor_gets_only_what_it_has(native, processor, best):
    # Unlike a processor, qemu 7.2 faults on the lanes that a masked load leaves out.
    qemu = ["qemu-x86_64", "-cpu", processor, "-E", "KEEP_OFF_GUARD_PAGES=1"]
    for name in ("test_kernels", "test_conversions"):
        assert f"up to {best}" in native.run(name, "1", "100", under=qemu)
    assert f"up to {best}" in native.run("test_products", "1", "40", under=qemu)


def check_at_length(programs, rounds, **options):
    assert f"{rounds} rounds" in programs.run("test_conversions", "2", str(rounds), **options)
    assert "stride 1," in programs.run("test_conversion_tables", "1", **options)


@pytest.mark.long
def test_conversions_at_length(native):
    check_at_length(native, 100_000)


@pytest.mark.long
def test_conversions_at_length_on_neon(arm):
    check_at_length(arm, 10_000, under=QEMU_AARCH64)


@pytest.mark.long
def test_conversions_at_length_on_avx512(native, emulated_avx512):
    check_at_length(native, 20_000, library=emulated_avx512)


def check_products_at_length(programs, rounds, **options):
    assert f"{rounds} rounds" in programs.run("test_products", "3", str(rounds), **options)
    assert "calls refused" in programs.run(
        "test_damaged_weights", "3", str(rounds // 50), **options
    )


@pytest.mark.long
def test_products_at_length(native):
    check_products_at_length(native, 100_000)


@pytest.mark.long
@pytest.mark.parametrize("processor", ARM_PROCESSORS)
def test_products_at_length_on_neon(arm, processor):
    check_products_at_length(arm, 1500, under=[*QEMU_AARCH64, "-cpu", processor])


@pytest.mark.long
def test_products_at_length_on_avx512(native, emulated_avx512):
    check_products_at_length(native, 10_000, library=emulated_avx512)
