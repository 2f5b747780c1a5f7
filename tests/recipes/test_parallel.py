"""How many compilers run at once."""

import os
import re
import shutil

import pytest

from tests.support.files import write
from tests.support.paths import CACHE

# It tells its jobs, and then ends the build.
CMAKE = '#!/bin/sh\n[ "$1" = --build ] || exec {cmake} "$@"\necho "$@"\nexit 1\n'
# The first waits until the second has begun, and then the second fails.
COMPILER = """#!/bin/sh
case "$*" in
*first.cpp) while [ ! -e {mark} ]; do sleep 0.1; done; sleep 0.5 ;;
*second.cpp) touch {mark}; echo no good; exit 1 ;;
*third.cpp) touch {mark}.third ;;
*) exec c++ "$@" ;;
esac
"""
CGROUP = (
    'mount -t tmpfs none /sys/fs/cgroup && cp -R "$1/." /sys/fs/cgroup && '
    'mount --bind "$1/list" /proc/$$/cgroup && shift && exec "$@"'
)


def program(path, text):
    write(path, text).chmod(0o755)
    return path


@pytest.fixture
def jobs_of(maintainer, tmp_path):
    project = {"CMakeLists.txt": "cmake_minimum_required(VERSION 3.18)\nproject(demo NONE)\n"}
    recipe = maintainer.write_recipe("cmake", project, source={"files": [*project]})
    cmake = program(tmp_path / "bin/cmake", CMAKE.format(cmake=shutil.which("cmake")))

    def run(*wrapper, **variables):
        path = f"{cmake.parent}:{os.environ['PATH']}"
        command = (*wrapper, *maintainer.program, "build", recipe)
        said = maintainer.run(*command, code=1, PATH=path, **variables).stderr
        return int(re.search(r"--parallel (\d+)", said)[1])

    return run


def test_the_jobs_follow_the_processors_unless_they_are_chosen(maintainer, jobs_of):
    one = (shutil.which("taskset"), "--cpu-list", str(min(os.sched_getaffinity(0))))
    assert jobs_of(*one) == 1
    assert jobs_of(*one, MAX_JOBS="7") == 7
    said = maintainer.qpkg("build", "demo", code=2, MAX_JOBS="0").stderr
    assert "MAX_JOBS is `0`, and should be a number from 1" in said


@pytest.mark.parametrize(
    ("groups", "limits"),
    [
        ("0::/job/step", {"job/memory.max": "3000000000", "job/step/memory.max": "max"}),
        ("0::/", {"cpu.max": "50000 100000"}),
        ("4:memory:/elsewhere", {"memory/memory.limit_in_bytes": "1000000000"}),
        ("2:cpu,cpuacct:/a", {"cpu/a/cpu.cfs_quota_us": "900", "cpu/a/cpu.cfs_period_us": "1000"}),
    ],
)
def test_the_jobs_keep_within_a_cgroup(tmp_path, jobs_of, groups, limits):
    folder = write(tmp_path / "groups/list", groups).parent
    private = (shutil.which("unshare"), "--map-root-user", "--mount", "sh", "-c", CGROUP, "-")
    if jobs_of(*private, folder) == 1:
        pytest.skip("this machine has room for only one compiler")
    for name, limit in limits.items():
        write(folder / name, limit)
    assert jobs_of(*private, folder) == 1


@pytest.mark.torch
@pytest.mark.slow
def test_extensions_compile_side_by_side_until_one_fails(maintainer, tmp_path):
    names = ("first", "second", "third")
    recipe = maintainer.write_recipe(
        "torch-extension",
        {f"{name}.cpp": "" for name in names},
        extensions=[{"module": name, "sources": [f"{name}.cpp"]} for name in names],
    )
    compiler = program(tmp_path / "compiler", COMPILER.format(mark=tmp_path / "mark"))
    options = ("build", recipe, "--python", CACHE / "envs/torch2.1/bin/python")
    said = maintainer.qpkg(*options, code=1, CXX=compiler, MAX_JOBS="2").stderr
    assert "second.cpp` failed" in said and "no good" in said
    assert not (tmp_path / "mark.third").exists()
