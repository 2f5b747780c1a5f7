"""The check of what the client embeds passes on the project, and fails on each kind of fault."""

import shutil
import subprocess
import sys

import pytest

from tests.support.paths import PROJECT


def check(root):
    command = [sys.executable, PROJECT / "ci/checks/embedded.py", root]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_project_passes():
    result = check(PROJECT)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("file", "line", "words"),
    [
        ("ci/cells/cache.sh", "ci/setup-build", "not in ci/cells/"),
        ("ci/cells/cache.sh", 'bash "$here/apt-install" git', "not in ci/cells/"),
        ("ci/cells/install-toolchains", '"$(dirname "$0")/../setup"', "not in ci/cells/"),
        ("ci/farm/build", 'source "$steps/../cells/cache.sh"', "not in ci/farm/"),
        ("ci/farm/workflows/qpkg-farm.yml", "      - run: ci/toolchains", "not in ci/farm/"),
        ("ci/cells/cache.sh", "sudo true", "asks for root"),
        ("ci/farm/build", "apt-get --yes install git", "installs a system package"),
        ("ci/cells/helper.sh", "true", "does not embed it"),
    ],
)
def test_a_fault_is_given_with_its_place(tmp_path, file, line, words):
    shutil.copytree(PROJECT / "ci", tmp_path / "ci")
    (tmp_path / "src").mkdir()
    shutil.copy(PROJECT / "src/CMakeLists.txt", tmp_path / "src")
    with (tmp_path / file).open("a") as opened:
        print(line, file=opened)
    result = check(tmp_path)
    assert result.returncode == 1
    assert result.stderr.startswith(f"{file}:") and words in result.stderr
