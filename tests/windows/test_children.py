"""How qpkg runs other programs."""

import json

import pytest

from tests.support.files import write
from tests.support.paths import PROJECT, WINDOWS_BUILD
from tests.support.wine import cross_compile


@pytest.fixture(scope="module")
def run_child(tmp_path_factory):
    program = tmp_path_factory.mktemp("run_child") / "run_child.exe"
    source = PROJECT / "tests/windows/run_child.c"
    return cross_compile(source, program, WINDOWS_BUILD / "src/libqpkg_core.a")


def test_words_and_variables_arrive_as_they_are(bare_user, run_child, python311):
    words = ["", "a b", '"', 'a\\"b', "ends\\", "ends so\\\\", "%PATH% & ^|<", "测试\n\tü", "*"]
    script = "import json, os, sys; print(json.dumps([os.environ['WORD'], *sys.argv[1:]]))"
    result = bare_user.run(run_child, 0, "word=ü=1", python311, "-c", script, *words, WORD="old")
    status, output = result.stdout.splitlines()
    assert status == "0 in time" and json.loads(output) == ["ü=1", *words]


def test_both_streams_are_read_at_once_and_capped(bare_user, run_child, python311):
    script = "import os; os.write(2, b'e' * 300000); os.write(1, b'o' * 3000000); exit(7)"
    result = bare_user.run(run_child, 0, "A=1", python311, "-c", script)
    status, output = result.stdout.splitlines()
    assert status == "7 in time" and result.stderr == "e" * 300000
    assert 1 << 20 <= len(output) < 1_100_000


def test_a_child_that_runs_out_of_time_is_ended_with_its_own_children(new_user, run_child):
    script = "import time; file = open('held', 'w'); print('holding', flush=True); time.sleep(600)"
    result = new_user.run(run_child, 4000, "A=1", new_user.python, "-c", script)
    assert result.stdout.split() == ["137", "late", "holding"]
    new_user.evaluate("import os; os.remove('held')")


def test_a_batch_file_is_never_run(bare_user, run_child):
    batch = write(bare_user.folder / "python.BAT", "mkdir ran\r\n")
    assert "batch file" in bare_user.run(run_child, 0, "A=1", batch, code=1).stderr
    assert not (bare_user.folder / "ran").exists()
