"""Binaries that load only where they can: those that a recipe names, and those of other people."""

import os

import pytest

from tests.probe.compilers import HELLO, as_array, dll_needing, gcc, nvcc
from tests.support.files import write

pytestmark = pytest.mark.slow

FOREIGN = ["--foreign"]
TORCH_CUDA = {"torch": "2.16", "torch_cuda": "13"}
CALLS_TORCH = "int aoti_torch_a(void); int run(void) { return aoti_torch_a(); }"


def on_demand(*patterns):
    return [f"--on-demand={pattern}" for pattern in patterns]


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    """Fatbins, each for one GPU."""
    folder = tmp_path_factory.mktemp("nvcc")
    return {
        sm: nvcc(folder / f"{sm}.fatbin", "-fatbin", sm=[sm]).read_bytes() for sm in ("80", "90a")
    }


@pytest.fixture
def library(tmp_path, code):
    """Makes one with code for some GPUs, which needs some of the host's libraries."""

    def make(name, *needed, gpus=(), source=HELLO, flags=()):
        stubs = [tmp_path / "host" / one for one in needed]
        stubs = [one if one.exists() else gcc(one, "int value;") for one in stubs]
        fatbins = as_array(b"".join(code[sm] for sm in gpus)) if gpus else ""
        return gcc(tmp_path / name, source + fatbins, *stubs, *flags)

    return make


# ---- What a recipe names ----


def test_its_gpus_do_not_narrow_the_builds(audit, library):
    files = library("all.so", gpus=["80"]), library("hopper.so", gpus=["90a"])
    assert "`hopper.so`" in audit(*files, cuda="13.0/80/,")["error"]
    found = audit(*files, cuda="13.0/80/,", options=on_demand("hopper.so"))
    assert found["needs"]["cuda"]["sm"] == ["80"]
    error = audit(files[1], cuda="12.9/90/,", options=on_demand("hopper.so"))["error"]
    assert "from CUDA 13.0, and the build is for CUDA 12.9" in error


def test_with_no_other_gpu_code_a_gpu_is_required_only_if_some_binary_serves_it(audit, library):
    files = library("a.so", gpus=["80"]), library("b.so", gpus=["90a"])

    def required(**cell):
        return audit(*files, **cell, options=on_demand("*.so"))["needs"].get("cuda")

    assert required(cuda="13.0/75,80,90/,")["sm"] == ["80", "90a"]
    assert required(cuda="13.0/86,90/,")["sm"] == ["86", "90"]
    kept = {"toolkit": "13.0", "sm": ["75", "80", "90"], "ptx": [], "optional": True}
    assert required(cuda="13.0/75,80,90/,/optional") == kept
    assert required() is None


def test_a_variant_is_still_tied_to_the_builds_torch(audit, library):
    variant = library("v.so", "libtorch_cpu.so", "libcudart.so.13", source=CALLS_TORCH)
    found = audit(variant, **TORCH_CUDA, options=on_demand("v.so"))
    assert found["symbols"] == ["aoti_torch_a"]
    assert found["libraries"] == ["libcudart.so.13", "libtorch_cpu.so"]


@pytest.mark.parametrize(
    ("name", "needed"),
    [
        ("a.so", "libcudart.so.12"),
        ("a.so", "libamdhip64.so.7"),
        ("a.so", "libsycl.so.8"),
        ("a.cpython-310-x86_64-linux-gnu.so", "libm.so.6"),
    ],
)
def test_an_alternative_requires_nothing_of_the_host(audit, library, name, needed):
    other = library(name, "libtorch_cpu.so", needed, source=CALLS_TORCH)
    cell = {"torch_stable": "2.10", "torch_cuda": "13", "python_abi3": "3.10"}
    assert "error" in audit(other, **cell)
    assert audit(other, **cell, options=on_demand("a.*")) == {
        "needs": {"os": "linux", "arch": "x86_64", **cell},
        "libraries": [],
        "symbols": [],
    }


