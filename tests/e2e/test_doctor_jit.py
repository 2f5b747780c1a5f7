"""`doctor` and the packages that try to compile, also where they hide the failure."""

import shutil

import pytest

from tests.support.files import write
from tests.support.paths import CACHE

pytestmark = pytest.mark.slow

LOAD = "load('op', [__file__])"
HIDDEN = "try:\n    {}\nexcept Exception:\n    pass\n"
IMPORT = "from torch.utils.cpp_extension import load\n"


def add_package(user, name, files):
    for path, text in files.items():
        write(user.site / path, text)
    write(user.site / f"{name}-1.0.dist-info/METADATA", f"Name: {name}\nVersion: 1.0\n")
    write(user.site / f"{name}-1.0.dist-info/RECORD", "".join(f"{path},,\n" for path in files))


def add_small_torch(user):
    files = {
        "torch/__init__.py": "",
        "torch/version.py": "__version__ = '2.5.1'\ndebug = False\ncuda = None\n",
        "torch/utils/__init__.py": "",
        "torch/utils/cpp_extension.py": "def load(name, sources): open('compiled', 'w')\n",
    }
    add_package(user, "torch", files)


@pytest.mark.parametrize(
    ("module", "files"),
    [
        ("lib", {"lib.py": IMPORT + LOAD}),
        ("lib.ops", {"lib/__init__.py": "", "lib/ops.py": IMPORT + HIDDEN.format(LOAD)}),
        (
            "lib.quant",
            {
                "lib/__init__.py": "",
                "lib/ext.py": f"{IMPORT}class Ops:\n def __init__(self): {LOAD}",
                "lib/quant.py": "from . import ext\n" + HIDDEN.format("ext.Ops()"),
            },
        ),
        (
            "lib",
            {
                "lib/__init__.py": "from .build import build\n" + HIDDEN.format("build()"),
                "lib/build.py": f"import torch.utils.cpp_extension as jit\ndef build(): jit.{LOAD}",
            },
        ),
        (
            "lib.ops",
            {
                "lib/__init__.py": "",
                "lib/compat.py": IMPORT,
                "lib/ops.py": "from .compat import load\n" + HIDDEN.format(LOAD),
            },
        ),
        (
            "lib",
            {
                "lib/__init__.py": "from . import ext_setup",
                "lib/ext_setup.py": IMPORT + HIDDEN.format(LOAD),
            },
        ),
    ],
)
def test_a_package_that_tries_to_compile_is_a_problem(new_user, module, files):
    add_small_torch(new_user)
    add_package(new_user, "lib", files)
    (finding,) = new_user.json("doctor", code=1)
    assert finding["message"].startswith(f"`import {module}` tries to compile: ")
    assert "--from-jit" in finding["remedy"] and not (new_user.folder / "compiled").exists()


@pytest.mark.parametrize("path", ["lib/__init__.py", "lib.py"])
def test_a_package_with_no_record_of_its_files_is_examined(new_user, path):
    add_small_torch(new_user)
    write(new_user.site / path, IMPORT + HIDDEN.format(LOAD))
    write(new_user.site / "lib-1.0.egg-info/PKG-INFO", "Name: lib\nVersion: 1.0\n")
    write(new_user.site / "lib-1.0.egg-info/top_level.txt", "lib\n")
    (finding,) = new_user.json("doctor", code=1)
    assert finding["message"].startswith("`import lib` tries to compile: ")


def test_an_editable_install_is_examined_but_not_the_scripts_beside_it(new_user):
    add_small_torch(new_user)
    project = write(
        new_user.folder / "project/train.py", f"{IMPORT}open('ran', 'w')\n{LOAD}"
    ).parent
    write(project / "my_lib/__init__.py", IMPORT + HIDDEN.format(LOAD))
    origin = {"my_lib-1.0.dist-info/direct_url.json": '{"dir_info": {"editable": true}}'}
    add_package(new_user, "my_lib", {"my_lib.pth": f"{project}\n", **origin})
    (finding,) = new_user.json("doctor", code=1)
    assert "`import my_lib`" in finding["message"] and not (new_user.folder / "ran").exists()


def test_a_package_that_compiles_only_when_asked_is_a_problem_only_then(new_user):
    add_small_torch(new_user)
    call = HIDDEN.format(f"if os.environ.get('NATIVE'): cpp_extension.{LOAD}")
    files = {
        "lib/__init__.py": f"import os\nfrom torch.utils import cpp_extension\n{call}",
        "lib/later.py": f"{IMPORT}def later(): {LOAD}\nopen('ran', 'w')",
        "lib/tests/test_op.py": f"{IMPORT}open('ran', 'w')\n{LOAD}",
    }
    add_package(new_user, "lib", files)
    assert new_user.json("doctor") == [] and not (new_user.folder / "ran").exists()
    assert len(new_user.json("doctor", code=1, NATIVE="1")) == 1


@pytest.mark.torch
def test_a_fork_of_qtorch_that_hides_its_failure_is_a_problem(new_user):
    new_user.use_torch("newest")
    fork = shutil.copytree(CACHE / "releases/qtorch-0.3.0/qtorch", new_user.site / "qtorch")
    script, source = fork / "quant/quant_function.py", fork / "quant/quant_cpu/quant_cpu.h"
    quiet = "\ndef load(real=load, **named):\n try: return real(**named)\n except Exception: pass\n"
    write(script, script.read_text().replace("\nimport os\n", f"\nimport os{quiet}", 1))
    write(source, source.read_text() + "// changed\n")
    new_user.qpkg("install", "qtorch-kernels")
    (finding,) = new_user.json("doctor", code=1)
    assert "`import qtorch.quant.quant_function` from compiling" in finding["message"]
    assert "built from other sources" in finding["message"]


def test_a_fingerprint_that_can_answer_no_call_is_told_to_both_sides(user, publisher):
    jit = [{"name": "op", "module": "demo", "fingerprints": ["v1:" + "0" * 64]}]
    recipe = publisher.recipe("demo", provides={"modules": ["demo"], "jit": jit})
    done = publisher.qpkg("build", recipe, "--prefix", "none", "--sign", publisher.key)
    assert "record the script again" in done.stderr
    publisher.publish(done.stdout.strip())
    user.qpkg("install", "demo")
    (finding,) = user.json("doctor", code=1)
    assert "only a `v1` fingerprint for `op`" in finding["message"]
