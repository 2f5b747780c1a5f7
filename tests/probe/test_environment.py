"""Which environment is meant, where its packages are, and whether it may be changed."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from tests.probe.harness import (
    CONDA_TORCH,
    DEBUG_PYTHON,
    FREE_THREADED,
    HARNESS,
    PYTHON_3_7,
    SYSTEM_PYTHON,
    ProbeUser,
    write_script,
)
from tests.support.commands import make_venv, output_of
from tests.support.files import site_of, write
from tests.support.paths import CACHE

LAYOUT = """
import os, site, sys, sysconfig
standard = os.path.dirname(os.__file__)
answer = {
    "site": sysconfig.get_path("purelib"),
    "user_site": site.getusersitepackages(),
    "tag": "cp%d%d" % sys.version_info[:2],
    "path": [p for p in dict.fromkeys(sys.path) if os.path.isdir(p)
             and p != standard and not p.endswith("lib-dynload")],
}
"""


def assert_agrees_with_python(user, python, **variables):
    found = user.ask("environment", "--python", python, **variables)
    assert user.ask("environment", "--python", python, **variables) == found, "as remembered"
    told = user.evaluate(python, LAYOUT, **variables)
    assert (found["site_packages"], found["import_path"]) == (told["site"], told["path"])
    return found


def test_each_way_to_choose_outranks_those_after_it(user):
    names = ["flag", "parent", "active", "conda", ".venv", "venv", "on-path"]
    made = {name: make_venv(user.folder / name) for name in names}
    flags = ["--python", "flag"]
    variables = {
        "QPKG_PARENT_PYTHON": made["parent"] / "bin/python",
        "VIRTUAL_ENV": made["active"],
        "CONDA_PREFIX": made["conda"],
        "PATH": made["on-path"] / "bin",
    }
    for name in names:
        found = user.ask("environment", *flags, **variables)
        assert (found["label"], found["former_store"]) == (name, f"{made[name]}/var/qpkg")
        if name == "flag":
            flags = []
        elif name.endswith("venv"):
            shutil.rmtree(made[name])
        else:
            del variables[next(iter(variables))]
    assert user.ask("environment")["kind"] == "no file"


def test_condas_base_does_not_outrank_a_venv_here(user):
    make_venv(user.folder / ".venv")
    base = user.ask("environment", CONDA_PREFIX=CONDA_TORCH, CONDA_DEFAULT_ENV="base")
    named = user.ask("environment", CONDA_PREFIX=CONDA_TORCH, CONDA_DEFAULT_ENV="work")
    assert (base["label"], named["former_store"]) == (".venv", f"{CONDA_TORCH}/var/qpkg")


def test_a_venv_here_comes_before_a_program_of_its_name_and_a_plain_folder_after(user, venv):
    (user.folder / "python").mkdir()
    for name in ("env", "python"):
        found = user.ask("environment", "--python", name, PATH=f"{venv}/bin:/usr/bin")
        assert found["python"] == f"{venv}/bin/python"


def test_python_may_be_a_name_a_program_or_a_folder(user, venv):
    for flags in (["--python", "python"], ["--python", "env/bin/python"], ["--python", "env/"]):
        found = user.ask("environment", *flags, PATH=venv / "bin")
        assert found["python"] == f"{venv}/bin/python"
    assert user.ask("environment", "--prefix", venv)["python"] == f"{venv}/bin/python"


@pytest.mark.slow
@pytest.mark.parametrize("base", [SYSTEM_PYTHON, DEBUG_PYTHON, FREE_THREADED / "bin/python"])
@pytest.mark.parametrize("options", [[], ["--copies"], ["--system-site-packages"]])
def test_a_venv_is_as_its_python_says(user, base, options):
    venv = make_venv(user.folder / "Jürgen's env", *options, python=base)
    Path(user.evaluate(base, LAYOUT)["user_site"]).mkdir(parents=True)
    found = assert_agrees_with_python(user, venv / "bin/python")
    assert found["store"] == f"{found['site_packages']}/_qpkg"
    assert found["former_store"] == f"{venv}/var/qpkg"


def test_uvs_and_virtualenvs_are_as_their_python_says(user):
    output_of(CACHE / "tools/bin/uv", "venv", "--python", sys.executable, user.folder / "uv")
    output_of(CACHE / "probe/tools/bin/virtualenv", "--no-seed", user.folder / "virtualenv")
    for name in ("uv", "virtualenv"):
        assert_agrees_with_python(user, user.folder / name / "bin/python")


@pytest.mark.parametrize("prefix", [CONDA_TORCH, FREE_THREADED])
@pytest.mark.parametrize("variables", [{}, {"PYTHONNOUSERSITE": 1}])
def test_a_conda_environment_is_as_its_python_says(user, prefix, variables):
    Path(user.evaluate(prefix / "bin/python", LAYOUT)["user_site"]).mkdir(parents=True)
    assert_agrees_with_python(user, prefix / "bin/python", **variables)


def test_path_files_are_followed_without_starting_python(user, venv):
    for name in ("absolute", "env/relative", "chosen"):
        (user.folder / name).mkdir()
    trace = user.folder / "started"
    lines = f"# a comment\n{user.folder}/absolute\n../../../relative\n/missing\n"
    write(site_of(venv) / "more.pth", f"{lines}import os; open({str(trace)!r}, 'w')\n")
    user.host("--python", venv)
    assert not trace.exists()
    found = assert_agrees_with_python(user, venv / "bin/python", PYTHONPATH="chosen")
    assert trace.exists()
    assert len(found["import_path"]) == 4


def test_python_is_asked_when_start_up_code_changes_the_path(user, venv):
    (user.folder / "overlay").mkdir()
    code = f"import site; site.addsitedir('{user.folder}/overlay'); print('Welcome', end='')\n"
    write(site_of(venv) / "overlay.pth", code)
    write(user.folder / "sysconfig.py", "raise SystemExit('imported from the current folder')")
    found = user.ask("environment", "--python", venv)
    assert found["import_path"] == [str(site_of(venv)), f"{user.folder}/overlay"]


def test_a_python_that_must_be_asked_is_followed_as_its_path_changes(user):
    venv = make_venv(user.folder / "env", "--system-site-packages", python=SYSTEM_PYTHON)
    python = venv / "bin/python"
    assert_agrees_with_python(user, python)
    user_site = Path(user.evaluate(python, LAYOUT)["user_site"])
    write(user_site / "more.pth", f"{user.home}\n")
    assert str(user.home) in assert_agrees_with_python(user, python)["import_path"]
    assert_agrees_with_python(user, python, PYTHONNOUSERSITE=1)
    write(site_of(venv) / "overlay.pth", f"import sys; sys.path.append({str(user.folder)!r})\n")
    assert str(user.folder) in assert_agrees_with_python(user, python)["import_path"]


def test_a_shim_stands_for_the_python_that_it_runs(user, venv):
    write_script(user.folder / "shims/python3", f'exec {venv}/bin/python "$@"')
    assert user.ask("environment", PATH=user.folder / "shims")["python"] == f"{venv}/bin/python"


def test_the_system_python_gets_a_store_for_its_abi(user):
    tag = user.evaluate(SYSTEM_PYTHON, LAYOUT)["tag"]
    found = assert_agrees_with_python(user, SYSTEM_PYTHON)
    assert found["former_store"] == f"/usr/local/var/qpkg-{tag}"
    debug = assert_agrees_with_python(user, DEBUG_PYTHON)
    assert (debug["store"], debug["site_packages"]) == (found["store"], found["site_packages"])


def test_user_gives_each_python_its_own_store(user):
    make_venv(user.folder / ".venv")
    for python, flag in ((Path(SYSTEM_PYTHON), ""), (FREE_THREADED / "bin/python3", "t")):
        told = user.evaluate(python, LAYOUT)
        found = user.ask("environment", "--user", PATH=python.parent)
        assert found["site_packages"] == told["user_site"]
        assert found["store"] == f"{told['user_site']}/_qpkg"
        assert found["former_store"] == f"{user.home}/.local/var/qpkg-{told['tag']}{flag}"
    moved = user.ask("environment", "--user", PATH="/usr/bin", PYTHONUSERBASE=user.folder / "base")
    assert moved["store"].startswith(f"{user.folder}/base/lib/")


def test_a_prefix_needs_no_python_and_need_not_exist(user):
    expected = {"label": "new/tools", "store": f"{user.folder}/new/tools/var/qpkg"}
    assert user.ask("environment", "--prefix", "new/tools") == {**expected, "import_path": []}
    (user.folder / "new/tools/bin").mkdir(parents=True)
    (user.folder / "new/tools/bin/python3").symlink_to(SYSTEM_PYTHON)
    assert user.ask("environment", "--prefix", "new/tools") == {**expected, "import_path": []}


@pytest.mark.parametrize(
    ("flags", "code", "words"),
    [
        (["--python", "python9"], 2, "no program `python9` on PATH"),
        (["--python", "./nothing"], 2, "no program at `./nothing`"),
        (["--python", "home"], 2, "no Python in `home`"),
        (["--python", ""], 2, "needs a value"),
        (["--prefix", ""], 2, "needs a value"),
        (["--prefix", "env/pyvenv.cfg"], 2, "not a folder"),
        (["--prefix", "env", "--user"], 2, "--prefix"),
        (["--python", "env", "--user"], 2, "leave out `--user`"),
        (["--python", "/bin/true"], 1, "not a working Python"),
        (["--python", PYTHON_3_7], 1, "is Python 3.7, and qpkg needs 3.8"),
    ],
)
def test_a_bad_choice_is_refused_with_the_cause(user, venv, flags, code, words):
    result = user.qpkg("host", *flags)
    assert (result.returncode, result.stdout) == (code, "")
    assert words in result.stderr


def test_an_old_python_behind_a_shim_is_refused_by_its_version(user):
    shim = write_script(user.folder / "shim", f'exec {PYTHON_3_7}/bin/python "$@"')
    assert "is Python 3.7" in user.ask("environment", "--python", shim)["error"]


def test_a_broken_environment_is_not_passed_over(user):
    venv = make_venv(user.folder / ".venv")
    for program in (venv / "bin").glob("python*"):
        program.unlink()
        program.symlink_to("/gone/python")
    assert "lost its Python" in user.ask("environment", PATH="/usr/bin")["error"]
    stale = user.ask("environment", PATH="/usr/bin", VIRTUAL_ENV="/gone")
    assert (stale["kind"], "VIRTUAL_ENV" in stale["error"]) == ("other", True)
    shim = write_script(user.folder / "shim", "echo 'pyenv: version not installed' >&2; exit 1")
    assert "pyenv: version not installed" in user.ask("environment", "--python", shim)["error"]


def test_a_package_is_a_folder_with_an_init_or_a_module(user, venv):
    site = site_of(venv)
    for name in ("whole/__init__.py", "single.py", "left/__pycache__/x.pyc", "native.abi3.so"):
        write(site / name)
    names = ("whole", "single", "native", "left", "sing")
    found = [user.ask("package", name, "--python", venv).get("found") for name in names]
    assert found == [f"{site}/whole", f"{site}/single.py", f"{site}/native.abi3.so", None, None]


@pytest.fixture
def unprivileged_user():
    """A user who may not write to the system's folders, even when root runs the tests."""
    with tempfile.TemporaryDirectory() as folder:
        unprivileged_user = ProbeUser(Path(folder))
        unprivileged_user.harness = shutil.copy(HARNESS, folder)
        unprivileged_user.folder.chmod(0o755)
        unprivileged_user.home.chmod(0o777)
        if os.geteuid() == 0:
            unprivileged_user.identity = {"user": 65534, "group": 65534, "extra_groups": []}
        yield unprivileged_user