def test_what_no_user_could_load_is_still_refused(audit, library):
    flags = ["-Wl,-z,execstack,-rpath,/opt/build"]
    broken = library("a.so", "libamdhip64.so.7", "libmine.so", flags=flags)
    error = audit(broken, options=on_demand("a.so"))["error"]
    assert "found 3 faults" in error
    assert all(words in error for words in ("executable stack", "/opt/build", "`libmine.so`"))


def test_a_library_that_another_always_needs_is_not_on_demand(audit, library):
    inner = library("libinner.so", "libamdhip64.so.7")
    outer = library("outer.so", flags=[inner, "-Wl,-rpath,$ORIGIN"])
    assert "libamdhip64" in audit(inner, outer, options=on_demand("libinner.so"))["error"]
    assert "error" not in audit(inner, outer, options=on_demand("*.so"))


def test_a_pattern_must_match_a_binary(audit, library, tmp_path):
    files = library("python/p/a.so"), write(tmp_path / "python/p/a.py", "pass")
    for pattern in ("python/p/a.so", "python/*/*.so", "**/a.so", "python/**/**/p/a.*", "python/**"):
        assert "error" not in audit(*files, options=on_demand(pattern))
    for pattern in ("a.so", "python/*.so", "python/p/a.py", "python/p"):
        refusal = audit(*files, options=on_demand(pattern))
        assert f"`{pattern}` in `on_demand` matches no binary" in refusal["error"]
        assert "`python/p/a.so`" in refusal["hint"]
    assert "matches no binary" in audit(files[1], options=on_demand("**"))["error"]
    assert "error" not in audit(*files, options=[*on_demand("gpu.so"), "--omits-gpu-code"])


# ---- What foreign binaries show ----


def test_libraries_for_different_runtimes_are_alternatives(audit, library):
    helper = library("p.libs/libhelp-1f.so", "libamdhip64.so.7")
    rpath = "-Wl,-rpath,$ORIGIN/../p.libs"
    found = audit(
        helper,
        library("p/libk_cpu.so", "libgomp.so.1"),
        library("p/libk_cuda12.so", "libcudart.so.12"),
        library("p/libk_cuda13.so", "libcudart.so.13", gpus=["80"]),
        library("p/libk_rocm.so", "libhipblas.so.3", flags=[helper, rpath]),
        options=FOREIGN,
    )
    assert set(found["needs"]) == {"os", "arch", "glibc"}
    assert found["libraries"] == ["libgomp.so.1"]
    assert [note.split("`")[1] for note in found["notes"]] == [
        "p/libk_cuda12.so",
        "p/libk_cuda13.so",
        "p/libk_rocm.so",
        "p.libs/libhelp-1f.so",
    ]


def test_a_plain_library_that_alternatives_need_is_still_measured(audit, library):
    core = library("libcore.so", "libtorch_cpu.so", source=CALLS_TORCH)
    flags = [core, "-Wl,-rpath,$ORIGIN"]
    backends = [library(f"k_{n}.so", f"libcudart.so.{n}", flags=flags) for n in (12, 13)]
    found = audit(core, *backends, torch_stable="2.10", options=FOREIGN)
    assert (found["symbols"], len(found["notes"])) == (["aoti_torch_a"], 2)


def test_one_runtime_beside_the_cpus_is_required(audit, library):
    cpu, cuda = library("k_cpu.so"), library("k_cuda.so", "libcudart.so.13", gpus=["80"])
    found = audit(cpu, cuda, options=FOREIGN)
    assert (found["needs"]["torch_cuda"], "notes" in found) == ("13", False)
    assert found["needs"]["cuda"] == {"toolkit": "13.0", "sm": ["80"], "ptx": [], "optional": True}
    rocm = library("k_rocm.so", "libamdhip64.so.7")
    assert "`libamdhip64.so.7`" in audit(cpu, rocm, options=FOREIGN)["error"]
    unrelated = library("other_cuda.so", "libcudart.so.12")
    assert "a torch with CUDA 13" in audit(cuda, unrelated, options=FOREIGN)["error"]


def test_foreign_code_that_links_the_driver_needs_a_gpu(audit, library):
    found = audit(library("k.so", "libcuda.so.1", gpus=["80"]), options=FOREIGN)
    assert found["needs"]["cuda"] == {"toolkit": "13.0", "sm": ["80"], "ptx": []}


