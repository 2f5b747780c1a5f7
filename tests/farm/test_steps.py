"""The steps that both engines run."""

import json

import pytest

from tests.support.files import write
from tests.support.publisher import Publisher
from tests.support.registries import names_in

pytestmark = pytest.mark.slow


def build_all(maintainer, *names):
    for name in names:
        maintainer.put_recipe(name)
    plan = write(maintainer.folder / "plan", maintainer.step("plan", "9", "recipes/*").stdout)
    for cell in json.loads(plan.read_text()):
        maintainer.step("build", cell["recipe"], cell["cell"], f"cells/{cell['id']}")


def test_an_archive_that_is_refused_holds_no_other_back(maintainer):
    key, _ = maintainer.keygen("farm")
    change = ("--key", maintainer.key, "--builder", "farm.pub=lab*")
    maintainer.qpkg("repo", "rotate", maintainer.registry, *change)
    build_all(maintainer, "foreign", "labconv")
    keys = {"QPKG_KEY": maintainer.key.read_text(), "QPKG_BUILDER_KEY": key.read_text()}
    result = maintainer.step("publish", "plan", "cells", code=1, **keys)
    assert result.stdout == "- foreign-1.0-any: REFUSED\n- labconv-1.0-any: published\n"
    assert "but not `foreign`" in result.stderr
    assert names_in(maintainer.registry) == ["labconv"]


def test_another_registry_at_the_destination_is_not_signed(maintainer, tmp_path):
    other = Publisher(tmp_path / "other")
    build_all(maintainer, "demo")
    settings = {"QPKG_KEY": other.key.read_text(), "QPKG_FARM_DESTINATION": other.registry}
    said = maintainer.step("publish", "plan", "cells", code=4, **settings).stderr
    assert "does not have the fingerprint" in said and names_in(other.registry) == []


def test_a_plan_says_what_it_left_out_and_paths_stay_text(maintainer):
    odd = maintainer.put_recipe("a").parent.rename(maintainer.folder / "-$(touch oops) [1]")
    maintainer.put_recipe("b")
    result = maintainer.step("plan", "1", f"{odd.name}\nrecipes/*\n\nnowhere/*", code=1)
    assert "run the farm again" in result.stderr and "no recipe at nowhere/*" in result.stderr
    (cell,) = json.loads(result.stdout)
    mine = write(maintainer.folder / "out.part/notes", "mine")
    maintainer.step("build", cell["recipe"], cell["cell"], "out")
    assert mine.exists() and len(list(maintainer.folder.glob("out*"))) == 2
    assert (maintainer.folder / "out/a-1.0-any.qpkg").exists()
    assert not (maintainer.folder / "oops").exists()


def test_a_branch_takes_only_the_registry_and_keeps_its_other_files(maintainer):
    maintainer.variables["QPKG_FARM_DESTINATION"] = "git:gh-pages"
    assert "ci/farm/deploy FOLDER" in maintainer.step("restore", "copy", code=2).stderr
    maintainer.git("config", "core.autocrlf", "true")
    for place in ("root.key", "metadata/root.key"):
        write(maintainer.registry / place, maintainer.root_key.read_text())
    maintainer.step("deploy", maintainer.registry)
    maintainer.git("clone", "--branch=gh-pages", maintainer.origin, "site")
    write(maintainer.folder / "site/CNAME", "kernels.example.org\n")
    for command in (("add", "."), ("commit", "--message", "Name the site"), ("push",)):
        maintainer.git("-C", "site", *command)

    maintainer.step("restore", "copy")
    maintainer.qpkg("publish", "copy", maintainer.build("demo"), "--key", maintainer.key)
    maintainer.step("deploy", "copy")
    listed = maintainer.git("-C", maintainer.origin, "ls-tree", "--name-only", "gh-pages")
    assert listed == ".nojekyll\n404.html\nCNAME\narchives\nindex.html\nmetadata\ntargets\n"
    every = maintainer.git("-C", maintainer.origin, "ls-tree", "-r", "--name-only", "gh-pages")
    assert "root.key" not in every and "metadata/1.targets.json" in every
    assert maintainer.git("ls-files") == ""


def test_a_branch_loses_the_archives_that_were_retired(maintainer):
    maintainer.variables["QPKG_FARM_DESTINATION"] = "git:gh-pages"
    _, current = (maintainer.release("demo", version).name for version in "12")
    maintainer.step("deploy", maintainer.registry)
    maintainer.step("restore", "copy")
    maintainer.qpkg("repo", "retire", "copy", "demo<2", "--key", maintainer.key)
    maintainer.step("deploy", "copy")
    listed = maintainer.git("-C", maintainer.origin, "ls-tree", "--name-only", "gh-pages:archives")
    assert listed.split() == [current, f"{current}.minisig"]


def test_a_branch_with_something_else_and_another_registry_are_refused(maintainer, tmp_path):
    maintainer.put_recipe("demo")
    maintainer.push()
    maintainer.variables["QPKG_FARM_DESTINATION"] = "git:main"
    for step in (("deploy", maintainer.registry), ("restore", "copy")):
        assert "another git:BRANCH" in maintainer.step(*step, code=2).stderr
    assert not (maintainer.folder / "copy").exists()
    maintainer.variables["QPKG_FARM_DESTINATION"] = "git:gh-pages"
    other = Publisher(tmp_path / "other")
    assert "fingerprint" in maintainer.step("deploy", other.registry, code=4).stderr
    assert "gh-pages" not in maintainer.git("ls-remote", "origin")


def test_two_recipes_of_one_version_are_both_published_and_then_need_a_new_one(maintainer):
    for torch in ("2.1", "2.5"):
        path = maintainer.put_recipe("demo")
        write(path, json.dumps({**json.loads(path.read_text()), "requires": {"torch": torch}}))
        path.parent.rename(path.parent.with_name(torch))
    build_all(maintainer)
    said = maintainer.step("publish", "plan", "cells", QPKG_KEY=maintainer.key.read_text()).stdout
    assert said == "- demo-1.0-torch2.1: published\n- demo-1.0-torch2.5: published\n"
    result = maintainer.step("plan", "9", "recipes/*")
    assert result.stdout == "[]\n" and "raise `version` or `revision`" in result.stderr
