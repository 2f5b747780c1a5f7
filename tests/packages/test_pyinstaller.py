"""PyPI's PyInstaller, given no options, freezes programs that use what qpkg installed."""

import os
import shutil

import pytest

from tests.loader.environments import SitePackages, fingerprint_of, write_source
from tests.packages.releasing import release
from tests.support.files import site_of, write
from tests.support.maintainer import Maintainer
from tests.support.paths import CACHE, TORCH_PYTHON
from tests.support.users import User
from tests.support.wheel_users import export, install

pytestmark = pytest.mark.slow

PYINSTALLER = site_of(CACHE / "packages/pyinstaller")
QTORCH = CACHE / "releases/qtorch-0.3.0"


def freeze(user, program, *options):
    """Leaves no venv. Gives what PyInstaller said."""
    script = write_source(user.folder / "app.py", program)
    command = (user.python, "-m", "PyInstaller", *options, script)
    process = user.start(*command, PATH=os.environ["PATH"])
    _, said = process.communicate(timeout=1800)
    assert process.returncode == 0, said
    shutil.rmtree(user.venv)
    shutil.rmtree(user.folder / "build")
    return said


def run_frozen(user, *arguments, **options):
    return user.run(user.folder / "dist/app/app", *arguments, **options)


def test_qkernels_rounds_an_array(user):
    user.make_venv().borrow(PYINSTALLER).qpkg("install", "qtorch-kernels")
    freeze(
        user,
        """
        import numpy, qkernels
        print(qkernels.quantize(numpy.float32([1.3, 500]), qkernels.FP8_E5M2).tolist())
        """,
    )
    assert run_frozen(user).stdout == "[1.25, 512.0]\n"
    assert not list(user.folder.glob("dist/**/qtorch_kernels"))


def test_in_one_file_a_build_for_torch_brings_torch_and_checks_its_tie(new_user, publisher):
    user = new_user.trust(publisher).borrow(PYINSTALLER)
    publisher.release("tied", requires={"torch": "2.5"})
    user.qpkg("install", "tied", "--set", "torch=2.5.1")
    SitePackages(user.site).add_torch("2.6.0")
    freeze(user, "import tied", "--onefile")
    said = user.run(user.folder / "dist/app", code=1).stderr
    assert "tied needs a release of torch 2.5, but this environment has torch 2.6.0" in said


CALLER = """
    import os
    from torch.utils.cpp_extension import load
    op = load({!r}, [os.path.join(os.path.dirname(__file__), "../csrc/op.cpp")])
"""
BINDING = """
import ctypes, os
twice = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "libtwice.so")).twice
"""
# The statement that it is given imports nothing that PyInstaller could see.
PROGRAM = """
    import importlib.metadata, importlib.resources, sys

    def reach():
        import demo, optimum.quanto, optimum.other, special
        import named.ops.build, unnamed.ops.build, space.inner.ops.build, hidden.ops.build
        import wheeled.ops.build

    exec(sys.argv[1])
"""


def release_prebuilt(maintainer, site, caller, module, importers=None):
    """pip's package `caller`, which makes a JIT call, and qpkg's `module`, which answers it."""
    folder = site / caller.replace(".", "/")
    name = caller.replace(".", "_") + "_op"
    write(folder / "__init__.py")
    write(folder / "ops/__init__.py")
    write_source(folder / "ops/build.py", CALLER.format(name))
    write(folder / "include/op.cuh", f"int {name};")
    source = write(folder / "csrc/op.cpp", '#include "../include/op.cuh"')
    jit = {
        "name": name,
        "module": module,
        "fingerprints": [fingerprint_of("load", name=name, sources=[source])],
        "importers": [f"{caller}.ops.build"] if importers is None else importers,
    }
    files = {module.replace(".", "/") + ".py": ""}
    package = module.replace(".", "-").replace("_", "-")
    return release(maintainer, package, files, {"modules": [module], "jit": [jit]})


def release_plain_packages(maintainer):
    demo = {
        "demo/__init__.py": BINDING,
        "demo/lazy/__init__.py": "",
        "demo/lazy/part.py": "value = 7",
        "demo/table.txt": "1 2 3",
        "demo/twice.c": "int twice(int x) { return 2 * x; }",
    }
    library = {"name": "twice", "into": "python/demo", "sources": ["python/demo/twice.c"]}
    quanto = {"optimum/quanto/__init__.py": "origin = 'qpkg'"}
    return [
        release(maintainer, "demo", demo, {"modules": ["demo"]}, libraries=[library]),
        release(maintainer, "optimum-quanto", quanto, {"modules": ["optimum.quanto"]}),
        release(maintainer, "special", {"special.py": ""}, {"modules": ["special"]}),
        release(maintainer, "unused", {"unused.py": ""}, {"modules": ["unused"]}),
    ]


def add_hook_for_special(site):
    """As pyinstaller-hooks-contrib adds its own, and so with their priority."""
    hooks = site / "_pyinstaller_hooks_contrib_more"
    write(hooks / "__init__.py", "def folders(): return __path__")
    write(hooks / "hook-special.py", "hiddenimports = ['colorsys']")
    write(site / "more-1.dist-info/METADATA", "Name: more\nVersion: 1\n")
    entry_points = f"[pyinstaller40]\nhook-dirs = {hooks.name}:folders\n"
    write(site / "more-1.dist-info/entry_points.txt", entry_points)


