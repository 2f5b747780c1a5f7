"""The project's own workflow, which builds and publishes the catalogue."""

import json

import yaml

from tests.support.files import write
from tests.support.paths import PROJECT

WORKFLOWS = PROJECT / ".github/workflows"


def jobs_of(name):
    return yaml.safe_load((WORKFLOWS / name).read_text())["jobs"]


def test_it_calls_the_farm_that_users_get():
    assert jobs_of("catalogue.yml")["farm"]["uses"] == "./.github/workflows/qpkg-farm.yml"
    theirs = PROJECT / "ci/farm/workflows/qpkg-farm.yml"
    assert (WORKFLOWS / "qpkg-farm.yml").read_text() == theirs.read_text()


def test_its_runs_plan_every_cell_of_the_catalogue_within_githubs_limit(maintainer):
    output = maintainer.folder / "output"

    def run(step, **variables):
        write(output, "")
        script = f'cd "$0" && {step["run"]}'
        done = maintainer.run(
            "bash", "-ec", script, PROJECT, GITHUB_OUTPUT=output, code=None, **variables
        )
        return done, output.read_text()

    _, listed = run(jobs_of("catalogue.yml")["list"]["steps"][-1])
    first, *recipes, last = listed.splitlines()
    assert (first, last) == ("recipes<<END", "END")
    carried = [each["name"] for each in maintainer.json("search") if each["registry"] is None]
    assert carried and sorted(recipes) == sorted(f"recipes/{name}/recipe.json" for name in carried)

    cells = maintainer.json("matrix", *(PROJECT / recipe for recipe in recipes))
    every = {f"{cell['name']}-{cell['version']}-{cell['build']}" for cell in cells}
    done, planned = run(jobs_of("qpkg-farm.yml")["plan"]["steps"][-1], RECIPES="\n".join(recipes))
    plan = json.loads(planned.removeprefix("cells="))
    assert f"Cells missing: {len(every)}\n" in done.stderr
    assert len(plan) == min(len(every), 256) and {job["id"] for job in plan} <= every
    assert (done.returncode != 0) == ("run the farm again" in done.stderr) == (len(every) > 256)
    assert {job["os"] for job in plan} <= {"linux", "windows"}
