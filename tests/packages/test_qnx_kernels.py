"""qnx-kernels from the built-in registry, on real VMs."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.packages.elixir_user import OTPS, ElixirUser
from tests.support.paths import PROJECT
from tests.support.users import User

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
EXAMPLE = PROJECT / "examples/quantize.exs"
PRINTED = "[1.25, 512.0]\n{<<0x73>>, <<0x85>>}\n[96.0, 384.0]\n"


@pytest.fixture(scope="module")
def from_python(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("python")).make_venv().use_torch("newest")
    user.qpkg("install", "qtorch-kernels")
    user.run(user.python, HERE / "same_bits.py")
    return user.folder


def assert_same_bits(user, from_python, *command, **variables):
    for name in ("values.f32", "values.bf16", "values.f16", "cases.exs"):
        shutil.copy(from_python / name, user.folder)
    user.run(*command, **variables)
    expected = list((from_python / "expected").iterdir())
    assert len(expected) > 200
    for path in expected:
        is_same = (user.folder / path.name).read_bytes() == path.read_bytes()
        assert is_same, path.name


@pytest.mark.parametrize("otp", OTPS)
def test_a_new_project_and_its_moved_release_give_the_bits_of_python(tmp_path, from_python, otp):
    user = ElixirUser(tmp_path, otp).new_project()
    user.install("qnx-kernels")
    assert user.installed() == {"libqk": "1.1.0", "qnx-kernels": "1.1.0"}
    assert "mix.exs:" not in user.qpkg("install", "qnx-kernels").stderr
    assert "warning" not in user.mix("compile").stderr
    assert user.evaluate("IO.puts(System.otp_release())") == otp
    assert user.mix("run", EXAMPLE).stdout == PRINTED
    assert_same_bits(user, from_python, user.otp / "mix", "run", HERE / "same_bits.exs")
    user.qpkg("doctor")

    user.mix("release", "--path", tmp_path / "release")
    elsewhere = User(tmp_path / "server")
    (tmp_path / "release").rename(elsewhere.folder / "moved")
    shutil.rmtree(user.folder)
    script = f'Code.eval_file("{HERE}/same_bits.exs")'
    program = elsewhere.folder / "moved/bin/demo"
    assert_same_bits(elsewhere, from_python, program, "eval", script, PATH=user.tools)


@pytest.mark.parametrize("otp", OTPS)
def test_the_module_keeps_its_promises(tmp_path, otp):
    user = ElixirUser(tmp_path, otp).new_project()
    user.install("qnx-kernels")
    shutil.copy(HERE / "qnx_kernels_test.exs", user.folder / "test")
    assert "8 tests, 0 failures" in user.mix("test", "test/qnx_kernels_test.exs").stdout


@pytest.mark.parametrize("otp", OTPS)
def test_a_prefix_gives_a_dependency_for_mix_install(tmp_path, otp):
    user = ElixirUser(tmp_path, otp)
    said = user.qpkg("install", "qnx-kernels", "--prefix", 'for "Livebook" #{1}').stderr
    (call,) = re.findall(r"Mix\.install\(.*\)", said)
    script = f'{call}; Code.eval_file("{EXAMPLE}"); IO.puts(Application.spec(:qnx_kernels, :vsn))'
    version = json.loads((PROJECT / "recipes/qnx-kernels/recipe.json").read_text())["version"]
    assert user.run(user.otp / "elixir", "-e", script).stdout.endswith(f"{PRINTED}{version}\n")


def test_the_sources_are_formatted(tmp_path):
    user = ElixirUser(tmp_path, "29")
    sources = [EXAMPLE, *HERE.glob("*.exs"), *PROJECT.glob("kernels/beam/**/*.ex*")]
    user.mix("format", "--check-formatted", *sources)
