"""Runs docs/guide.md: its files, its commands, and what it says that they print."""

import re
import subprocess

import pytest

from tests.recipes.pages import console_blocks, follow
from tests.support.files import site_of, write
from tests.support.maintainer import CELL_VARIABLES, NEW, OLD
from tests.support.paths import CACHE, PROJECT
from tests.support.users import User

GUIDE = (PROJECT / "docs/guide.md").read_text()
FILES = dict(re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)^```", GUIDE, re.MULTILINE | re.DOTALL))
(ADDED_LINE,) = re.findall(r"^```json\n(.*?)^```", GUIDE, re.MULTILINE | re.DOTALL)
RECORDING, MAINTAINER, COLLEAGUE, REBUILDING = console_blocks(GUIDE)


def person_with(folder, torch, line_end="\n"):
    """A venv as `python -m venv` makes it, whose setuptools torch 2.1 needs."""
    person = User(folder)
    subprocess.run([CACHE / "envs/torch2.1/bin/python", "-m", "venv", person.venv], check=True)
    write(site_of(person.venv) / "borrowed.pth", f"{site_of(CACHE / torch)}\n")
    for name, text in FILES.items():
        write(folder / name, text.replace("\n", line_end))
    return person


@pytest.mark.torch
def test_the_guide(tmp_path):
    assert len(RECORDING + MAINTAINER) == 5
    assert set(FILES) == {"train.py", "conv_grad.cpp", "wanted.h"}
    maintainer = person_with(tmp_path / "maintainer", "envs/torch2.1")
    path = f"{maintainer.venv}/bin:{CELL_VARIABLES['PATH']}"
    maintainer.variables.update(CELL_VARIABLES, PATH=path, QPKG_KEY_PASSWORD="a phrase")
    follow(maintainer, RECORDING)
    recipe = maintainer.folder / "recipes/conv-grad/recipe.json"
    write(recipe, re.sub('"kind".*\n', lambda line: line[0] + ADDED_LINE, recipe.read_text()))
    printed = follow(maintainer, MAINTAINER)
    assert {name: (maintainer.folder / name).read_text() for name in FILES} == FILES

    for cell, torch, line_end in [
        (NEW, "cells/torch2.16.0-cp311", "\n"),
        (OLD, "envs/torch2.1", "\r\n"),
    ]:
        colleague = person_with(tmp_path / f"Zoë with {cell}", torch, line_end)
        assert colleague.variables["PATH"] == ""
        assert "Ninja is required" in colleague.run(colleague.python, "train.py", code=1).stderr
        follow(colleague, COLLEAGUE, printed)
        assert [build["build"] for build in colleague.json("list")] == [f"{cell}-cpu"]

    write(colleague.folder / "wanted.h", "#define ONLY_THE_WEIGHT {true, true, false}\n")
    assert "built from other sources" in colleague.run(colleague.python, "train.py", code=1).stderr

    colleague.variables.update(CELL_VARIABLES)
    follow(colleague, REBUILDING)
    (again,) = colleague.folder.glob("dist/*.qpkg")
    assert again.read_bytes() == (maintainer.folder / "dist" / again.name).read_bytes()
