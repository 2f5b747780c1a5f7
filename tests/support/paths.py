"""Where the programs under test and the toolchains are. The defaults are those of ci/test."""

import os
from pathlib import Path


def _path(variable, default):
    return Path(os.path.abspath(os.environ.get(variable) or default))


PROJECT = Path(__file__).resolve().parents[2]
CACHE = _path("QPKG_CI_CACHE", Path.home() / ".cache/qpkg-ci")
TOOLCHAINS = CACHE / "toolchains"
# The libcurl of Ubuntu 22.04, with the Kerberos that it depends on.
OLD_CURL = CACHE / "old-curl"
TORCH_PYTHON = CACHE / "envs/newest/bin/python"

BUILDS = _path("QPKG_CI_BUILD", PROJECT / "build/ci")
# Has the C test programs.
SANITIZED_BUILD = _path("QPKG_BUILD", BUILDS / "sanitized")
WINDOWS_BUILD = _path("QPKG_WINDOWS_BUILD", BUILDS / "windows").resolve()
DIST = _path("QPKG_DIST", PROJECT / "dist").resolve()

QPKG = str(_path("QPKG", SANITIZED_BUILD / "bin/qpkg"))
# Without sanitizers, for qemu, faketime and strace.
QPKG_RELEASE = str(_path("QPKG_RELEASE", BUILDS / "release/bin/qpkg"))
# Linked as a release is, for the benchmarks.
QPKG_PORTABLE = str(_path("QPKG_PORTABLE", BUILDS / "portable-linux-x86_64/bin/qpkg"))
