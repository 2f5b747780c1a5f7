"""The farm as a job array on a real Slurm."""

import tempfile
from pathlib import Path

import pytest

from tests.farm.cluster import Cluster
from tests.farm.farm_maintainer import builds_in, failing_while
from tests.support.registries import names_in

pytestmark = pytest.mark.slow

CELLS = ["linux-aarch64-cpu", "linux-x86_64-cpu", "windows-x86_64-cpu"]


@pytest.fixture
def cluster(maintainer):
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as folder:
        cluster = Cluster(Path(folder))
        maintainer.variables.update(cluster.variables)
        try:
            cluster.start()
            yield cluster
        finally:
            cluster.stop()


def test_a_failed_cell_blocks_no_other_and_is_alone_run_again(cluster, maintainer, new_user):
    fault = maintainer.folder / "fault"
    recipe = maintainer.put_recipe("demo", cells=CELLS, check=failing_while(fault))
    secrets = {"QPKG_KEY": maintainer.key.read_text(), "QPKG_KEY_PASSWORD": "open sesame"}
    first = maintainer.step("slurm", recipe, "--", "--time=5", code=1, **secrets)
    assert first.stdout.splitlines() == [
        "- demo-1.0-linux-aarch64-cpu: published",
        "- demo-1.0-linux-x86_64-cpu: NOT BUILT",
        "- demo-1.0-windows-x86_64-cpu: published",
    ]
    assert "the node is unwell" in first.stderr
    assert cluster.tasks() == ["COMPLETED", "COMPLETED", "FAILED"]
    new_user.trust(maintainer).qpkg("install", "demo", code=3)

    fault.unlink()
    second = maintainer.step("slurm", recipe, **secrets)
    assert second.stdout == "- demo-1.0-linux-x86_64-cpu: published\n"
    assert builds_in(maintainer.registry, "demo") == [f"1.0 {cell}" for cell in CELLS]
    new_user.qpkg("install", "demo")
    assert new_user.evaluate("import demo; print(demo.version)") == "1.0"

    assert maintainer.step("slurm", recipe, **secrets).stdout == ""
    assert cluster.tasks() == ["COMPLETED"] * 3 + ["FAILED"]
    kept = b"".join(path.read_bytes() for path in cluster.folder.glob("state/hash.*/*/environment"))
    assert b"QPKG_FARM_TASKS" in kept and b"QPKG_KEY" not in kept


def test_publishing_can_wait_for_whoever_has_the_key(cluster, maintainer):
    recipe = maintainer.put_recipe("demo")
    refusal = maintainer.step("slurm", recipe, "--", "--partition=none", code=2).stderr
    assert "Slurm did not take the job" in refusal
    command = maintainer.step("slurm", recipe).stderr.splitlines()[-1]
    assert names_in(maintainer.registry) == []
    maintainer.run("bash", "-c", command, QPKG_KEY=maintainer.key.read_text())
    assert names_in(maintainer.registry) == ["demo"]
