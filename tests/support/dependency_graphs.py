"""Registries of many packages that are hard to resolve. Each starts at the package `app`."""

import hashlib
import json

from tuf.api.metadata import TargetFile

from tests.support.files import write
from tests.support.forged_registry import ForgedRegistry


class Graph:
    """`answer` has the version that each package must get, or is None if there is no solution."""

    def __init__(self):
        self.builds = {}
        self.answer = {}

    def add(self, name, version, depends=None, module=None, taken=False, **terms):
        digest = hashlib.sha256(f"{name} {version} {terms}".encode()).hexdigest()
        seal = {"size": 1, "digest": digest, "chunk_size": 1, "chunks": [digest]}
        provides = {"modules": [module or name]}
        entry = {"version": str(version), "build": "any", "provides": provides, **seal, **terms}
        self.builds.setdefault(name, []).append({**entry, "depends": depends or {}})
        if taken:
            self.answer[name] = str(version)

    def serve(self, publisher):
        """Lists the builds in the publisher's registry. A dry run needs no archives."""
        publisher.release("unused")
        forged = ForgedRegistry(publisher)
        for name, builds in self.builds.items():
            data = json.dumps({"format": 1, "name": name, "builds": builds}).encode()
            target = TargetFile.from_data(f"packages/{name}.json", data, ["sha256"])
            write(forged.registry / "targets" / target.get_prefixed_paths()[0], data)
            forged.targets.signed.targets[target.path] = target
        forged.commit()


def links(count):
    """Each name of a chain with the next, which is None at its end."""
    names = [f"p{number}" for number in range(count)]
    return list(zip(names, [*names[1:], None]))


def chain(size):
    graph = Graph()
    graph.add("app", 1, {"p0": ""}, taken=True)
    for name, after in links(size):
        graph.add(name, 1, after and {after: ""}, taken=True)
    return graph


def late_dead_end(size, versions=5):
    """The end of a chain needs the `base` that only the oldest `app` allows."""
    graph = Graph()
    for version in range(1, versions + 1):
        graph.add("app", version, {"base": f"=={version}", "p0": ""}, taken=version == 1)
        graph.add("base", version, taken=version == 1)
        for name, after in links(size - 2):
            depends = {after: ""} if after else {"base": "==1"}
            graph.add(name, version, depends, taken=version == versions)
    return graph


def no_way_out(size, versions=5):
    """The same, with no such `app`."""
    graph = late_dead_end(size, versions)
    del graph.builds["app"][0]
    graph.answer = None
    return graph


def lockstep(size, versions=30):
    """Each version pins the same one of the next package, and the last has only the oldest."""
    graph = Graph()
    for version in range(1, versions + 1):
        graph.add("app", version, {"p0": f"=={version}"}, taken=version == 1)
        for name, after in links(size - 1):
            if after or version == 1:
                graph.add(name, version, after and {after: f"=={version}"}, taken=version == 1)
    return graph


def depend_on_all(graph, names):
    """Through packages between, where they are too many for one build's list."""
    parts = [names[start : start + 900] for start in range(0, len(names), 900)]
    if len(parts) > 1:
        names = [f"part{number}" for number in range(len(parts))]
        for name, part in zip(names, parts):
            graph.add(name, 1, dict.fromkeys(part, ""), taken=True)
    graph.add("app", 1, dict.fromkeys(names, ""), taken=True)


def distant_conflicts(size, versions=4):
    """Each of the last third of many dependencies needs the oldest of one in the middle third."""
    graph = Graph()
    names = [name for name, _ in links(size - 1)]
    third = len(names) // 3
    for place, name in enumerate(names):
        is_held_back = third <= place < 2 * third
        depends = {names[place - third]: "==1"} if 2 * third <= place < 3 * third else None
        for version in range(1, versions + 1):
            graph.add(name, version, depends, taken=version == (1 if is_held_back else versions))
    depend_on_all(graph, names)
    return graph


def too_few_modules(size, rivals=9):
    """The last few dependencies share one module too few, until the first of them gives way."""
    graph = Graph()
    names = [name for name, _ in links(size - 1)]
    for name in names[:-rivals]:
        graph.add(name, 1)
        graph.add(name, 2, taken=True)
    graph.add(names[-rivals], 0, taken=True)
    for place, name in enumerate(names[-rivals:]):
        for version in range(1, rivals):
            graph.add(name, version, module=f"m{version}", taken=version == rivals - place)
    depend_on_all(graph, names)
    return graph


def late_prerelease(size, versions=5):
    """Only the oldest version at the end of a chain names the pre-release that `app` needs."""
    graph = Graph()
    graph.add("app", 1, {"base": ">1", "p0": ""}, taken=True)
    graph.add("base", 1)
    graph.add("base", "2rc1", taken=True)
    for name, after in links(size - 2):
        for version in range(1, versions + 1):
            depends = {after: ""} if after else {"base": ">=2rc1" if version == 1 else ""}
            graph.add(name, version, depends, taken=version == (versions if after else 1))
    return graph
