"""Arguments, help, and the program as it is installed."""

import os
import re

import pytest

from tests.support.paths import PROJECT, QPKG_RELEASE
from tests.support.users import User


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["isntall", "x"], "did you mean `install`?"),
        (["uninstall", "x"], "did you mean `remove`?"),
        (["show", "x"], "did you mean `info`?"),
        (["update"], "did you mean `upgrade`?"),
        (["add", "x"], "did you mean `install`?"),
        (["freeze"], "did you mean `lock`?"),
        (["pip", "install", "x"], "leave out `pip`"),
        (["registry"], "registry add, registry list"),
        (["remove"], "`remove` needs PACKAGE..."),
        (["install", "x", "--dryrun"], "did you mean `--dry-run`?"),
        (["install", "x", "--backend", "tpu"], "`cpu` or `cuda`"),
        (["install", "x", "--python"], "needs a value"),
        (["install", "x", "--python", "--json"], "needs a value"),
        (["install", "x", "--dry-run=1"], "takes no value"),
        (["install", "x", "--prefix", "a", "--prefix", "b"], "given twice"),
        (["install", "x", "x==2"], "asked for twice"),
        (["install", "../x"], "not a valid name"),
        (["install", "x>=one"], "one"),
        (["install", ""], "empty"),
        (["install", "x", "--signer", "me.pub"], "checks only a FILE.qpkg"),
        (["list", "--dry-run"], "does not take `--dry-run`"),
        (["list", "x"], "has no use for `x`"),
        (["publish", "folder"], "needs `--key KEY`"),
        (["host", "--set", "gpu=8.0"], "is no fact"),
        (["host", "--set", "gpus=4090"], "looks like `8.6`"),
        (["registry", "add", "builtin", "."], "comes with qpkg"),
        (["registry", "add", "x", "ftp://127.0.0.1/"], "not the address of a registry"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_a_usage_error_names_its_cause(new_user, arguments, cause):
    assert cause in new_user.refused(2, *arguments)


def test_every_command_has_help_and_the_manual_has_every_command_and_option(new_user):
    manual = (PROJECT / "docs/reference.md").read_text()
    commands = re.findall(r"^  ([a-z]+(?: [a-z]+)?)  ", new_user.qpkg().stdout, re.MULTILINE)
    assert {"install", "registry add", "publish"} < set(commands)
    for command in commands:
        text = new_user.qpkg(*command.split(), "--help").stdout
        assert f"Usage: qpkg {command} " in text
        assert f"`{command}" in manual
        assert [flag for flag in re.findall(r"--[a-z-]+", text) if flag not in manual] == []
    assert re.fullmatch(r"qpkg \d+\.\d+\.\d+\n", new_user.qpkg("--version").stdout)


def test_quiet_keeps_warnings_and_data_goes_to_stdout_alone(new_user):
    result = new_user.qpkg("-q", "install", "qtorch-kernels")
    assert result.stdout == "" and re.fullmatch(r"warning: [^\n]*\n", result.stderr)
    listed = [line.split()[:2] for line in new_user.qpkg("list").stdout.splitlines()]
    assert listed == [["qkernels", "1.1.0"], ["qtorch-kernels", "1.1.0"]]
    assert "Checking registry `builtin`" in new_user.qpkg("upgrade", "-v").stderr


def test_output_that_cannot_be_written_is_a_failure(new_user):
    script = '"$0" host > /dev/full'
    assert (
        "could not write" in new_user.run("/bin/sh", "-c", script, *new_user.program, code=1).stderr
    )


def test_a_saved_profile_describes_the_machine_elsewhere(new_user, tmp_path):
    new_user.qpkg("host", "--set", "gpus=8.0,8.6", "--set", "cuda_driver=12.4", "-o", "node.json")
    profile = User(tmp_path / "laptop").json("host", "--host", new_user.folder / "node.json")
    assert profile["gpus"] == ["8.0", "8.6"] and profile["glibc"] == new_user.json("host")["glibc"]


def test_an_installation_can_be_moved_and_needs_no_home(new_user, tmp_path):
    build = os.path.dirname(os.path.dirname(QPKG_RELEASE))
    new_user.run(
        "cmake", "--install", build, "--prefix", tmp_path / "first", PATH=os.environ["PATH"]
    )
    moved = (tmp_path / "first").rename(tmp_path / "moved here")
    (tmp_path / "link").symlink_to(moved / "bin/qpkg")
    new_user.program = [tmp_path / "link"]
    del new_user.variables["HOME"]
    assert new_user.json("registry", "list")[0]["url"] == str(moved / "share/qpkg/registry")
    new_user.qpkg("install", "qtorch-kernels")
    new_user.run(new_user.python, PROJECT / "recipes/qkernels/test.py")
