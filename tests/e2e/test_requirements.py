"""`qpkg install -r`: which lines qpkg takes, and what it says of the others."""

import json
import os
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.files import write
from tests.support.sample_builds import host_file, publish

UV = Path(sys.executable).with_name("uv")

pytestmark = pytest.mark.usefixtures("paths")


def ask(user, text, name="requirements.txt"):
    write(user.folder / name, text)
    return "install", "-r", name


def plan(user, *arguments, **variables):
    result = user.json(*arguments, "--dry-run", **variables)
    return {build["name"]: build["version"] for build in result["added"]}


def names(share):
    return [entry["name"] for entry in share]


@pytest.mark.slow
def test_the_names_that_a_registry_has_are_one_change_and_the_rest_is_pips(user):
    command = ask(user, "numpy>=1\nConv<2\n\nother\nscipy\ncolorama; os_name == 'nt'\n")
    result = user.qpkg(*command, "--json")
    assert user.installed() == {"base": "1", "conv": "1", "other": "1"}
    assert "Skipped by a marker: colorama\nLeft to pip: numpy, scipy\n" in result.stderr
    report = json.loads(result.stdout)
    assert names(report["taken"]) == ["conv", "other"]
    assert report["left_to_pip"][1] == {
        "name": "scipy",
        "requirement": "scipy",
        "file": "requirements.txt",
        "line": 5,
    }
    assert "Already installed" in user.qpkg(*command).stderr
    user.qpkg("rollback")
    assert user.installed() == {}


@pytest.mark.parametrize(
    "text",
    [
        "base==1  # base==2",
        "# a comment does not go on \\\nbase==1",
        "base\\\n  <2 \\\n  --hash=sha256:00 \\\n  --hash sha256:11\n    # via conv",
        "--index-url https://example.org/simple\n-f wheels --pre\n--no-binary=:all:\nbase<2",
        "BASE [a, b] ( >= 0.5, < 2 )",
        "base~=1.0",
        "base==1.*",
        "base===1",
        "\tbase\t<\t2\t#",
        "base>=1\nbase!=2",
        "base==1; os_name == 'posix'\nbase==2 ;os_name=='nt'",
        "base @ qpkg://base/1",
        "base==1+qpkg.linux.x86.64.2",
        "base==${WANTED}",
        "pytz>=2011.*\nodd===what\nbase<2",
        b"# caf\xe9\nbase<2",
        b"numpy\rbase<2\r",
        "base<2\r\nnumpy \\\r\n>1\r\n".encode("utf-8-sig"),
        "base<2\r\nnumpy\r\n".encode("utf-16"),
        "\ufeffbase<2\n".encode("utf-16-be"),
    ],
    ids=repr,
)
def test_each_way_to_write_it_asks_for_the_same(user, text):
    assert plan(user, *ask(user, text), WANTED="1") == {"base": "1"}


@pytest.mark.slow
def test_files_and_specs_are_joined(user):
    write(user.folder / "pyproject.toml", '[project]\ndependencies = ["other", "conv>=1"]')
    command = (*ask(user, "conv"), "--requirement=pyproject.toml")
    assert plan(user, *command, "conv<2") == {"base": "1", "conv": "1", "other": "1"}
    assert "no package `numpy`" in user.refused(3, *command, "numpy")


@pytest.mark.slow
def test_a_file_of_a_package_joins_them_and_then_counts_as_qpkgs(user, publisher):
    archive = publisher.build("mine")
    user.qpkg(*ask(user, "other"), archive, "--signer", publisher.public_key)
    report = user.json(*ask(user, "mine @ qpkg://mine/1.0\nother"))
    assert names(report["taken"]) == ["mine", "other"] and report["added"] == []


def test_includes_are_relative_to_their_file_and_may_meet(user):
    write(user.folder / "all/dev one.txt", "-r../shared.txt\n--constraint pins/c.txt")
    write(user.folder / "all/pins/c.txt", "conv<2\nother==1\nnumpy==1")
    write(user.folder / "shared.txt", "conv\nscipy")
    report = user.json(*ask(user, '-r "all/dev one.txt"\n-r shared.txt'))
    assert user.installed() == {"base": "1", "conv": "1"}
    assert [(one["file"], one["line"]) for one in report["left_to_pip"]] == [("shared.txt", 2)]


