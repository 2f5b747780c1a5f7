"""The cycle check passes calls that go one way, and names each step of those that do not."""

import subprocess
import sys

import pytest

from tests.support.files import write
from tests.support.paths import PROJECT


def compile_calls(root, calls):
    """For `ab`, a.c calls b.c."""
    for caller, callee in calls:
        source = root / f"src/ops/{caller}.c"
        compiled = root / f"build/src/CMakeFiles/qpkg.dir/ops/{caller}.c.o"
        write(source, f"void {callee}(void); void {caller}(void) {{ {callee}(); }}")
        write(compiled, "")
        subprocess.run(["cc", "-c", source, "-o", compiled], check=True)


def check(root):
    command = [sys.executable, PROJECT / "ci/checks/cycles.py", root, root / "build"]
    result = subprocess.run(command, capture_output=True, text=True)
    return result.returncode, result.stderr


def test_calls_that_go_one_way_pass(tmp_path):
    compile_calls(tmp_path, ["ab", "bc", "cd"])
    assert check(tmp_path) == (0, "")


@pytest.mark.parametrize("calls", [["ab", "ba"], ["ab", "bc", "ca"]])
def test_a_cycle_fails_until_one_of_its_files_is_gone(tmp_path, calls):
    compile_calls(tmp_path, calls)
    code, errors = check(tmp_path)
    assert code == 1
    for caller, callee in calls:
        assert f"src/ops/{caller}.c uses `{callee}` of src/ops/{callee}.c" in errors
    (tmp_path / "src/ops/a.c").unlink()
    assert check(tmp_path) == (0, "")


def test_a_build_with_no_objects_fails(tmp_path):
    code, errors = check(tmp_path)
    assert code == 1
    assert "has no objects" in errors
