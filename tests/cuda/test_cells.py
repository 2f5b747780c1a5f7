"""The CUDA cells of the built-in registry: which one a host gets, and what is in each."""

import ctypes
import re
import struct

import pytest

from tests.cuda.kernels_package import install, installed_manifest, library_of
from tests.support.commands import output_of
from tests.support.paths import TOOLCHAINS

RELEASES = {"cuda11": "11.8", "cuda12": "12.9", "cuda13": "13.0"}
PTX, CUBIN = 1, 2


@pytest.mark.parametrize(
    ("facts", "cell"),
    [
        ("gpus=8.6 cuda_driver=12.4", "cuda12"),
        ("gpus=8.6 cuda_driver=11.4", "cuda11"),
        ("gpus=9.0 cuda_driver=13.0", "cuda13"),
        ("gpus=12.0 cuda_driver=12.8", "cuda12"),
        ("gpus=6.1 cuda_driver=13.0", "cuda12"),
        ("gpus=7.0,9.0 cuda_driver=13.0", "cuda12"),
        ("gpus=5.0 cuda_driver=11.8", "cuda11"),
        ("gpus=7.2 cuda_driver=11.4 tegra=true", "cuda11"),
        ("gpus=8.7 cuda_driver=12.2 tegra=true", "cuda12"),
        ("gpus=14.0 cuda_driver=14.0", "cuda13"),
        ("gpus=3.7 cuda_driver=11.4", "cpu"),
        ("gpus=7.5 cuda_driver=10.2", "cpu"),
        ("gpus=8.6 cuda_driver=12.4 torch=2.5.1+cpu", "cpu"),
        ("gpus= torch=2.1.0+cu118 torch_cuda=11.8", "cuda11"),
        ("gpus=", "cpu"),
    ],
)
def test_a_host_gets_the_cell_that_fits(tmp_path, facts, cell):
    assert installed_manifest(install(tmp_path, *facts.split()))["build"] == f"linux-x86_64-{cell}"


@pytest.fixture(scope="module", params=RELEASES)
def cell(request):
    return request.param


@pytest.fixture(scope="module")
def package(cell, tmp_path_factory):
    return install(tmp_path_factory.mktemp(cell), "gpus=8.6", f"cuda_driver={RELEASES[cell]}")


@pytest.fixture(scope="module")
def allowed(cell):
    """What that nvcc says it can compile for, from sm_50 up."""
    codes = output_of(TOOLCHAINS / cell / "bin/nvcc", "--list-gpu-code").split()
    return sorted(number for number in (int(code[3:]) for code in codes) if number >= 50)


@pytest.fixture(scope="module")
def images(package):
    """The fatbin's images by kind and architecture, read apart from qpkg's own reader."""
    data = library_of(package).read_bytes()
    (start,) = (found.start() for found in re.finditer(b"\x50\xed\x55\xba\x01\x00\x10\x00", data))
    assert start % 8 == 0
    at, end, found = start + 16, start + 16 + struct.unpack_from("<Q", data, start + 8)[0], {}
    while at < end:
        kind, header, size, arch = struct.unpack_from("<H2xIQ12xI", data, at)
        found[kind, arch] = data[at + header : at + header + size]
        at += header + size
    return found


def test_the_measured_requirements(cell, package, allowed, cpu_package):
    needs = installed_manifest(package)["requires"]
    code = {"toolkit": RELEASES[cell], "sm": list(map(str, allowed)), "ptx": ["90"]}
    assert needs.pop("cuda") == {**code, "optional": True}
    assert needs == installed_manifest(cpu_package)["requires"]
    assert f"nvcc {RELEASES[cell]}." in installed_manifest(package)["toolchain"]


def test_every_cubin_has_every_kernel_with_the_hosts_layout(images, allowed, driver_path):
    assert set(images) == {(PTX, 90), *((CUBIN, arch) for arch in allowed)}
    ptx = images[PTX, 90].decode()
    sizes = dict(re.findall(r"\.entry (\w+)\(\s*\.param \.align 8 \.b8 \w+\[(\d+)\]\s*\)", ptx))
    assert len(sizes) == ptx.count(".entry ") > 0
    host_size = ctypes.CDLL(str(driver_path)).test_kernel_parameter_size
    assert {name: int(size) for name, size in sizes.items()} == {
        name: host_size(name.encode()) for name in sizes
    }
    for arch in allowed:
        assert {
            name.decode() for name in re.findall(rb"\.text\.(\w+)", images[CUBIN, arch])
        } == set(sizes)


def test_the_library_asks_for_exactly_those_kernels(images, package):
    names = set(re.findall(rb"\.entry (\w+)", images[PTX, 90]))
    host_code = library_of(package).read_bytes()
    for image in images.values():
        host_code = host_code.replace(image, b"")
    assert set(re.findall(rb"qk_gpu_\w+", host_code)) == names


def test_the_device_code_rounds_exactly_and_moves_wide_words(images):
    ptx = images[PTX, 90].decode()
    assert not re.findall(r"\b(?:fma\.\S+|mad\.\S*f32|\S+\.(?:ftz|approx|full)\S*|\.local)", ptx)
    for kernel in ptx.split(".entry ")[1:]:
        name = kernel.partition("(")[0]
        # The general kernels take any shape an element at a time, and the decoder loads codes.
        moves_singly = name == "qk_gpu_upload" or name.startswith("qk_gpu_elements_")
        assert moves_singly or name == "qk_gpu_tiles_decode" or "ld.global.v4" in kernel, name
        assert moves_singly or name.endswith("maxima") or "st.global.wb.v4" in kernel, name


def test_it_links_only_the_c_library_and_exports_only_its_interface(package):
    needed = re.findall(r"NEEDED +(\S+)", output_of("objdump", "-p", library_of(package)))
    assert {name.partition(".")[0] for name in needed} <= {"libc", "libm", "libdl", "libpthread"}
    exported = output_of("nm", "-D", "--defined-only", "-j", library_of(package)).split()
    assert "qk_cuda_float" in exported and "qk_float_nearest" in exported
    assert [name for name in exported if not name.startswith("qk_")] == []