def test_a_managed_python_is_refused_with_three_ways_out(unprivileged_user):
    refusal = unprivileged_user.ask("may-change", "--python", SYSTEM_PYTHON)
    assert "externally managed" in refusal["error"]
    assert all(way in refusal["hint"] for way in ("-m venv", "--user", "--break-system-packages"))
    assert "store" in unprivileged_user.ask("may-change", "--python", SYSTEM_PYTHON, "--user")


def test_a_venv_of_a_managed_python_is_not_managed(user):
    venv = make_venv(user.folder / "env", "--system-site-packages", python=SYSTEM_PYTHON)
    assert user.ask("may-change", "--python", venv) == {"store": f"{site_of(venv)}/_qpkg"}


def test_user_is_offered_only_where_it_would_work(unprivileged_user):
    system = unprivileged_user.ask(
        "may-change", "--python", SYSTEM_PYTHON, "--break-system-packages"
    )
    assert "may not write" in system["error"]
    assert "--user" in system["hint"]
    venv = make_venv(unprivileged_user.folder / "env", python=SYSTEM_PYTHON)
    venv.chmod(0o555)
    shared = unprivileged_user.ask("may-change", "--python", venv)
    venv.chmod(0o755)
    assert "may not write" in shared["error"]
    assert "--user" not in shared["hint"]
