"""The GPUs and the CUDA runtime that the audit finds in what nvcc made."""

import pytest

from tests.probe.compilers import HELLO, NVCC, as_array, dll, dll_needing, gcc, nvcc
from tests.probe.harness import NEWEST, TORCH_2_1
from tests.support.commands import output_of
from tests.support.files import site_of

pytestmark = pytest.mark.slow

ALL = {"toolkit": "13.0", "sm": ["80", "90a", "100f", "120"], "ptx": ["90"]}


@pytest.fixture(scope="module")
def fatbin(tmp_path_factory):
    output = tmp_path_factory.mktemp("nvcc") / "all.fatbin"
    return nvcc(output, "-fatbin", sm=ALL["sm"][::-1], ptx=ALL["ptx"]).read_bytes()


def test_a_fatbin_is_found_alone_or_as_data_in_plain_c(audit, tmp_path, fatbin):
    (tmp_path / "k.fatbin").write_bytes(fatbin)
    assert audit(tmp_path / "k.fatbin")["needs"]["cuda"] == ALL
    assert audit(gcc(tmp_path / "k.so", as_array(fatbin)))["needs"]["cuda"] == ALL
    assert audit(dll(tmp_path / "k.dll", as_array(fatbin)), os="windows")["needs"]["cuda"] == ALL


def test_nvccs_own_linking_adds_no_target(audit, tmp_path):
    part = nvcc(tmp_path / "k.o", "-c", "-Xcompiler=-fPIC", sm=["80", "86"])
    library = tmp_path / "k.so"
    output_of(NVCC, "-shared", f"-L{NVCC.parents[1]}/lib", part, "-o", library)
    assert audit(library)["needs"]["cuda"] == {"toolkit": "13.0", "sm": ["80", "86"], "ptx": []}


def test_a_source_file_with_no_kernel_takes_no_target_away(audit, tmp_path, fatbin):
    bare = nvcc(tmp_path / "bare.fatbin", "-fatbin", sm=["80"], ptx=["90"], source="int value;")
    library = gcc(tmp_path / "k.so", as_array(bare.read_bytes() + fatbin))
    assert audit(library)["needs"]["cuda"] == ALL


def test_the_cell_keeps_its_toolkit_and_whether_a_gpu_is_optional(audit, tmp_path, fatbin):
    library = gcc(tmp_path / "k.so", as_array(fatbin))
    found = audit(library, cuda="13.1/80/,/optional")["needs"]["cuda"]
    assert found == {**ALL, "toolkit": "13.1", "optional": True}


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("13.0/75,80/,", "and the build is for sm_75, sm_80"),
        ("13.0/110/,", "sm_90a"),
        ("13.0/87/,", "the build is for sm_87"),
        ("13.0/80/80", "compute_80"),
        ("12.9/80/90", "from CUDA 13.0, and the build is for CUDA 12.9"),
    ],
)
def test_gpu_code_that_contradicts_the_cell_is_refused(audit, tmp_path, fatbin, cell, words):
    assert words in audit(gcc(tmp_path / "k.so", as_array(fatbin)), cuda=cell)["error"]


@pytest.mark.parametrize("cell", ["86,89/,", "90/,", "100,103,107/,", "121/120"])
def test_a_cells_targets_may_be_covered_under_other_names(audit, tmp_path, fatbin, cell):
    library = gcc(tmp_path / "k.so", as_array(fatbin))
    assert audit(library, cuda=f"13.0/{cell}")["needs"]["cuda"] == ALL


@pytest.mark.parametrize(
    ("one", "other", "common"),
    [
        ("90/120", "90/121", "90/121"),
        ("80/", "86/", "86/"),
        ("100/", "100a,103a/", "100a,103a/"),
        ("100f/", "103/", "103/"),
        ("80,87/", "86,89/", "86,89/"),
        ("86/", "/80", "/86a,88a,89a"),
    ],
)
def test_fatbins_are_compared_by_the_gpus_that_they_cover(audit, tmp_path, one, other, common):
    def targets(text):
        sm, ptx = (part.split(",") if part else [] for part in text.split("/"))
        return {"sm": sm, "ptx": ptx}

    first = nvcc(tmp_path / "a.fatbin", "-fatbin", **targets(one))
    second = nvcc(tmp_path / "b.fatbin", "-fatbin", **targets(other))
    for files in ((first, second), (second, first)):
        assert audit(*files)["needs"]["cuda"] == {"toolkit": "13.0", **targets(common)}


