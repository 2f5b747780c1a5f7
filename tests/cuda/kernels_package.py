"""Runs qpkg, and reads what it installs."""

import json
import os
import subprocess
from pathlib import Path

from tests.support.kernels import PACKAGES, join_packages
from tests.support.paths import QPKG


def qpkg(folder, *arguments, **variables):
    variables = {**os.environ, "QPKG_HOME": folder / "home", **variables}
    command = [QPKG, *arguments, "--prefix", folder / "prefix"]
    return subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)


def succeed(folder, *arguments, **variables):
    done = qpkg(folder, *arguments, **variables)
    assert done.returncode == 0, done.stderr
    return done


def install(folder, *facts, options=()):
    """A folder with both packages, for a host with these facts."""
    settings = [word for fact in facts for word in ("--set", fact)]
    succeed(folder, "install", "qtorch-kernels", *settings, *options)
    paths = [Path(succeed(folder, "path", name).stdout.strip()) for name in PACKAGES]
    return join_packages(folder / "joined", *paths)


def installed_manifest(package):
    return json.loads((package / "manifest.json").read_text())


def library_of(package):
    return package / "python/qkernels/libqk.so"
