"""Many packages to pick, and JSON with many values. tests/bench has what they cost."""

import json

import pytest

from tests.support import dependency_graphs as graphs
from tests.support.files import write

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "shape", [graphs.late_dead_end, graphs.distant_conflicts, graphs.late_prerelease]
)
def test_a_conflict_deep_in_a_graph_is_resolved(new_user, publisher, shape):
    graph = shape(100)
    graph.serve(publisher)
    added = new_user.trust(publisher).json("install", "app", "--dry-run")["added"]
    assert {build["name"]: build["version"] for build in added} == graph.answer


def test_too_many_trials_are_refused(new_user, publisher):
    graphs.too_few_modules(15, rivals=14).serve(publisher)
    assert "limit is 300000 trials" in new_user.trust(publisher).refused(3, "install", "app")


def test_each_locked_dependency_that_no_longer_fits_is_picked_again(new_user, publisher):
    graph = graphs.Graph()
    graph.add("app", 1, {"p0": ""})
    for name, after in graphs.links(20):
        graph.add(name, 1, after and {after: ""})
        graph.add(name, 2, after and {after: ""}, requires={"glibc": "2.30"})
    graph.serve(publisher)
    new_user.trust(publisher)
    for glibc, version in [("2.30", "2"), ("2.17", "1")]:
        profile = {"format": 1, "os": "linux", "arch": "x86_64", "glibc": glibc}
        host = write(new_user.folder / "cluster.json", json.dumps(profile))
        new_user.qpkg("lock", "app", "--host", host)
        (locked,) = json.loads((new_user.folder / "qpkg.lock").read_text())["profiles"]
        assert [build["version"] for build in locked["builds"]] == ["1", *[version] * 20]


def test_json_of_too_many_values_is_refused(new_user):
    path = write(new_user.folder / "zeros.json", "[" + "0," * 4_000_000 + "0]")
    for words in (("why", "zeros", "--index"), ("sync", "--lock")):
        assert "4000002 values; the limit is 100000" in new_user.refused(1, *words, path)


def test_an_index_of_many_short_values_is_read(new_user):
    """Lists of GPUs are the densest JSON that qpkg writes."""
    cuda = {"toolkit": "12.4", "sm": [str(sm) for sm in range(50, 100)], "optional": True}
    builds = [{"version": str(n), "build": "a", "requires": {"cuda": cuda}} for n in range(2500)]
    index = json.dumps({"format": 1, "name": "dense", "builds": builds}, separators=(",", ":"))
    path = write(new_user.folder / "dense.json", index)
    assert new_user.json("why", "dense", "--index", path)["chosen"]["version"] == "2499"
