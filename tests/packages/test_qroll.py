"""qroll from the built-in registry, on real torches."""

import json
from pathlib import Path

import pytest

from tests.support.files import site_of, write
from tests.support.paths import CACHE, PROJECT

COMPILED, PLAIN = "linux-x86_64-stable2.10-cpu", "stable2.0"


def with_torch(user, environment):
    user.make_venv(CACHE / environment / "bin/python")
    return user.borrow(site_of(CACHE / environment))


@pytest.mark.torch
@pytest.mark.parametrize(
    ("environment", "build", "module"),
    [
        ("envs/newest", COMPILED, "qroll.in_c"),
        ("packages/torch2.10", COMPILED, "qroll.in_c"),
        ("envs/torch2.1", PLAIN, "qroll.in_python"),
    ],
)
def test_it_equals_rolling_the_dequantized_tensor(user, environment, build, module):
    (added,) = with_torch(user, environment).json("install", "qroll")["added"]
    assert added["build"] == build
    result = user.run(user.python, Path(__file__).with_name("rolling.py"))
    assert result.stdout.split() == [module]
    assert result.stderr.startswith("float zero points")
    example = user.run(user.python, PROJECT / "examples/roll.py")
    assert example.stdout.splitlines() == ["[[30.0, 40.0], [1.0, 2.0]]", "[10.0, 0.5]"]


@pytest.mark.torch
def test_a_newer_torch_keeps_the_python_build_working_until_an_upgrade(user):
    user.make_venv().use_torch("torch2.1").qpkg("install", "qroll")
    user.use_torch("newest")
    assert (
        user.run(user.python, Path(__file__).with_name("rolling.py")).stdout == "qroll.in_python\n"
    )
    assert [build["build"] for build in user.json("upgrade")["added"]] == [COMPILED]
    assert user.qpkg("doctor").returncode == 0


@pytest.mark.torch
def test_a_torch_without_quantized_tensors_is_named_at_import(user):
    with_torch(user, "packages/torch2.10").qpkg("install", "qroll")
    said = user.run(user.python, "-c", "import torch; del torch.qint8; import qroll", code=1).stderr
    assert "ImportError: torch 2.10.0 has dropped quantized tensors" in said


@pytest.mark.parametrize(
    ("facts", "build"),
    [
        ({"torch": "2.9.1+cu128"}, PLAIN),
        ({"torch": "2.10.0.dev20251101+cpu"}, PLAIN),
        ({"torch": "2.1.0a0+32f93b1"}, PLAIN),
        ({"torch": "2.17.0.dev20261201"}, COMPILED),
        ({"torch": "2.10.0", "glibc": None, "musl": "1.2"}, PLAIN),
        ({"torch": "2.10.0", "os": "windows"}, "windows-x86_64-stable2.10-cpu"),
        ({"torch": "2.10.0", "arch": "aarch64"}, "linux-aarch64-stable2.10-cpu"),
        (
            {"torch": "2.10.0", "os": "macos", "arch": "aarch64", "macos": "14.0"},
            "macos-aarch64-stable2.10-cpu",
        ),
        ({}, None),
    ],
)
def test_each_torch_gets_its_build(user, facts, build):
    facts = {"format": 1, "os": "linux", "arch": "x86_64", "glibc": "2.17", **facts}
    profile = json.dumps({key: value for key, value in facts.items() if value})
    host = write(user.folder / "host.json", profile)
    chosen = user.json("why", "qroll", "--host", host, code=0 if build else 3)["chosen"]
    assert (chosen and chosen["build"]) == build


def test_a_torch_that_lacks_a_function_of_the_interface_gets_the_python_build(user):
    user.make_venv()
    write(user.site / "torch/__init__.py", "")
    write(user.site / "torch/version.py", "__version__ = '3.0.0'\n")
    library = CACHE / "packages/torch2.10/lib/libc10.so"
    write(user.site / "torch/lib/libtorch_cpu.so", library.read_bytes())
    assert [build["build"] for build in user.json("install", "qroll")["added"]] == [PLAIN]
