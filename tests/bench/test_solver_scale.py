"""What large graphs of dependencies and dense JSON cost, at one size and at ten times it."""

import json
import statistics

import pytest

from tests.support import dependency_graphs as graphs
from tests.support.files import write
from tests.support.paths import QPKG_PORTABLE
from tests.support.publisher import Publisher
from tests.support.timing import measure
from tests.support.users import User

pytestmark = pytest.mark.long

# Far above the goals, so that only a runaway meets them.
MEMORY_CAP, SECONDS_CAP = 1000 * 10**6, 60
MEGABYTES_GOAL = 100

TOO_MANY_PACKAGES = "limit of 1000 packages"
TOO_MANY_TRIALS = "limit is 300000 trials"


def report(title, user, *words, code):
    """Prints what the command costs with an empty cache and with a full one. Gives its result."""
    caps = {"memory_cap": MEMORY_CAP, "time_cap": SECONDS_CAP}
    runs = [measure(user, *user.program, *words, code=code, **caps) for _ in range(6)]
    seconds, sizes, results = zip(*runs)
    result, megabytes = results[-1], max(sizes)
    first, later = seconds[0] * 1000, statistics.median(seconds[1:]) * 1000
    print(f"\n{title:40} first {first:6.0f} ms, then {later:6.0f} ms, {megabytes:4.0f} MB", end="")
    return result, megabytes


def dry_run(folder, title, graph, *options, code):
    publisher = Publisher(folder / "publisher", program=QPKG_PORTABLE)
    graph.serve(publisher)
    user = User(folder / "user", QPKG_PORTABLE).make_venv().trust(publisher)
    words = ("install", "app", "--dry-run", "--json", *options)
    return report(title, user, *words, code=code)


def resolve(folder, title, graph, *options):
    """Gives the memory that it took."""
    result, megabytes = dry_run(folder, title, graph, *options, code=0)
    added = json.loads(result.stdout)["added"]
    assert {build["name"]: build["version"] for build in added} == graph.answer
    return megabytes


def refusal(folder, title, graph):
    return dry_run(folder, title, graph, code=3)[0].stderr


SHAPES = [
    (graphs.chain, 500),
    (graphs.late_dead_end, 309),
    (graphs.lockstep, 309),
    (graphs.distant_conflicts, 309),
    (graphs.too_few_modules, 309),
    (graphs.late_prerelease, 309),
]


@pytest.mark.parametrize(("shape", "size"), SHAPES)
def test_a_graph_resolves(tmp_path, shape, size):
    assert resolve(tmp_path, f"{shape.__name__} of {size}", shape(size)) < MEGABYTES_GOAL


def test_a_chain_with_a_backend(tmp_path):
    graph = graphs.chain(500)
    assert resolve(tmp_path, "chain of 500, for the CPU", graph, "--backend=cpu") < MEGABYTES_GOAL


def test_a_graph_with_no_solution_is_explained(tmp_path):
    said = refusal(tmp_path, "no_way_out of 309", graphs.no_way_out(309))
    assert "`app` cannot be installed" in said


@pytest.mark.parametrize(("shape", "size"), SHAPES)
def test_ten_times_the_packages_are_refused(tmp_path, shape, size):
    said = refusal(tmp_path, f"{shape.__name__} of {size * 10}", shape(size * 10))
    assert TOO_MANY_PACKAGES in said


def test_ten_times_the_versions_resolve(tmp_path):
    graph = graphs.late_dead_end(309, versions=50)
    resolve(tmp_path, "late_dead_end of 309, 50 versions", graph)


def test_ten_times_the_rivals_are_refused(tmp_path):
    graph = graphs.too_few_modules(309, rivals=90)
    said = refusal(tmp_path, "too_few_modules of 309, 90 rivals", graph)
    assert TOO_MANY_TRIALS in said


@pytest.mark.parametrize("size", [8 * 10**6, 64 * 2**20 - 1, 80 * 10**6])
def test_json_zeros_are_refused(tmp_path, size):
    """The second is the largest index that qpkg reads at all."""
    user = User(tmp_path, QPKG_PORTABLE)
    path = write(tmp_path / "zeros.json", "[" + "0," * (size // 2 - 1) + "0]")
    words = ("why", "zeros", "--index", path, "--prefix", "none")
    result, megabytes = report(f"{size / 1e6:.0f} MB of zeros", user, *words, code=1)
    path.unlink()
    assert (
        "larger than the limit" if size > 64 * 2**20 else "the limit is 100000"
    ) in result.stderr
    assert megabytes < MEGABYTES_GOAL
