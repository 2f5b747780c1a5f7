"""A publisher who builds for cells, with the toolchains that ci/setup-recipes has set up."""

import json

from world import CACHE, PROJECT, Publisher, write

MATRIX = json.loads((PROJECT / "ci/matrix.json").read_text())
OLD = "linux-x86_64-torch2.1-cp311-precxx11"
NEW = "linux-x86_64-torch2.16-cp311"


class Maintainer(Publisher):
    def __init__(self, folder):
        super().__init__(folder)
        self.variables["QPKG_CI_CACHE"] = CACHE

    def lay_out(self, kind, contents=None, folder="demo", **keys):
        """Writes a recipe of just these keys, and files beside it. Gives its folder."""
        folder = self.folder / folder
        for path, text in (contents or {}).items():
            write(folder / path, text)
        recipe = {"format": 1, "name": "demo", "version": "1.0", "summary": "A demo", "kind": kind}
        write(folder / "recipe.json", json.dumps({**recipe, **keys}, indent=2))
        return folder

    def cells(self, *arguments):
        return [task["cell"] for task in json.loads(self.qpkg("matrix", *arguments).stdout)]

    def make(self, *arguments, **variables):
        """Builds and signs. The answer's `path` is whole."""
        built = self.json("build", *arguments, "--sign", self.key, **variables)
        return {**built, "path": self.folder / built["path"]}
