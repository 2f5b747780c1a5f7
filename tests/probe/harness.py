"""Runs the program and the harness with nothing of the tester's own surroundings."""

import json
import os
import subprocess
import sys
from pathlib import Path

CACHE = Path(os.environ["QPKG_CI_CACHE"])
HARNESS = Path(os.environ["QPKG_BUILD"], "tests/probe/probe_harness").absolute()

SYSTEM_PYTHON = "/usr/bin/python3"
DEBUG_PYTHON = "/usr/bin/python3-dbg"
NEWEST = CACHE / "envs/newest"
TORCH_2_1 = CACHE / "envs/torch2.1"
CONDA_TORCH = CACHE / "probe/conda-torch"
FREE_THREADED = CACHE / "probe/conda-free-threaded"
PYTHON_3_7 = CACHE / "probe/conda-python3.7"


class User:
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
        return self.run(os.path.abspath(os.environ["QPKG"]), *arguments, **variables)

    def host(self, *arguments, **variables):
        program = os.path.abspath(os.environ["QPKG"])
        return self.json(program, "host", "--json", *arguments, **variables)

    def ask(self, *arguments, **variables):
        return self.json(self.harness, *arguments, **variables)

    def evaluate(self, python, script, **variables):
        """The value that a script leaves in `answer`."""
        script += "\nimport json; print(json.dumps(answer))"
        return self.json(python, "-B", "-c", script, **variables)


def output_of(*command, **options):
    result = subprocess.run(
        [str(word) for word in command], capture_output=True, text=True, **options
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def make_venv(folder, *options, python=sys.executable):
    output_of(python, "-m", "venv", "--without-pip", *options, folder)
    return folder


def site_of(prefix):
    (site,) = {path.resolve() for path in prefix.glob("lib/python3*/site-packages")}
    return site


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def write_script(path, body):
    write(path, f"#!/bin/sh\n{body}\n").chmod(0o755)
    return path