def test_code_for_different_gpus_is_chosen_at_run_time(audit, library):
    found = audit(library("a.so", gpus=["80"]), library("b.so", gpus=["90a"]), options=FOREIGN)
    assert "cuda" not in found["needs"]
    assert found["notes"][0] == "took `a.so` to load on demand: it shares no GPU with `b.so`"
    both = library("both.so", gpus=["80", "90a"])
    assert audit(both, options=FOREIGN)["needs"]["cuda"]["sm"] == ["80", "90a"]
    assert "it has GPU code for sm_90a" in audit(both)["error"]


def test_an_abi3_wheel_may_have_a_further_module_for_one_of_its_pythons(audit, library):
    general, one = library("a.abi3.so"), library("b.cpython-310-x86_64-linux-gnu.so")
    found = audit(general, one, python_abi3="3.10", options=FOREIGN)
    assert "python_abi" not in found["needs"]
    assert "it is for cp310 alone" in found["notes"][0]
    assert "from 3.11" in audit(general, one, python_abi3="3.11", options=FOREIGN)["error"]
    assert "from 3.10" in audit(one, python_abi3="3.10", options=FOREIGN)["error"]
    assert "for cp311" in audit(general, one, python_abi="cp311", options=FOREIGN)["error"]


def test_hundreds_of_libraries_take_little_time(audit, tmp_path):
    contents = dll_needing(tmp_path / "one.dll", "KERNEL32.dll").read_bytes()
    files = [write(tmp_path / f"{number}.dll", contents) for number in range(500)]
    before = os.times().children_user
    assert audit(*files, os="windows", options=FOREIGN)["needs"]["os"] == "windows"
    assert os.times().children_user - before < 2


def test_a_bare_cubin_may_be_on_demand(audit, library, tmp_path):
    files = library("a.so"), nvcc(tmp_path / "k.cubin", "-cubin", sm=["80"])
    for options in (FOREIGN, on_demand("*.cubin")):
        assert set(audit(*files, options=options)["needs"]) == {"os", "arch", "glibc"}


# ---- The driver ----

CALLS_DRIVER = "int cuCtxGetCurrent(void *); int run(void *p) { return cuCtxGetCurrent(p); }"


def test_a_call_into_the_driver_needs_its_library(audit, library):
    lost = library("lost.so", gpus=["80"], source=CALLS_DRIVER)
    for options in ([], FOREIGN, on_demand("lost.so")):
        refusal = audit(lost, options=options)
        assert "it calls `cuCtxGetCurrent` of the CUDA driver" in refusal["error"]
        assert refusal["hint"] == "link it with `-lcuda`"
    linked = library("k.so", "libcuda.so.1", "libcudart.so.13", gpus=["80"], source=CALLS_DRIVER)
    found = audit(linked, cuda="13.0/80/,")
    assert (found["libraries"], found["symbols"]) == (["libcudart.so.13"], [])
    weak = library("weak.so", source="__attribute__((weak)) " + CALLS_DRIVER)
    assert "error" not in audit(weak)


def test_calling_the_driver_with_no_code_of_its_own_needs_any_gpu(audit, library):
    caller = library("k.so", "libcuda.so.1", source=CALLS_DRIVER)
    assert audit(caller, **TORCH_CUDA)["needs"]["cuda"] == {
        "toolkit": "13.0",
        "sm": [],
        "ptx": ["50"],
    }
    assert "`libcuda.so.1`" in audit(caller)["error"]


def test_a_build_that_also_runs_with_no_gpu_needs_something_without_the_driver(audit, library):
    gpu = library("gpu.so", "libtorch_cpu.so", "libcuda.so.1", gpus=["80"])
    cell = {**TORCH_CUDA, "cuda": "13.0/80/,/optional"}
    assert "`libcuda.so.1`" in audit(gpu, **cell)["error"]
    assert audit(gpu, library("cpu.so", "libtorch_cpu.so"), **cell)["needs"]["cuda"]["optional"]
    assert audit(gpu, **cell, options=on_demand("gpu.so"))["needs"]["cuda"]["optional"]
