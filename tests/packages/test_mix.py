"""Mix projects as environments: the VM's facts, the applications' folders, and `doctor`."""

import shutil
import time

import pytest

from tests.packages.elixir_user import OTPS, ElixirUser
from tests.support.files import contents_of, flip_byte, write
from tests.support.paths import CACHE

pytestmark = pytest.mark.slow

PROJECT_FILE = """
defmodule Answer.MixProject do
  use Mix.Project
  def project, do: [app: :answer, version: "1.0.0"]
end
"""
MODULE = """
defmodule Answer do
  @on_load :load
  @compile {:autoload, false}
  def load, do: :erlang.load_nif(:filename.join(:code.priv_dir(:answer), ~c"answer"), 0)
  def ask, do: :erlang.nif_error(:not_loaded)
  def version, do: VERSION
end
"""
NIF = """
#include <erl_nif.h>
int lent(void);
static ERL_NIF_TERM ask(ErlNifEnv *env, int count, const ERL_NIF_TERM *arguments)
{
    return enif_make_int(env, lent());
}
static ErlNifFunc functions[] = {{"ask", 0, ask, 0}};
ERL_NIF_INIT(Elixir.Answer, functions, NULL, NULL, NULL, NULL)
"""
ASK = 'IO.puts("#{Answer.version()} #{Answer.ask()}")'


@pytest.fixture
def user(tmp_path):
    return ElixirUser(tmp_path).new_project()


def release_library(maintainer, version, function="lent"):
    library = {"name": "lent", "into": "lib", "sources": ["lent.c"]}
    files = {"lent.c": f"int {function}(void) {{ return {version}; }}"}
    keys = {"name": "lent", "version": str(version), "libraries": [library]}
    maintainer.publish(maintainer.make(maintainer.write_recipe("c", files, "lent", **keys))["path"])


def nif_recipe(maintainer, version=1, **keys):
    library = {"name": "answer", "into": "beam/answer/priv", "sources": ["nif.c"], "nif": True}
    library.update(include=["/usr/lib/erlang/usr/include"], imports={"lent": ["lent"]})
    keys = {
        "name": "answer",
        "version": str(version),
        "files": {"beam/answer": ["mix.exs"], "beam/answer/lib": ["answer.ex"]},
        "libraries": [library],
        "provides": {"applications": ["answer"]},
        "requires": {"nif": "2.16"},
        "depends": {"lent": ""},
        "borrows": ["lent"],
        **keys,
    }
    module = MODULE.replace("VERSION", str(version))
    files = {"nif.c": NIF, "mix.exs": PROJECT_FILE, "answer.ex": module}
    return maintainer.write_recipe("c", files, "answer", **keys)


def release_nif(maintainer, version=1):
    maintainer.publish(maintainer.make(nif_recipe(maintainer, version))["path"])


def fake_erl(user, script):
    (user.otp / "erl").unlink()
    write(user.otp / "erl", f"#!/bin/sh\n{script}\n").chmod(0o755)


@pytest.mark.parametrize("otp", OTPS)
def test_the_facts_are_those_of_the_vm(tmp_path, otp):
    user = ElixirUser(tmp_path, otp).new_project()
    nif = user.evaluate("IO.puts(:erlang.system_info(:nif_version))")
    write(user.variables["HOME"] / ".erlang", "halt(1).\n")
    host = user.json("host", ERL_FLAGS="-eval halt(1)", VIRTUAL_ENV=CACHE / "tools", LANG="C")
    assert (host["nif"], host["os"], host["arch"]) == (nif, "linux", "x86_64")
    assert "python_abi" not in host
    assert user.json("host", "--prefix", "elsewhere") == host
    with_python = user.json("host", "--python", CACHE / "tools")
    assert "nif" not in with_python
    # conda's VM brings its own libstdc++.
    assert (host["glibcxx"] == with_python["glibcxx"]) == (otp == "25")


def test_a_32_bit_vm_is_told_why_it_gets_no_nif(user, tmp_path):
    program = tmp_path / "Erlang OTP/erts-14.2/bin/erl.exe"
    source = write(program.with_suffix(".c"), "void start(void) {}")
    options = "-target", "x86-windows-gnu", "-nostdlib", "-Wl,--entry=start", "-o", program
    user.run(CACHE / "toolchains/zig/bin/zig", "cc", *options, source)
    fake_erl(user, f"printf 'qpkg answer:\\r\\n2.17\\r\\n14.2\\r\\n{program.parents[2]}\\r\\n'")
    said = user.refused(3, "install", "qnx-kernels")
    assert "x86 windows, NIF 2.17" in said and "is for x86_64; this environment is x86" in said


