"""A user with a home, a venv and an empty PATH."""

import json
import shutil
import subprocess
import sys

from tests.support.commands import make_venv
from tests.support.files import contents_of, site_of, write
from tests.support.paths import CACHE, PROJECT, QPKG, QPKG_RELEASE


class User:
    patience = 300

    def __init__(self, folder, program=QPKG):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.program = [program]
        self.venv = folder / ".venv"
        self.python = self.venv / "bin/python"
        self.variables = {"PATH": "", "HOME": folder / "home", "TMPDIR": folder}
        self.variables["QPKG_SYSTEM_HOME"] = folder / "system"

    def make_venv(self, python=sys.executable):
        self.site = site_of(make_venv(self.venv, python=python))
        return self

    @property
    def store(self):
        return self.site / "_qpkg"

    @property
    def view(self):
        return self.site / "qpkg-packages.pth"

    @property
    def former_store(self):
        """Where qpkg 0.1 kept it."""
        return self.venv / "var/qpkg"

    def take_format1_environment(self):
        kept = PROJECT / "tests/format1"
        shutil.copytree(kept / "environment", self.former_store)
        shutil.copytree(kept / "site-packages", self.site, dirs_exist_ok=True)
        return self

    def borrow(self, *folders):
        """Lets the venv import from these folders, in place of any that it borrowed before."""
        write(self.site / "borrowed.pth", "".join(f"{folder}\n" for folder in folders))
        return self

    def use_torch(self, name, *releases):
        """Gives the venv one of PyPI's torches in place of any other, and releases of qtorch."""
        folders = [site_of(CACHE / "envs" / name), *(CACHE / "releases" / one for one in releases)]
        return self.borrow(*folders)

    def shift_clock(self, offset):
        """From now on qpkg runs at another time, such as "+8d"."""
        self.program = [shutil.which("faketime"), "-f", offset, QPKG_RELEASE]

    def start(self, *command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, **variables):
        return subprocess.Popen(
            [str(word) for word in command],
            env={name: str(value) for name, value in {**self.variables, **variables}.items()},
            cwd=self.folder,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
        )

    def run(self, *command, code=0, **variables):
        process = self.start(*command, **variables)
        output, errors = process.communicate(timeout=self.patience)
        assert "Sanitizer" not in errors and "runtime error:" not in errors, errors
        assert code is None or process.returncode == code, (process.returncode, output, errors)
        return subprocess.CompletedProcess(command, process.returncode, output, errors)

    def qpkg(self, *arguments, **options):
        return self.run(*self.program, *arguments, **options)

    def json(self, *arguments, **options):
        return json.loads(self.qpkg(*arguments, "--json", **options).stdout)

    def refused(self, code, *arguments, **variables):
        """What qpkg says when it fails with that code. The environment must stay as it was."""
        before = contents_of(self.venv)
        result = self.qpkg(*arguments, code=code, **variables)
        assert contents_of(self.venv) == before
        assert result.stdout == ""
        return result.stderr

    def evaluate(self, script, **options):
        return self.run(self.python, "-c", script, **options).stdout.strip()

    def installed(self):
        return {build["name"]: build["version"] for build in self.json("list")}

    def trust(self, publisher, name="main", url=None, options=()):
        url = url or publisher.registry
        self.qpkg("registry", "add", name, url, *options, "--fingerprint", publisher.fingerprint)
        return self
