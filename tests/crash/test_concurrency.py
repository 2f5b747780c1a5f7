"""Many processes in one environment, with the file system's locks and without."""

import errno
import glob
import os
import signal
import socket
import tempfile
import time

import pytest

from tests.crash.scenarios import PRINT_VERSIONS, publish_app_and_base
from tests.support.faulty_server import FaultyServer, silent, whole
from tests.support.files import write
from tests.support.sample_builds import publish
from tests.support.servers import await_true

IMPORTER = f"""
import subprocess, sys, os
seen = set()
while not os.path.exists("done") or not seen:
    look = [sys.executable, "-c", {PRINT_VERSIONS!r}]
    seen.add(subprocess.run(look, check=True, stdout=subprocess.PIPE, text=True).stdout)
print(*seen, sep="", end="")
"""


@pytest.fixture(params=[0, errno.ENOSYS, errno.ENOLCK], ids=["locks", "ENOSYS", "ENOLCK"])
def locking(request, faults):
    return {"LD_PRELOAD": faults, "NO_LOCKS": request.param}


@pytest.fixture
def no_locks(faults):
    return {"LD_PRELOAD": faults, "NO_LOCKS": errno.ENOSYS}


@pytest.fixture
def hold(user, publisher):
    """Starts an install of `app` that holds the environment's lock until it is killed."""
    publish_app_and_base(publisher, 1)
    publish(publisher, "other 1 any")
    server, holders = FaultyServer(publisher.registry), []
    user.trust(publisher, url=server.url)

    def start(**variables):
        server.answer(".qpkg", silent, whole)
        holders.append(
            user.start(*user.program, "install", "app", QPKG_HTTP_TIMEOUT=99, **variables)
        )
        await_true(lambda: server.asked, holders[-1])
        return holders[-1]

    yield start
    for holder in holders:
        holder.kill()
        holder.communicate()
    server.stop()


def start_waiter(user, holder, **variables):
    waiter = user.start(*user.program, "install", "other", **variables)
    said = next(line for line in waiter.stderr if "Waiting" in line)
    assert f"process {holder.pid} on {socket.gethostname()}" in said
    return waiter


@pytest.mark.slow
def test_16_installers_and_16_importers_all_succeed_with_one_download(
    user, publisher, nginx, locking
):
    user.trust(publisher, url=f"{nginx.http}/kernels")
    old = []
    for version, command in [("1", "install"), ("2", "upgrade")]:
        publish_app_and_base(publisher, version)
        importers = [user.start(user.python, "-c", IMPORTER) for _ in range(16)]
        installers = [user.start(*user.program, command, "app", **locking) for _ in range(16)]
        said = [each.communicate()[1] for each in installers]
        done = write(user.folder / "done", "")
        seen = [each.communicate() for each in importers]
        done.unlink()
        assert {each.returncode for each in installers + importers} == {0}, (said, seen)
        assert {errors for _, errors in seen} == {""}
        new = [version] * 2
        assert {line for lines, _ in seen for line in lines.splitlines()} <= {str(old), str(new)}
        downloads = [path for path in nginx.requests() if "/archives/" in path]
        assert len(downloads) == len(set(downloads)) == 2
        assert user.evaluate(PRINT_VERSIONS) == str(new)
        old = new
    assert user.json("doctor") == [] and list(user.folder.rglob("*.lease")) == []


def test_a_waiter_says_for_whom_and_goes_on_when_the_holder_dies(user, hold, locking):
    holder = hold(**locking)
    waiter = start_waiter(user, holder, **locking)
    assert user.installed() == {} and waiter.poll() is None
    holder.kill()
    holder.wait()
    waiter.communicate(timeout=25)
    assert waiter.returncode == 0 and user.installed() == {"other": "1"}


@pytest.mark.long
def test_a_lease_lasts_while_it_is_renewed_and_passes_on_when_that_stops(user, hold, no_locks):
    holder = hold(**no_locks)
    waiter = start_waiter(user, holder, **no_locks)
    time.sleep(35)
    assert waiter.poll() is None
    holder.send_signal(signal.SIGSTOP)
    waiter.communicate(timeout=60)
    assert waiter.returncode == 0
    holder.send_signal(signal.SIGCONT)
    assert "another took its lock" in holder.communicate(timeout=30)[1]
    assert holder.returncode == 1 and user.installed() == {"other": "1"}


@pytest.mark.slow
def test_the_lease_of_a_machine_that_has_gone_is_taken_over(user, publisher, no_locks):
    publish(publisher, "other 1 any")
    write(user.store / "lock.lease/held/7-1-1", "process 4194304 on node7\n4194304\n1\nits boot")
    write(user.store / "lock.lease/8-1-1/8-1-1", "a bid that was cut short")
    (faketime,) = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")
    fast_clock = {**no_locks, "LD_PRELOAD": f"{no_locks['LD_PRELOAD']} {faketime}"}
    said = user.qpkg("install", "other", FAKETIME="+0 x10", **fast_clock).stderr
    assert "Waiting for process 4194304 on node7" in said
    assert user.installed() == {"other": "1"} and not (user.store / "lock.lease").exists()


def test_the_cache_may_lie_on_another_file_system(user, publisher, locking):
    publish_app_and_base(publisher, 1)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as cache:
        assert os.stat(cache).st_dev != user.venv.stat().st_dev
        user.variables.update(locking, XDG_CACHE_HOME=cache)
        user.qpkg("install", "app")
        assert len(os.listdir(f"{cache}/qpkg/packages")) == 2
        for archive in publisher.registry.glob("archives/*"):
            archive.unlink()
        user.qpkg("install", "app", "--prefix", "second")
    assert user.evaluate(PRINT_VERSIONS) == "['1', '1']"


def test_a_holder_whose_lease_was_taken_commits_nothing(user, publisher, no_locks):
    publish(publisher, "other 1 any")
    server = FaultyServer(publisher.registry)

    def take_the_lease_and_answer(request):
        (held,) = user.store.glob("lock.lease/held/*")
        held.unlink()
        whole(request)

    try:
        server.answer(".qpkg", take_the_lease_and_answer)
        result = user.trust(publisher, url=server.url).qpkg("install", "other", code=1, **no_locks)
    finally:
        server.stop()
    assert "another took its lock" in result.stderr and user.installed() == {}
