"""Debug and free-threaded Pythons: plain C runs as it is, and an extension gets its own build."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.files import write
from tests.support.maintainer import Maintainer
from tests.support.paths import CACHE, PROJECT

pytestmark = pytest.mark.slow

EXTENSION = Path(__file__).with_name("extension")
PYTHONS = {
    "release": "/usr/bin/python3",
    "debug": "/usr/bin/python3-dbg",
    "free-threaded": CACHE / "probe/conda-free-threaded/bin/python",
    "abi3": CACHE / "probe/conda-torch/bin/python",  # 3.13, which has no build of its own
}
KEYS = {"name": "which", "provides": {"modules": ["which"]}}
ASK = "import which; print(which.kind)"


@pytest.mark.parametrize("kind", ["debug", "free-threaded"])
def test_the_kernels_run_as_they_are(user, kind):
    user.make_venv(PYTHONS[kind])
    added = user.json("install", "qtorch-kernels")["added"]
    assert [build["build"] for build in added] == ["linux-x86_64-cpu", "any"]
    user.run(user.python, "-X", "dev", "-W", "error", PROJECT / "recipes/qkernels/test.py")


@pytest.mark.torch
def test_a_debug_python_runs_qroll_and_qkernels_on_a_release_torch(user):
    user.make_venv(PYTHONS["debug"]).use_torch("newest")
    added = user.json("install", "qroll", "qtorch-kernels", "--backend", "cpu")["added"]
    assert "linux-x86_64-stable2.10-cpu" in [build["build"] for build in added]
    script = f"""if True:
        import qkernels, runpy, sys, torch
        runpy.run_path({str(PROJECT / "recipes/qroll/test.py")!r})
        print(sys.abiflags, qkernels.quantize(torch.tensor([1.3]), "fp8_e5m2").item())
    """
    assert user.evaluate(script) == "d 1.25"


@pytest.fixture(scope="module")
def archives(tmp_path_factory):
    """One recipe, built in each Python; and for the limited API."""
    maintainer = Maintainer(tmp_path_factory.mktemp("extension"))
    files = {path.name: path.read_text() for path in EXTENSION.iterdir()}
    keys = {**KEYS, "source": {"files": list(files)}, "test": "test.py"}
    files["test.py"] = ASK
    recipe = maintainer.write_recipe("cmake", files, **keys)
    built = {
        kind: maintainer.make(recipe, "--python", python)["path"]
        for kind, python in PYTHONS.items()
        if kind != "abi3"
    }
    keys.update(requires={"python_abi3": "3.9"}, cmake={"options": ["-DLIMITED_API=0x03090000"]})
    recipe = maintainer.write_recipe("cmake", files, **keys)
    built["abi3"] = maintainer.make(recipe, "--python", PYTHONS["release"])["path"]
    return built


def publish(maintainer, archives, *kinds):
    for kind in kinds:
        copy = shutil.copy(archives[kind], maintainer.folder)
        maintainer.qpkg("sign", copy, "--key", maintainer.key)
        maintainer.publish(copy)


@pytest.mark.parametrize("kind", PYTHONS)
def test_each_python_gets_its_own_build(user, maintainer, archives, kind):
    publish(maintainer, archives, *PYTHONS)
    user.make_venv(PYTHONS[kind]).trust(maintainer).qpkg("install", "which")
    assert user.evaluate(ASK) == kind


def test_a_debug_python_takes_abi3_and_then_better_builds_as_they_appear(
    user, maintainer, archives
):
    user.make_venv(PYTHONS["debug"]).trust(maintainer)
    for kind in ("abi3", "release", "debug"):
        publish(maintainer, archives, kind)
        user.qpkg(*(["install", "which"] if kind == "abi3" else ["upgrade"]))
        assert user.evaluate(ASK) == kind


def test_no_python_is_given_what_it_cannot_load(user, maintainer, archives):
    publish(maintainer, archives, "debug")
    user.trust(maintainer).qpkg("why", "which", "--python", PYTHONS["release"], code=3)
    publish(maintainer, archives, "release", "abi3")
    user.qpkg("why", "which", "--python", PYTHONS["free-threaded"], code=3)


def release_pyd(maintainer, name, library, *flags, **keys):
    """Cross-compiled against a real Python's headers; the audit alone says what it is for."""
    folder = maintainer.write_recipe(
        "python", folder=library, files={"python": [name]}, **KEYS, **keys
    )
    python, zig = CACHE / "wine/python3.11", CACHE / "toolchains/zig/bin/zig"
    imports = python / f"libs/{library}.lib"
    if library.endswith("_d"):
        # conda-forge has no debug Python for Windows, so its DLL is only described.
        names = "PyModule_Create2 PyUnicode_FromString PyObject_SetAttrString _Py_Dealloc"
        exports = [*names.split(), "_Py_NegativeRefcount", "_Py_RefTotal DATA"]
        text = "\n".join([f"LIBRARY {library}.dll", "EXPORTS", *exports, ""])
        definition, imports = write(folder / "debug.def", text), folder / "debug.lib"
        maintainer.run(zig, "dlltool", "-m", "i386:x86-64", "-d", definition, "-l", imports)
    options = "-target", "x86_64-windows-gnu", "-shared", "-O2", "-s", f"-I{python}/include", *flags
    maintainer.run(zig, "cc", *options, EXTENSION / "which.c", imports, "-o", folder / name)
    maintainer.publish(maintainer.make(folder)["path"])


def test_a_windows_debug_profile_is_never_given_a_release_pyd(user, maintainer):
    def given(abi, code=0):
        facts = {"format": 1, "os": "windows", "arch": "x86_64", "python_abi": abi}
        host = write(user.folder / "host.json", json.dumps(facts))
        user.qpkg("install", "which", "--host", host, "--prefix", abi, code=code)
        return [path.name for path in (user.folder / abi).rglob("*.pyd")]

    release_pyd(maintainer, "which.cp311-win_amd64.pyd", "python311")
    limited = {"requires": {"python_abi3": "3.9"}}
    release_pyd(maintainer, "which.pyd", "python3", "-DPy_LIMITED_API=0x03090000", **limited)
    user.trust(maintainer)
    assert given("cp311") == ["which.cp311-win_amd64.pyd"]
    assert given("cp312") == ["which.pyd"]
    assert given("cp311d", code=3) == []
    release_pyd(maintainer, "which_d.cp311-win_amd64.pyd", "python311_d", "-DPy_DEBUG")
    assert given("cp311d") == ["which_d.cp311-win_amd64.pyd"]
    assert given("cp312d", code=3) == []
