"""The C tests, cross-built."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support.paths import WINDOWS_BUILD


def programs():
    command = ["ctest", "--test-dir", WINDOWS_BUILD, "--show-only=json-v1"]
    tests = json.loads(subprocess.check_output(command))["tests"]
    assert tests, "the Windows build was made without -DQPKG_TESTS=ON"
    return [pytest.param(Path(test["command"][-1]), id=test["name"]) for test in tests]


@pytest.mark.parametrize("program", programs())
def test_it_passes(bare_user, program):
    result = bare_user.run(program, code=None)
    assert result.returncode == 0, result.stdout + result.stderr
