"""The set-up scripts replace only those folders of the cache that they, or qpkg, have made."""

import os
import subprocess

import pytest

from tests.support.paths import PROJECT

CI = PROJECT / "ci"
# `make FOLDER PIN` starts anew, and fails halfway for the pin `bad`.
ONCE = """set -euo pipefail
source "$1/cells/cache.sh"
make() { rm -rf "$1"; mkdir -p "$1/$2"; [[ $2 != bad ]]; }
once toolchains/zig make "$2"
"""


def bash(cache, *words):
    variables = {**os.environ, "QPKG_CI_CACHE": str(cache)}
    return subprocess.run(["bash", *words], env=variables, capture_output=True, text=True)


def once(cache, pin):
    return bash(cache, "-c", ONCE, "-", CI, pin).returncode


def paths_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


@pytest.mark.parametrize(
    "path", ["toolchains/zig/bin/zig", "toolchains/zig/.own", "toolchains/zig"]
)
def test_a_user_s_own_compiler_is_not_removed(tmp_path, path):
    (tmp_path / path).parent.mkdir(parents=True)
    (tmp_path / path).write_text("mine")
    before = paths_in(tmp_path)
    result = bash(tmp_path, CI / "toolchains", "zig")
    assert (tmp_path / path).read_text() == "mine"
    assert paths_in(tmp_path) == before
    assert result.returncode == 1
    assert f"{tmp_path}/toolchains/zig" in result.stderr and "move it away" in result.stderr


def test_a_folder_that_is_empty_old_or_half_made_is_replaced(tmp_path):
    (tmp_path / "toolchains/zig").mkdir(parents=True)
    assert [once(tmp_path, pin) for pin in ("old", "bad", "new")] == [0, 1, 0]
    assert paths_in(tmp_path / "toolchains") == ["zig", "zig/.pins", "zig/new"]


def test_a_folder_is_made_again_only_if_its_removal_was_cut_short(tmp_path):
    assert once(tmp_path, "one") == 0
    (tmp_path / "toolchains/zig/one").rmdir()
    assert once(tmp_path, "one") == 0
    assert paths_in(tmp_path / "toolchains") == ["zig", "zig/.pins"]
    (tmp_path / "toolchains/zig.qpkg-unfinished").touch()
    assert once(tmp_path, "one") == 0
    assert paths_in(tmp_path / "toolchains") == ["zig", "zig/.pins", "zig/one"]
