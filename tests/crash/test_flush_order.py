"""What a power cut would leave, worked out from the system calls that strace saw."""

import re
import shutil
from pathlib import Path

import pytest

from tests.crash.scenarios import LARGE_SCENARIOS, SCENARIOS, many_files

CALLS = "openat,mkdir,write,pwrite64,fsync,fdatasync,syncfs,rename,renameat2,link,unlink,rmdir"
# What is lost with these is made again.
DISPENSABLE = re.compile(
    r"lock($|\.lease)|/__pycache__|/staging(?!/[^/]+/[^/]+\.pth$)|\.drafts($|/[0-9a-f]+$)"
)


def whole_lines(trace):
    """strace splits a call that another thread's interrupts."""
    begun = {}
    for thread, text in (line.split(maxsplit=1) for line in trace.read_text().splitlines()):
        if text.endswith("<unfinished ...>"):
            begun[thread] = text
        else:
            yield begun.pop(thread, "") + text


def calls_of(scenario, trace):
    """Each that succeeded, with its paths, in the order in which they ended."""
    strace = (shutil.which("strace"), "-fy", "-s0", "-e", f"trace={CALLS}", "-o", trace)
    scenario.user.run(*strace, *scenario.user.program, *scenario.command)
    for name, arguments in re.findall(r"^(\w+)\((.*= \d.*)", "\n".join(whole_lines(trace)), re.M):
        if name == "openat" and "O_CREAT" in arguments:
            yield "create", re.findall(r"= \d+<(.*)>", arguments)
        elif name in ("mkdir", "rename", "renameat2", "link", "unlink", "rmdir"):
            yield name, [str(scenario.user.folder / p) for p in re.findall(r'"(.*?)"', arguments)]
        elif name != "openat":
            yield name, re.findall(r"^\d+<(.*?)>", arguments)


class Disk:
    """Knows which files' contents and which names are not yet flushed."""

    def __init__(self, folder):
        self.known = {str(path) for path in folder.rglob("*")}
        self.contents, self.names = set(), set()
        self.torn = set()  # were given their names before their contents were flushed

    def move(self, source, target):
        for paths in (self.known, self.contents, self.names):
            moved = {path for path in paths if f"{path}/".startswith(f"{source}/")}
            paths -= {*moved, target}
            paths |= {target + path[len(source) :] for path in moved if target}

    def take(self, call, paths):
        if call == "syncfs":
            self.contents, self.names = set(), set()
        elif call in ("fsync", "fdatasync"):
            self.contents.discard(paths[0])
            self.names = {path for path in self.names if str(Path(path).parent) != paths[0]}
        elif call in ("write", "pwrite64"):
            self.contents.add(paths[0])
        elif call in ("unlink", "rmdir"):
            self.move(paths[0], None)
        elif call in ("rename", "renameat2"):
            self.torn |= {paths[1]} if paths[0] in self.contents else set()
            self.move(*paths)
            self.names.add(paths[1])
        elif paths[-1] not in self.known:
            self.known.add(paths[-1])
            self.names.add(paths[-1])

    def at_risk(self, folder):
        paths = self.contents | self.names | self.torn
        return {p for p in paths if p.startswith(f"{folder}/") and not DISPENSABLE.search(p)}


def losses(scenario, disk, calls):
    """What a power cut could take at the commit, and at the end."""
    at_commits = []
    for call, paths in calls:
        if call == "rename" and Path(paths[1]).name == scenario.commit:
            at_commits.append(disk.at_risk(scenario.place) - ({paths[0]} - disk.contents))
        disk.take(call, paths)
    # A migration commits the state that it moves, finishes that, and then makes its change.
    assert len(at_commits) == (3 if scenario.command[-1] == "borrower" else 1)
    return set().union(*at_commits), disk.at_risk(scenario.place)


@pytest.mark.parametrize(
    "name", [*SCENARIOS, *(pytest.param(name, marks=pytest.mark.slow) for name in LARGE_SCENARIOS)]
)
def test_all_is_on_disk_before_the_commit_and_the_commit_before_the_end(
    user, publisher, tmp_path, name
):
    scenario = (SCENARIOS | LARGE_SCENARIOS)[name](user, publisher)
    disk, careless_disk = Disk(scenario.user.folder), Disk(scenario.user.folder)
    calls = list(calls_of(scenario, tmp_path / "trace"))
    assert losses(scenario, disk, calls) == (set(), set())
    assert all(losses(scenario, careless_disk, [call for call in calls if "sync" not in call[0]]))
    assert scenario.versions() == scenario.after


@pytest.mark.parametrize("count", [31, 32, 100])
def test_files_that_are_flushed_in_groups_are_all_on_disk(user, publisher, tmp_path, count):
    scenario = many_files(user, publisher, count)
    disk = Disk(user.folder)
    assert losses(scenario, disk, calls_of(scenario, tmp_path / "trace")) == (set(), set())
    assert scenario.versions() == scenario.after


def test_what_a_client_has_verified_is_on_disk_before_it_ends(user, publisher, tmp_path):
    """Without it, a registry could be rolled back unnoticed."""
    scenario = SCENARIOS["install"](user, publisher)
    state = user.folder / "home/.local"
    shutil.rmtree(state)
    disk = Disk(user.folder)
    for call, paths in calls_of(scenario, tmp_path / "trace"):
        disk.take(call, paths)
    assert any(state.glob("state/qpkg/*.db"))
    assert [path for path in disk.at_risk(user.folder) if path.startswith(str(state))] == []


@pytest.mark.slow
def test_an_old_kernel_s_flush_of_a_whole_disk_is_not_trusted(user, publisher, tmp_path):
    scenario = many_files(user, publisher)
    user.program = [shutil.which("setarch"), "--uname-2.6", *user.program]
    disk = Disk(user.folder)
    calls = list(calls_of(scenario, tmp_path / "trace"))
    assert "syncfs" not in dict(calls) and losses(scenario, disk, calls) == (set(), set())
