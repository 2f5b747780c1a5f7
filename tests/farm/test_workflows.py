"""The workflows that `qpkg new --github` writes."""

import shutil
from pathlib import Path

import pytest
from qpkg_dist.tree import read_file
from qpkg_dist.wheel import write_wheel

from tests.farm.farm_maintainer import builds_in, failing_while
from tests.farm.github import Run
from tests.support.files import write
from tests.support.forged_registry import ForgedRegistry
from tests.support.paths import CACHE, PROJECT, QPKG_RELEASE
from tests.support.registries import names_in, repo

ACTIONLINT = CACHE / "farm/actionlint/bin/actionlint"


class Repository:
    """A maintainer's repository on GitHub, set up as docs/farm.md says."""

    def __init__(self, maintainer, destination, **variables):
        self.maintainer = maintainer
        self.secrets = {"QPKG_KEY": maintainer.key.read_text().strip().replace("\n", "\r\n")}
        maintainer.variables.update(variables)
        self.secrets.update({key: variables.pop(key) for key in list(variables) if "_KEY" in key})
        self.variables = {"QPKG_FARM_FINGERPRINT": maintainer.fingerprint, **variables}
        if destination != "git:gh-pages":
            self.variables["QPKG_FARM_DESTINATION"] = destination
        maintainer.variables["QPKG_FARM_DESTINATION"] = destination
        wheels = maintainer.folder / "ci/farm/wheels"
        wheels.mkdir()
        write_wheel({"bin/qpkg": read_file(Path(QPKG_RELEASE))}, ["linux_x86_64"], wheels)
        maintainer.step("deploy", maintainer.registry)

    def run(self, workflow="qpkg-publish.yml"):
        return Run(self.maintainer, workflow, self.variables, self.secrets)

    def push(self):
        self.maintainer.push()
        return self.run()

    def restore(self):
        shutil.rmtree(self.maintainer.registry)
        self.maintainer.step("restore", self.maintainer.registry)
        return self.maintainer.registry


@pytest.fixture
def pages(maintainer):
    return Repository(maintainer, "git:gh-pages")


@pytest.fixture
def bucket(maintainer, seaweed):
    return Repository(maintainer, f"s3://kernels/site/{maintainer.fingerprint}", **seaweed.writer)


def test_the_workflows_pass_actionlint(maintainer):
    written = sorted(maintainer.folder.glob(".github/workflows/*"))
    assert [path.stem for path in written] == ["qpkg-farm", "qpkg-publish", "qpkg-renew"]
    ours = PROJECT.glob(".github/workflows/*.yml")
    assert maintainer.run(ACTIONLINT, *written, *ours, code=None).stdout == ""
    written[1].write_text(written[1].read_text().replace("recipes:", "recipe:"))
    assert '"recipe" is not defined' in maintainer.run(ACTIONLINT, code=1).stdout


def test_a_maintainers_own_files_are_kept(maintainer):
    changed = write(maintainer.folder / ".github/workflows/qpkg-renew.yml", "# mine\n")
    (maintainer.folder / "ci/farm/plan").unlink()
    said = maintainer.qpkg("new", "second", "--github").stderr
    assert changed.read_text() == "# mine\n" and said.count("kept your") == 1
    assert (maintainer.folder / "ci/farm/plan").read_text() == (
        PROJECT / "ci/farm/plan"
    ).read_text()


@pytest.mark.slow
@pytest.mark.parametrize("destination", ["pages", "bucket"])
def test_two_runs_from_empty_folders_keep_both_versions(request, destination, maintainer, new_user):
    repository = request.getfixturevalue(destination)
    for version in ("1.0", "2.0"):
        maintainer.put_recipe("demo", version)
        run = repository.push()
        assert run.results == dict.fromkeys(["plan", f"demo-{version}-any", "publish"], "success")
        assert ("gh api --method POST" in run.log) == (destination == "pages")
    assert [job.name for job in run.jobs if "QPKG_KEY" in job.given] == ["publish"]
    assert not set(run.jobs[1].given.values()) & set(repository.secrets.values())

    assert builds_in(repository.restore(), "demo") == ["1.0 any", "2.0 any"]
    assert "qpkg install demo==1.0" in (maintainer.registry / "index.html").read_text()
    new_user.trust(maintainer)
    for version in ("1.0", "2.0"):
        new_user.qpkg("install", f"demo=={version}")
        assert new_user.evaluate("import demo; print(demo.version)") == version


@pytest.mark.slow
def test_a_failed_cell_or_a_wrong_recipe_hides_no_other(pages, maintainer):
    fault = maintainer.folder / "fault"
    maintainer.put_recipe("ailing", check=failing_while(fault))
    maintainer.put_recipe("fine")
    wrong = write(maintainer.folder / "recipes/wrong/recipe.json", "{")
    run = pages.push()
    assert run.summary == ["- ailing-1.0-any: NOT BUILT", "- fine-1.0-any: published"]
    assert (run.results["plan"], run.results["publish"]) == ("failure", "failure")
    assert "recipes/wrong/recipe.json" in run.jobs[0].log and "gh api" in run.log
    assert names_in(pages.restore()) == ["fine"]

    fault.unlink()
    wrong.unlink()
    assert pages.push().results == dict.fromkeys(["plan", "ailing-1.0-any", "publish"], "success")
    assert pages.run().results == {"plan": "success", "publish": "success"}
    assert names_in(pages.restore()) == ["ailing", "fine"]


@pytest.mark.slow
@pytest.mark.parametrize("destination", ["pages", "bucket"])
def test_the_schedule_renews_a_registry_whose_keys_were_rotated(request, destination, maintainer):
    repository = request.getfixturevalue(destination)
    maintainer.put_recipe("demo")
    maintainer.push()
    key, _ = maintainer.keygen("next")
    repository.restore()
    repo(maintainer, "rotate", "--root-key", maintainer.root_key, "--new-key", key)
    maintainer.step("deploy", maintainer.registry)
    before = ForgedRegistry(maintainer).timestamp.signed

    run = repository.run("qpkg-renew.yml")
    assert run.results == {"publish": "failure"} and "was given 0" in run.log
    repository.secrets["QPKG_KEY"] = key.read_text()
    assert repository.run("qpkg-renew.yml").results == {"publish": "success"}
    repository.restore()
    after = ForgedRegistry(maintainer).timestamp.signed
    assert after.version == before.version + 1 and after.expires >= before.expires


@pytest.mark.slow
@pytest.mark.parametrize("destination", ["pages", "bucket"])
def test_a_deployment_never_writes_over_a_newer_one(request, destination, maintainer):
    repository = request.getfixturevalue(destination)
    maintainer.step("restore", "slow")
    for name in ("a", "b"):
        maintainer.qpkg("publish", "slow", maintainer.build(name), "--key", maintainer.key)
    repository.restore()
    maintainer.release("quick")
    maintainer.step("deploy", maintainer.registry)
    assert "another publisher came first" in maintainer.step("deploy", "slow", code=2).stderr
    assert names_in(repository.restore()) == ["quick"]


@pytest.mark.slow
def test_a_run_that_lacks_a_setting_names_it(pages, maintainer):
    maintainer.put_recipe("demo")
    maintainer.push()
    for settings, name in [(pages.secrets, "QPKG_KEY"), (pages.variables, "QPKG_FARM_FINGERPRINT")]:
        value = settings.pop(name)
        assert f"hint: set {name} " in pages.run("qpkg-renew.yml").log
        settings[name] = value
    pages.variables["QPKG_FARM_WHEELS"] = "recipes"
    assert "no wheel of qpkg" in pages.run("qpkg-renew.yml").log
