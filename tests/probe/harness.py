"""Runs the program and the harness with none of the tester's own variables."""

import json
import subprocess

from tests.support.files import write
from tests.support.paths import CACHE, QPKG, SANITIZED_BUILD

HARNESS = SANITIZED_BUILD / "tests/probe/probe_harness"

SYSTEM_PYTHON = "/usr/bin/python3"
DEBUG_PYTHON = "/usr/bin/python3-dbg"
NEWEST = CACHE / "envs/newest"
TORCH_2_1 = CACHE / "envs/torch2.1"
CONDA_TORCH = CACHE / "probe/conda-torch"
FREE_THREADED = CACHE / "probe/conda-free-threaded"
PYTHON_3_7 = CACHE / "probe/conda-python3.7"


class ProbeUser:
    """Someone with a home, a current folder and an empty PATH."""

    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        self.home.mkdir()
        self.harness = HARNESS
        self.identity = {}
        self.variables = {"PATH": "", "HOME": self.home, "QPKG_HOME": self.home / "qpkg"}

    def run(self, *command, **variables):
        return subprocess.run(
            [str(word) for word in command],
            env={name: str(value) for name, value in {**self.variables, **variables}.items()},
            cwd=self.folder,
            capture_output=True,
            text=True,
            **self.identity,
        )

    def json(self, *command, **variables):
        result = self.run(*command, **variables)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    def qpkg(self, *arguments, **variables):
        return self.run(QPKG, *arguments, **variables)

    def host(self, *arguments, **variables):
        return self.json(QPKG, "host", "--json", *arguments, **variables)

    def ask(self, *arguments, **variables):
        return self.json(self.harness, *arguments, **variables)

    def evaluate(self, python, script, **variables):
        """The value that a script leaves in `answer`."""
        script += "\nimport json; print(json.dumps(answer))"
        return self.json(python, "-B", "-c", script, **variables)


def write_script(path, body):
    write(path, f"#!/bin/sh\n{body}\n").chmod(0o755)
    return path