@pytest.fixture(scope="module")
def frozen(tmp_path_factory):
    """A user whose venv is gone, and whose frozen PROGRAM runs the statement that it is given."""
    maintainer = Maintainer(tmp_path_factory.mktemp("maintainer"))
    user = User(tmp_path_factory.mktemp("user") / "Jürgen's 项目")
    user.make_venv().borrow(PYINSTALLER).trust(maintainer)
    export(user, release_prebuilt(maintainer, user.site, "wheeled", "wheel_kernels"))
    install(user, "wheel-kernels")
    user.qpkg(
        "install",
        *release_plain_packages(maintainer),
        release_prebuilt(maintainer, user.site, "named", "named_kernels"),
        release_prebuilt(maintainer, user.site, "unnamed", "unnamed_kernels", []),
        release_prebuilt(maintainer, user.site, "space.inner", "kernels.inner", ["__main__"]),
        release_prebuilt(maintainer, user.site, "hidden", "hidden_kernels"),
        release_prebuilt(maintainer, user.site, "unreached", "unreached_kernels"),
    )
    SitePackages(user.site).add_torch()
    write(user.site / "optimum/other/__init__.py", "origin = 'pip'")
    write(user.folder / "hidden_kernels.py")
    add_hook_for_special(user.site)
    user.said = freeze(user, PROGRAM)
    return user


def printed(user, statement):
    result = run_frozen(user, statement, QPKG_NO_JIT=1)
    assert result.stderr == ""
    return result.stdout.strip()


def test_a_package_comes_with_its_library_data_submodules_and_metadata(frozen):
    assert printed(frozen, "import demo; print(demo.twice(21))") == "42"
    assert printed(frozen, "from demo.lazy import part; print(part.value)") == "7"
    table = "importlib.resources.files('demo') / 'table.txt'"
    assert printed(frozen, f"print(({table}).read_text())") == "1 2 3"
    assert printed(frozen, "print(importlib.metadata.version('demo'))") == "1.0"


def test_a_namespace_has_the_portions_of_qpkg_and_pip(frozen):
    statement = "from optimum import quanto, other; print(quanto.origin, other.origin)"
    assert printed(frozen, statement) == "qpkg pip"
    assert printed(frozen, "print(importlib.metadata.version('optimum-quanto'))") == "1.0"


@pytest.mark.parametrize(
    ("caller", "module"),
    [
        ("named", "named_kernels"),
        ("unnamed", "unnamed_kernels"),
        ("space.inner", "kernels.inner"),
        ("wheeled", "wheel_kernels"),
    ],
)
def test_a_jit_call_gets_its_prebuilt_module(frozen, caller, module):
    assert printed(frozen, f"from {caller}.ops.build import op; print(op.__name__)") == module


def test_a_wheel_brings_its_own_files_and_no_others(frozen):
    assert printed(frozen, "print(importlib.metadata.version('wheel-kernels'))")[:8] == "1.0+qpkg"
    assert not list(frozen.folder.glob("dist/**/more-1.dist-info"))


def test_a_module_that_hides_the_prebuilt_one_does_not_answer(frozen):
    statement = "from hidden.ops.build import op; print(op)"
    assert run_frozen(frozen, statement).stdout == "compiled hidden_op\n"


@pytest.mark.parametrize("name", ["unused", "unreached"])
def test_what_the_program_does_not_reach_is_left_out(frozen, name):
    assert not list(frozen.folder.glob(f"dist/**/{name}*"))
    assert name not in (frozen.folder / "dist/app/_internal/qpkg-packages.pth").read_text()


def test_the_hook_that_somebody_wrote_for_a_module_still_runs(frozen):
    assert printed(frozen, "import colorsys; print(colorsys.__name__)") == "colorsys"


def test_the_build_gives_no_warning_of_ours_and_leaves_no_hooks(frozen):
    assert not [line for line in frozen.said.splitlines() if "WARNING" in line and "qpkg" in line]
    assert str(frozen.folder / "qpkg-hooks-") in frozen.said
    assert not list(frozen.folder.glob("qpkg-hooks-*"))


@pytest.mark.long
@pytest.mark.torch
def test_qtorch_needs_no_compiler(user):
    user.make_venv(TORCH_PYTHON).borrow(site_of(CACHE / "envs/newest"), QTORCH, PYINSTALLER)
    user.qpkg("install", "qtorch-kernels", "--backend", "cpu")
    freeze(
        user,
        """
        import torch
        from qtorch.quant import float_quantize
        print(float_quantize(torch.tensor([1.125, 1e9]), 4, 3, "nearest").tolist())
        """,
    )
    result = run_frozen(user, code=None)
    shutil.rmtree(user.folder / "dist")  # gigabytes
    assert (result.returncode, result.stdout) == (0, "[1.125, 480.0]\n"), result.stderr