def test_a_missing_or_broken_vm_stops_a_mix_project_and_no_plain_prefix(user):
    fake_erl(user, "echo 'No version is set for erl' >&2; exit 126")
    said = user.refused(1, "install", "qnx-kernels")
    assert "ended with code 126" in said and "No version is set for erl" in said
    assert "no `erl` on PATH" in user.refused(1, "install", "qnx-kernels", PATH="")
    user.qpkg("install", "libqk", "--prefix", "plain")
    said = user.refused(3, "install", "qnx-kernels", "--prefix", "plain")
    assert "needs NIF version 2.16; this environment has none" in said
    assert "with a working `erl` on PATH" in said


def test_a_python_package_in_a_mix_project_is_probably_a_mistake(user):
    assert "qtorch-kernels is for Python" in user.qpkg("install", "qtorch-kernels").stderr


def test_git_does_not_see_the_packages(user):
    git = shutil.which("git")
    user.run(git, "init")
    before = user.run(git, "status", "--short").stdout
    user.qpkg("install", "qnx-kernels")
    assert user.run(git, "status", "--short").stdout == before


def test_another_checkout_gets_the_same_from_a_lock(user, tmp_path):
    user.install("qnx-kernels")
    user.qpkg("lock")
    other = ElixirUser(tmp_path / "other", "29")
    for name in ("mix.exs", "qpkg.lock"):
        shutil.copy(user.folder / name, other.folder)
    other.qpkg("sync")
    assert contents_of(other.store / "beam") == contents_of(user.store / "beam") != {}


def test_mix_follows_upgrades_and_rollbacks_of_a_nif_and_of_its_library(user, maintainer):
    release_library(maintainer, 1)
    release_nif(maintainer, 1)
    user.trust(maintainer).install("answer")
    assert user.evaluate(ASK) == "1 1"
    release_library(maintainer, 2)
    user.qpkg("upgrade")
    assert user.evaluate(ASK) == "1 2"
    release_nif(maintainer, 2)
    user.qpkg("upgrade")
    assert user.evaluate(ASK) == "2 2"
    compiled_by = time.time()
    user.qpkg("rollback", "--offline")
    assert (user.store / "beam/answer/lib/answer.ex").stat().st_mtime // 1 > compiled_by // 1
    assert user.evaluate(ASK) == "1 2"
    user.qpkg("remove", "answer")
    assert list((user.store / "beam").iterdir()) == []


def test_doctor_finds_and_mends_an_applications_folder(user):
    user.install("qnx-kernels")
    whole = contents_of(user.store / "beam")
    flip_byte(user.store / "beam/qnx_kernels/priv/libqk.so", 100)
    said = user.qpkg("doctor", code=1)
    assert "`beam/qnx_kernels/priv/libqk.so` has changed" in said.stdout + said.stderr
    user.qpkg("doctor", "--repair")
    assert contents_of(user.store / "beam") == whole
    # As after a crash between the commit and this folder's turn.
    shutil.rmtree(user.store / "beam")
    user.qpkg("install", "qnx-kernels")
    assert contents_of(user.store / "beam") == whole


@pytest.mark.parametrize("otp", OTPS)
def test_doctor_gives_the_vms_words_against_a_nif(tmp_path, maintainer, otp):
    user = ElixirUser(tmp_path, otp).new_project().trust(maintainer)
    release_library(maintainer, 1, function="renamed")
    release_nif(maintainer)
    user.install("answer")
    said = user.qpkg("doctor", code=1)
    assert "fails to load `answer.so`" in said.stdout + said.stderr
    assert "undefined symbol: lent" in said.stdout + said.stderr
    release_library(maintainer, 2)
    user.qpkg("upgrade")
    user.qpkg("doctor")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"requires": {}}, "it is a NIF, and the build does not require `nif`"),
        ({"borrows": []}, "it needs `liblent.so`, which its users will not have"),
        ({"depends": {}}, "has no `depends` to borrow from"),
        ({"provides": {"applications": ["other"]}}, "put `beam/other/mix.exs` in `files`"),
        ({"provides": {"applications": ["../up"]}}, "not a Mix application's name"),
    ],
)
def test_a_recipe_that_could_not_load_is_refused(maintainer, keys, words):
    assert words in maintainer.qpkg("build", nif_recipe(maintainer, **keys), code=1).stderr
