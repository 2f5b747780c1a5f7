"""An Elixir user, whose PATH has an OTP and what its scripts call, and no compiler."""

import re
import shutil
from pathlib import Path

from tests.support.files import write
from tests.support.paths import CACHE
from tests.support.users import User

OTPS = {"25": Path("/usr/bin"), "29": CACHE / "packages/otp/bin"}
SHELL_TOOLS = "sh bash env basename dirname readlink sed cut cat grep od dd awk mkdir uname"


class ElixirUser(User):
    def __init__(self, folder, otp="25"):
        super().__init__(folder / "Jürgen's 项目")
        self.tools, self.otp = folder / "tools", folder / "otp"
        for name in SHELL_TOOLS.split():
            link(self.tools / name, shutil.which(name))
        for name in ("erl", "elixir", "mix"):
            link(self.otp / name, OTPS[otp] / name)
        self.variables.update(PATH=f"{self.otp}:{self.tools}", HOME=folder / "home", LANG="C.UTF-8")
        self.variables["HOME"].mkdir()
        self.venv = self.folder / ".qpkg"

    @property
    def store(self):
        return self.venv

    def mix(self, *arguments, **options):
        return self.run(self.otp / "mix", *arguments, **options)

    def new_project(self):
        self.mix("new", ".", "--app", "demo")
        return self

    def install(self, *arguments):
        """Also does what qpkg then asks for."""
        said = self.qpkg("install", *arguments).stderr
        (entry,) = re.findall(r"add to `deps` in mix.exs: (.*)", said)
        project = self.folder / "mix.exs"
        write(project, re.sub(r"(defp deps do\s*\[)", rf"\1{entry},", project.read_text()))

    def evaluate(self, script, **options):
        """The last line that it prints, after Mix's own."""
        return self.mix("run", "-e", script, **options).stdout.splitlines()[-1]


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)
