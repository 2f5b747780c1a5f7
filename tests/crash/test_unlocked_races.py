"""Changes that no lock keeps apart: locks local to a node, and a suspended holder's lease."""

import errno
import itertools
import os
import signal

import pytest

from tests.crash.scenarios import SCENARIOS
from tests.support.sample_builds import publish

STRIDES = [pytest.param(11, marks=pytest.mark.slow), pytest.param(1, marks=pytest.mark.long)]
CHANGES = ["install", "upgrade", "upgrade of a lender", "remove"]


@pytest.fixture
def local_locks(faults):
    return {"LD_PRELOAD": faults, "LOCAL_LOCKS": 1}


def suspended_at_each_write(scenario, stride, **variables):
    """Runs the scenario's command again and again, and gives it while it is suspended."""
    user, mark = scenario.user, scenario.user.folder.parent / "injected"
    scenario.save()
    for count in itertools.count(1, stride):
        scenario.restore()
        mark.unlink(missing_ok=True)
        injection = {"FAULT": "stop", "FAULT_AT": count, "FAULT_MARK": mark}
        process = user.start(*user.program, *scenario.command, **injection, **variables)
        try:
            state = os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
            if state.si_code != os.CLD_STOPPED:
                assert count > 25 and process.wait() == 0
                return
            yield process
        finally:
            process.kill()
            process.communicate()


def resume(process):
    process.send_signal(signal.SIGCONT)
    return process.communicate(timeout=60)[1]


def assert_sound_and_tidy(user):
    assert user.json("doctor") == []
    names = ("staging", "*.draft", "*.lease")
    assert [path for name in names for path in user.venv.rglob(name)] == []


@pytest.mark.parametrize("stride", STRIDES)
@pytest.mark.parametrize("name", CHANGES)
def test_another_package_is_installed_in_the_middle_of_a_change(
    user, publisher, local_locks, name, stride
):
    publish(publisher, "other 1 any")
    scenario = SCENARIOS[name](user, publisher)
    for first in suspended_at_each_write(scenario, stride, **local_locks):
        user.qpkg("install", "other", **local_locks)
        assert scenario.versions() in (scenario.before, scenario.after)
        # With these locks, a suspended download looks like a killed one.
        found = [each["message"] for each in user.json("doctor", **local_locks)]
        assert [text for text in found if "/.cache/qpkg/packages`" not in text] == []
        said = resume(first)
        assert first.returncode == 0 and "warning: the change" not in said, said
        assert scenario.versions() == scenario.after and user.evaluate(
            "import other; print(other.build)"
        )
        assert_sound_and_tidy(user)
        for _ in range(2):
            user.qpkg("rollback")
        assert scenario.versions() == scenario.before and "other" not in user.installed()


@pytest.mark.parametrize("stride", STRIDES)
def test_the_same_package_is_installed_in_the_middle_of_its_install(
    user, publisher, local_locks, stride
):
    scenario = SCENARIOS["install"](user, publisher)
    for first in suspended_at_each_write(scenario, stride, **local_locks):
        user.qpkg(*scenario.command, **local_locks)
        files = {path: path.stat().st_ino for path in user.store.glob("packages/**/*.py")}
        said = resume(first)
        assert first.returncode == 0, said
        assert len(files) == 2 and files == {path: path.stat().st_ino for path in files}
        assert scenario.versions() == scenario.after
        assert_sound_and_tidy(user)


@pytest.mark.parametrize("stride", STRIDES)
@pytest.mark.parametrize("name", ["upgrade", "remove"])
def test_a_suspended_holder_of_a_lease_undoes_nothing(user, publisher, faults, name, stride):
    no_locks = {"LD_PRELOAD": faults, "NO_LOCKS": errno.ENOSYS}
    publish(publisher, "other 1 any")
    scenario = SCENARIOS[name](user, publisher)
    for first in suspended_at_each_write(scenario, stride, **no_locks):
        # As a waiter does after 30 s.
        for held in user.folder.glob("**/*.lease/held/*"):
            held.unlink()
        user.qpkg("install", "other", **no_locks)
        said = resume(first)
        assert first.returncode == 0 or "another took its lock" in said, said
        assert scenario.versions() in ([scenario.before] if first.returncode else []) + [
            scenario.after
        ]
        assert user.evaluate("import other; print(other.build)") and user.json("doctor") == []


@pytest.mark.slow
@pytest.mark.parametrize("rounds", [2, pytest.param(40, marks=pytest.mark.long)])
def test_many_installers_with_local_locks_install_everything(user, publisher, local_locks, rounds):
    scenario = SCENARIOS["install"](user, publisher)
    others = [f"other{number}" for number in range(6)]
    publish(publisher, *[f"{name} 1 any" for name in others])
    scenario.save()
    for _ in range(rounds):
        scenario.restore()
        names = others + ["app"] * 6
        installers = [user.start(*user.program, "install", name, **local_locks) for name in names]
        said = [each.communicate()[1] for each in installers]
        assert {each.returncode for each in installers} == {0}, said
        assert set(user.installed()) == {"base", *names} and scenario.versions() == scenario.after
        assert_sound_and_tidy(user)
