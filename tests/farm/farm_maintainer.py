"""Someone with a git repository of recipes, the farm that `qpkg new --github` wrote, and keys."""

import json
import os
import shutil

from tests.support.files import write
from tests.support.paths import CACHE, QPKG
from tests.support.publisher import Publisher
from tests.support.registries import read_with_python_tuf

SOURCE = "int answer(void) { return 42; }\n"


class FarmMaintainer(Publisher):
    def __init__(self, folder):
        super().__init__(folder)
        self.origin = folder.parent / "origin.git"
        self.variables.update(
            PATH=f"{os.path.dirname(QPKG)}:{os.environ['PATH']}",
            TMPDIR=folder.parent,
            QPKG_CI_CACHE=CACHE,
            QPKG_FARM_DESTINATION=self.registry,
            QPKG_FARM_FINGERPRINT=self.fingerprint,
        )
        self.git("init", "--initial-branch=main")
        self.git("init", "--bare", "--initial-branch=main", self.origin)
        self.git("remote", "add", "origin", self.origin)
        self.qpkg("new", "first", "--github")
        (recipe,) = folder.glob("**/recipe.json")
        shutil.rmtree(recipe.parent)

    def git(self, *arguments):
        return self.run("git", "-c", "user.name=test", "-c", "user.email=", *arguments).stdout

    def push(self):
        self.git("add", ".github", "ci", "recipes")
        self.git("commit", "--message", "Change the recipes")
        self.git("push", "origin", "main")

    def step(self, name, *arguments, **options):
        return self.run("bash", f"ci/farm/{name}", *arguments, **options)

    def put_recipe(self, name, version="1.0", cells=(), check="pass"):
        """A Python module, with a C library if it has cells."""
        folder = self.folder / "recipes" / name
        recipe = {
            "format": 1,
            "name": name,
            "version": version,
            "summary": f"The {name} package",
            "kind": "python",
            "files": {"python": [f"{name}.py"]},
            "provides": {"modules": [name]},
            "test": "check.py",
        }
        if cells:
            library = {"name": "answer", "into": "python", "sources": ["answer.c"]}
            recipe.update(kind="c", cells=cells, libraries=[library])
            write(folder / "answer.c", SOURCE)
        write(folder / f"{name}.py", f"version = {version!r}\n")
        write(folder / "check.py", f"import os, {name}\n{check}\n")
        return write(folder / "recipe.json", json.dumps(recipe))


def builds_in(registry, name):
    index = read_with_python_tuf(registry, f"packages/{name}.json")
    return sorted(f"{build['version']} {build['build']}" for build in index["builds"])


def failing_while(path):
    """A recipe's test that fails for a cause outside of the recipe."""
    path.touch()
    return f"assert not os.path.exists({str(path)!r}), 'the node is unwell'"
