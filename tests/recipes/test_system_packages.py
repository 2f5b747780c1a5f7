"""A build never changes the system. It names what the system lacks, before it fetches anything."""

import shutil
import sys

import pytest

from tests.support.files import write
from tests.support.maintainer import MATRIX

# What a build looks for or runs before it fetches, and what a script would need to call apt.
PROGRAMS = "bash cat dirname env g++ grep id ls mkdir mktemp realpath rm sed touch uname xargs"
CUDA = {"device": ["one.cu"], "optional": True}
CUDA_11 = ("--cell", "linux-x86_64-cuda11")


class BareSystem:
    """A PATH whose package tools only record their calls, and know of no package and no mirror."""

    def __init__(self, maintainer, folder):
        self.maintainer, self.bin, self.cache = maintainer, folder / "bin", folder / "cache"
        self.log = write(folder / "calls", "")
        for name in ("sudo", "apt", "apt-get", "apt-cache", "dpkg", "dpkg-query"):
            self.add(name, f'echo "{name} $*" >>"{self.log}"')
        for name in PROGRAMS.split():
            (self.bin / name).symlink_to(shutil.which(name))
        self.add("python3", f'exec "{sys.executable}" "$@"')

    def add(self, name, script):
        write(self.bin / name, f"#!/bin/sh\n{script}\n").chmod(0o755)

    def toolchains(self):
        return [path for path in self.cache.glob("toolchains/*") if path.is_dir()]

    def refused_build(self, *options):
        library = {"name": "one", "into": "lib", "sources": ["one.c"], "cuda": CUDA}
        recipe = self.maintainer.write_recipe("c", {"one.c": "", "one.cu": ""}, libraries=[library])
        # With no index to ask, a build that goes on to fetch fails at once.
        variables = {"PATH": self.bin, "QPKG_CI_CACHE": self.cache, "PIP_NO_INDEX": "1"}
        before = self.toolchains()
        result = self.maintainer.qpkg(
            "build", recipe, *options, "--prefix", "none", code=1, **variables
        )
        assert {call.split()[0] for call in self.log.read_text().splitlines()} <= {"dpkg-query"}
        assert self.toolchains() == before
        return result.stderr


@pytest.fixture
def system(maintainer, tmp_path):
    return BareSystem(maintainer, tmp_path / "system")


def test_missing_keys_are_named_and_not_installed(system):
    # All else is there, so that nothing but the keys can stop the build.
    (pin,) = MATRIX["toolchains"]["zig"]["fetch"]["pypi"]
    write(system.cache / "toolchains/zig/.pins", f"pypi:{pin}\n")
    write(system.cache / "tools/bin/uv", "#!/bin/sh\nexit 1\n").chmod(0o755)
    said = system.refused_build(*CUDA_11)
    assert "`cuda11` needs Debian's keys" in said
    assert "run as root: apt-get install debian-archive-keyring" in said
    assert "needs to reach" not in said


def test_a_system_without_apt_is_told_of_another_way(system):
    (system.bin / "apt-get").unlink()
    said = system.refused_build(*CUDA_11)
    assert "apt-get, which this system lacks" in said and "QPKG_TOOLCHAINS" in said


@pytest.mark.parametrize(
    ("name", "package"), [("bash", "bash"), ("python3", "python3-venv"), ("g++", "g++")]
)
def test_a_missing_program_is_named_with_its_package(system, name, package):
    (system.bin / name).unlink()
    said = system.refused_build("--cell", "linux-x86_64-cuda13")
    assert f"there is no `{name}` on PATH" in said and f"apt-get install {package}" in said


def test_a_python_that_cannot_make_a_venv_is_named_with_its_package(system):
    write(system.bin / "ensurepip.py", "raise ImportError")
    system.add("python3", f'PYTHONPATH="{system.bin}" exec "{sys.executable}" "$@"')
    assert "apt-get install python3-venv" in system.refused_build("--cell", "linux-x86_64-cpu")