@pytest.mark.slow
def test_a_constraint_holds_for_specs_and_dependencies(user, publisher):
    publish(publisher, "app 1 any", depends={"conv": "", "base": ""})
    write(user.folder / "c.txt", "conv<2\nbase<2")
    assert plan(user, *ask(user, "-c c.txt"), "base") == {"base": "1"}
    said = user.qpkg(*ask(user, "-c c.txt\napp")).stderr
    assert user.installed() == {"app": "1", "base": "1", "conv": "1"}
    assert said.count("Host") == said.count("has no torch") == 1
    write(user.folder / "c.txt", "base>1")
    assert "base" in user.refused(3, *ask(user, "-c c.txt\napp"))


def test_urls_and_paths_are_pips_and_their_secrets_stay_hidden(user):
    lines = [
        "-e .[dev]",
        "-e sub",
        "./wheels/x-1-py3-none-any.whl ; os_name == 'posix'",
        "x-1.tar.gz",
        "C:\\work\\x",
        "git+https://me:secret@example.org/a.git@main#egg=Other",
        "conv @ https://example.org/conv.zip?key=${KEY}",
        "conv>=1",
    ]
    result = user.qpkg(*ask(user, "\n".join(lines)), "--json", KEY="secret")
    left = json.loads(result.stdout)["left_to_pip"]
    assert names(left) == [None] * 5 + ["other", "conv", "conv"]
    assert "requirements.txt:7: `conv` comes from a URL or path, so pip may" in result.stderr
    assert "Nothing for qpkg to install" in result.stderr and user.installed() == {}
    assert "secret" not in result.stdout + result.stderr


def test_markers_follow_the_described_host(user):
    command = ask(user, "conv==1; sys_platform == 'win32'\nconv==2; sys_platform != 'win32'")
    assert plan(user, *command)["conv"] == "2"
    assert plan(user, *command, "--host", host_file(user, "laptop"))["conv"] == "1"


def test_a_marker_that_cannot_be_decided_installs_nothing_and_says_so(user):
    command = ask(user, "base<2; platform_release == '6'\nnumpy; platform_release == '6'")
    result = user.qpkg(*command, "--json", "-q")
    assert result.stderr.count("warning") == 1 and user.installed() == {}
    assert "`platform_release`" in result.stderr and "add 'base<2'" in result.stderr
    report = json.loads(result.stdout)
    assert (names(report["undecided"]), names(report["left_to_pip"])) == (["base"], ["numpy"])
    assert "cannot decide" not in user.qpkg(*command, "base<2").stderr


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("base @ qpkg://base/1", "`pip freeze --exclude base`"),
        ("base==1+qpkg.any", "pins an exported wheel"),
        ("base[fast]", "without `[fast]`"),
        ("base --hash=sha256:00", "for pip alone"),
        ("--requirment other.txt", "`--requirment`, on line 1, is not read"),
        ("qtorch==0.3.0", "its kernels are `qpkg install qtorch-kernels`"),
        ("fast_conv", "comes with `qpkg install demo`"),
    ],
)
def test_what_needs_the_users_attention_is_said(user, publisher, text, said):
    if text == "fast_conv":
        publisher.release("demo", files={"fast_conv.py": ""}, provides={"modules": ["fast_conv"]})
    assert said in user.qpkg(*ask(user, text), "--dry-run").stderr


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[project]\ndynamic = ['dependencies']", "`dynamic` dependencies are not read"),
        ("[tool.poetry.dependencies]\nbase = '^1'", "`poetry export`"),
        ("[build-system]\nrequires = ['base']", "no `[project] dependencies`"),
        ("[project.optional-dependencies]\na = ['base']", "optional-dependencies]` is not read"),
        ("[dependency-groups]\na = ['base']", "`[dependency-groups]` is not read"),
    ],
)
def test_what_a_pyproject_has_elsewhere_is_named(user, text, said):
    assert said in user.qpkg(*ask(user, text, "pyproject.toml")).stderr
    assert user.installed() == {}


