"""Every change is killed, or meets a full disk or an I/O error, at each of its writes in turn.

To be killed before a call that only reads is the same as before the next one that writes.
"""

import itertools
import shutil
import signal

import pytest

from tests.crash.scenarios import LARGE_SCENARIOS, SCENARIOS
from tests.support.sample_builds import publish

CAUSES = {"full": ("No space left", "has room"), "io": ("Input/output error", "disk is sound")}
STRIDES = [pytest.param(11, marks=pytest.mark.slow), pytest.param(1, marks=pytest.mark.long)]


def leftovers(folder):
    names = ("staging", "*.draft", "*.drafts", "*-journal")
    return [path for name in names for path in folder.rglob(name)]


def finish(scenario):
    """The same command again. A removal that was made already is refused, and still tidies up."""
    result = scenario.user.qpkg(*scenario.command, code=None)
    assert result.returncode == 0 or "is not installed" in result.stderr, result.stderr
    assert scenario.versions() == scenario.after
    if scenario.commit.endswith(".pth"):
        assert scenario.user.json("doctor") == []
    elif scenario.command[0] == "publish":
        assert "warning" not in scenario.user.qpkg("repo", "check", scenario.place).stderr


# Taking from the package cache ends as any install does, so its failed writes wait for a long run.
CASES = [
    pytest.param(name, fault, *stride.values, marks=stride.marks)
    for name, fault, stride in itertools.product(SCENARIOS, ["kill", "full", "io"], STRIDES)
    if name != "install from the cache" or fault == "kill" or stride.values == (1,)
]


@pytest.mark.parametrize("name, fault, stride", CASES)
def test_others_see_all_of_the_old_or_all_of_the_new(
    user, publisher, faults, tmp_path, name, fault, stride
):
    scenario = SCENARIOS[name](user, publisher)
    scenario.save()
    mark, seen = tmp_path / "injected", []
    injection = {"LD_PRELOAD": faults, "FAULT": fault, "FAULT_MARK": mark}
    for count in itertools.count(1, stride):
        scenario.restore()
        result = scenario.user.qpkg(*scenario.command, code=None, FAULT_AT=count, **injection)
        seen.append(scenario.versions())
        if result.returncode == 0:
            assert seen[-1] == scenario.after, count
        elif fault == "kill":
            assert result.returncode == -signal.SIGKILL, (count, result.stderr)
        else:
            assert result.returncode == 1, (count, result.stderr)
            assert any(cause in result.stderr for cause in CAUSES[fault]), (count, result.stderr)
        assert seen[-1] in (scenario.before, scenario.after), count
        if not mark.exists():
            break
        mark.unlink()
        finish(scenario)
        assert leftovers(scenario.place) == [], count
        if name.startswith("install") and stride == 1:
            # What is now in the package cache makes a sound environment.
            scenario.user.qpkg(*scenario.command, "--prefix", "second")
            scenario.user.qpkg("doctor", "--prefix", "second")
    assert count > 25 and scenario.before in seen and result.returncode == 0


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mirror", "mirror.tar"])
def test_a_killed_mirror_does_not_start_over(user, publisher, faults, tmp_path, name):
    publish(publisher, "demo 1 any", size=2_500_000)
    mark, left = tmp_path / "injected", set()
    injection = {"LD_PRELOAD": faults, "FAULT": "kill", "FAULT_MARK": mark}
    for count in itertools.count(1):
        command = ("mirror", "main", f"{count}/{name}")
        if user.qpkg(*command, code=None, FAULT_AT=count, **injection).returncode == 0:
            break
        left.add(user.json(*command)["copied_size"] // 1_000_000)
    # Whole chunks of the archive were kept: all of it was left, then a part, then nothing.
    assert left == {2, 1, 0}


@pytest.mark.slow
@pytest.mark.parametrize("name", LARGE_SCENARIOS)
def test_many_files_do_not_count_when_their_one_flush_fails(user, publisher, name):
    scenario = LARGE_SCENARIOS[name](user, publisher)
    strace = (shutil.which("strace"), "-o", "trace", "-e", "inject=syncfs:error=EIO")
    assert (
        "Input/output error" in user.run(*strace, *user.program, *scenario.command, code=1).stderr
    )
    assert scenario.versions() == scenario.before
    finish(scenario)


@pytest.mark.slow
def test_a_mirror_killed_before_its_one_flush_fetches_no_archive_again(user, publisher):
    publish(publisher, *[f"demo {version} any" for version in range(130)], size=50_000)
    strace = (shutil.which("strace"), "-o", "trace", "-e", "inject=syncfs:signal=KILL")
    user.run(*strace, *user.program, "mirror", "main", "mirror", code=-signal.SIGKILL)
    assert not (user.folder / "mirror/archives").exists()
    report = user.json("mirror", "main", "mirror")
    assert report["copied_size"] < report["size"] - 130 * 50_000
    assert len(list(user.folder.glob("mirror/archives/*.qpkg"))) == 130