def test_a_cuda_cell_needs_gpu_code(audit, tmp_path, fatbin):
    assert (
        "none of its files has GPU code" in audit(gcc(tmp_path / "a.so"), cuda="13.0/80/,")["error"]
    )
    (tmp_path / "cut.fatbin").write_bytes(fatbin[:-8])
    assert "damaged" in audit(tmp_path / "cut.fatbin")["error"]
    assert "-fatbin" in audit(nvcc(tmp_path / "k.cubin", "-cubin", sm=["80"]))["hint"]


def test_a_gpu_counts_only_if_every_fatbin_serves_it(audit, tmp_path, fatbin):
    (tmp_path / "all.fatbin").write_bytes(fatbin)
    some = nvcc(tmp_path / "some.fatbin", "-fatbin", sm=["75", "80"])
    assert audit(tmp_path / "all.fatbin", some)["needs"]["cuda"] == {**ALL, "sm": ["80"], "ptx": []}
    other = nvcc(tmp_path / "other.fatbin", "-fatbin", sm=["87"])
    assert "for sm_87, and `some.fatbin` has" in audit(some, other)["error"]


def test_compression_hides_the_toolkit_but_not_the_targets(audit, tmp_path):
    packed = nvcc(tmp_path / "k.fatbin", "-fatbin", "--compress-mode=size", sm=["80"])
    assert "hides its CUDA version" in audit(packed)["error"]
    assert audit(packed, cuda="13.0/,/,")["needs"]["cuda"]["sm"] == ["80"]


def test_the_fatbins_of_cuda_12_are_read_too(audit, tmp_path):
    library = (site_of(TORCH_2_1) / "nvidia/curand/lib/libcurand.so.10").read_bytes()
    (tmp_path / "k.fatbin").write_bytes(library[library.index(b"\x50\xed\x55\xba\x01\x00\x10") :])
    found = audit(tmp_path / "k.fatbin")["needs"]["cuda"]
    assert found["toolkit"] == "12.1"
    assert {"50", "70", "80", "90"} <= set(found["sm"])


def test_the_cuda_runtime_ties_a_build_to_torchs(audit, tmp_path):
    runtime = site_of(TORCH_2_1) / "nvidia/cuda_runtime/lib/libcudart.so.12"
    source = "int cudaFree(void *); int drop(void *p) { return cudaFree(p); }"
    library = gcc(tmp_path / "a.so", source, runtime)
    found = audit(library)
    assert found["needs"]["torch_cuda"] == "12"
    assert (found["libraries"], found["symbols"]) == (["libcudart.so.12"], ["cudaFree"])
    assert "a torch with CUDA 13" in audit(library, torch_cuda="13")["error"]
    windows = dll_needing(tmp_path / "a.dll", "cudart64_110.dll")
    assert audit(windows, os="windows")["needs"]["torch_cuda"] == "11"


def test_only_a_build_that_requires_a_gpu_may_link_the_driver(audit, tmp_path, fatbin):
    library = gcc(tmp_path / "k.so", HELLO + as_array(fatbin), gcc(tmp_path / "libcuda.so.1"))
    assert audit(library, cuda="13.0/80/,")["libraries"] == []
    assert "`libcuda.so.1`" in audit(library, cuda="13.0/80/,/optional")["error"]


def test_cudas_libraries_are_looked_up_on_a_machine_with_no_driver(audit, user, tmp_path, fatbin):
    names = ("libcublas.so.13", "libcufft.so.12", "libcusparse.so.12", "libnvrtc.so.13")
    calls = ["cublasCreate_v2", "cufftCreate", "cusparseCreate", "nvrtcVersion"]
    source = "".join(
        f"int {name}(void); int call_{name}(void) {{ return {name}(); }}"
        for name in [*calls, "cuCtxGetCurrent"]
    )
    linked = [site_of(NEWEST) / "nvidia/cu13/lib" / name for name in names]
    library = gcc(
        tmp_path / "k.so", source + as_array(fatbin), *linked, gcc(tmp_path / "libcuda.so.1")
    )
    found = audit(library, cuda="13.0/80/,")
    assert (found["libraries"], found["symbols"]) == (list(names), calls)
    assert user.ask("imports", ",".join(names), ",".join(calls), "--python", NEWEST) == {}