@pytest.mark.parametrize(
    ("text", "code", "cause"),
    [
        ("other\nconv==3", 3, "may compile it"),
        ("base==1\nbase==2", 3, "base==1,==2"),
        ("other\ngone @ qpkg://gone/1", 3, "pip cannot supply"),
        ("base @ qpkg://other/1", 1, "qpkg://NAME/VERSION"),
        ("other\nnumpy 1.0", 1, "on line 2"),
        ("numpy==1, base==1", 1, "not a requirement"),
        ("base[a", 1, "not a requirement"),
        ("\nbase>=1.*", 1, "line 2 of `requirements.txt`"),
        ("base; python_version < 3", 1, "not an environment marker"),
        ("base; " + "(" * 4000 + "os_name == 'a'" + ")" * 4000, 1, "could not use line 1"),
        ("dist/base-1-any.qpkg", 1, "--signer"),
        ("-r", 1, "needs a value"),
        ("-r absent.txt", 1, "included from requirements.txt:1"),
        ("-r ./requirements.txt", 1, "includes itself"),
        ("-c https://127.0.0.1:1/c.txt", 1, "download the file"),
        ("base\n".encode("utf-16-le"), 1, "save it as UTF-8"),
        ("base\x1b[2J", 1, "control character"),
        ("a\n" * 10001, 1, "limit of 10000"),
        ("#" * (4 * 2**20 + 1), 1, "limit"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_refusal_names_its_cause_and_changes_nothing(user, text, code, cause):
    assert cause in user.refused(code, *ask(user, text))


def test_a_torch_that_pip_has_yet_to_install_is_pointed_out(user):
    command = (*ask(user, "base\ntorch==2.5.1"), "--dry-run")
    assert "picked for a host with no torch" in user.qpkg(*command).stderr
    assert "picked for torch 2.4.0" in user.qpkg(*command, "--set", "torch=2.4.0").stderr
    assert "picked for" not in user.qpkg(*command, "--set", "torch=2.5.1+cpu").stderr


def test_no_build_for_the_host_is_a_failure(user):
    command = (*ask(user, "base\nother"), "--host", host_file(user, "laptop"))
    assert "no build of `other` fits" in user.refused(3, *command)


@pytest.mark.slow
def test_a_package_with_a_line_for_each_platform_is_not_called_skipped(user):
    lines = [
        f"{name}; os_name {test} 'nt'\n" for name in ("conv", "scipy") for test in ("==", "!=")
    ]
    said = user.qpkg(*ask(user, "".join(lines))).stderr
    assert "Left to pip: scipy\n" in said and "Skipped" not in said and "conv" in user.installed()


@pytest.mark.slow
def test_a_pipe_and_a_file_without_its_option_get_a_way_out(user):
    os.mkfifo(user.folder / "pipe")
    for path in ("pipe", "-"):
        assert "save the text to a file" in user.refused(1, "install", "-r", path)
    assert "`qpkg install -r FILE`" in user.refused(3, "install", "requirements.txt")


def test_includes_have_a_limit(user):
    for number in range(101):
        write(user.folder / f"{number}.txt", f"-r {number + 1}.txt" if number < 100 else "base")
    assert plan(user, "install", "-r", "1.txt") == {"base": "2"}
    assert "limit of 100 files" in user.refused(1, "install", "-r", "0.txt")


def test_the_names_of_a_registry_that_is_away_are_not_left_to_pip(user, publisher):
    publisher.registry.rename(publisher.folder / "away")
    assert "whether `conv` is qpkg's or pip's" in user.refused(5, *ask(user, "conv"))


@pytest.mark.slow
@pytest.mark.parametrize("command", ["export", "pip compile pyproject.toml --universal"])
def test_what_uv_writes_is_read(user, command):
    for name in ("base", "other", "plain"):
        wheel_write(user.folder / "wheels", name)
    needs = ["base", "plain", "other; sys_platform == 'win32' or python_version < '3.9'"]
    project = "[project]\nname = 'a'\nversion = '1'\nrequires-python = '>=3.8'\n"
    write(user.folder / "pyproject.toml", f"{project}dependencies = {json.dumps(needs)}")
    options = ("--no-index", "--find-links", "wheels", "--python", user.python)
    report = user.json(*ask(user, user.run(UV, *command.split(), *options).stdout))
    assert user.installed() == {"base": "1"}
    assert (names(report["left_to_pip"]), names(report["skipped"])) == (["plain"], ["other"])


@pytest.mark.slow
def test_what_pip_freeze_prints_makes_the_same_environment(user):
    user.qpkg("install", "conv==1")
    freeze = (sys.executable, "-m", "pip", "--python", user.python, "freeze")
    frozen = user.run(*freeze).stdout
    user.qpkg("remove", "conv")
    advice = user.qpkg(*ask(user, frozen)).stderr.split("`pip freeze ")[1].split("`")[0]
    assert user.installed() == {"base": "1", "conv": "1"}
    assert user.run(*freeze, *advice.split()).stdout == ""


def wheel_write(folder, name):
    folder.mkdir(exist_ok=True)
    with zipfile.ZipFile(folder / f"{name}-1-py3-none-any.whl", "w") as wheel:
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n"
        wheel.writestr(f"{name}-1.dist-info/METADATA", metadata)
