"""A publisher who builds for cells, with toolchains that are kept in the CI cache."""

import json
import os
import re

from tests.support.files import site_of, write
from tests.support.paths import CACHE, PROJECT
from tests.support.publisher import Publisher

MATRIX = json.loads((PROJECT / "ci/cells/matrix.json").read_text())
OLD = "linux-x86_64-torch2.1-cp311-precxx11"
NEW = "linux-x86_64-torch2.16-cp311"

# What qpkg needs to set a cell up: programs, the cache, and the way to the package indexes.
CELL_VARIABLES = {
    "QPKG_CI_CACHE": CACHE,
    **{
        name: value
        for name, value in os.environ.items()
        if re.fullmatch(r"PATH|PYENV_ROOT|(PIP|UV|SSL|CONDA)_.*|.*_PROXY", name.upper())
    },
}


def lend_torch(user, version):
    """Gives a venv of another Python 3.11 the torch of a cell, once that has been built for."""
    user.make_venv(CACHE / "envs/torch2.1/bin/python")
    return user.borrow(site_of(CACHE / f"cells/torch{version}-cp311"))


class Maintainer(Publisher):
    def __init__(self, folder):
        super().__init__(folder)
        self.variables.update(CELL_VARIABLES)

    def write_recipe(self, kind, contents=None, folder="demo", **keys):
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
        # A cell's first build downloads gigabytes.
        process = self.start(
            *self.program, "build", *arguments, "--sign", self.key, "--json", **variables
        )
        output, errors = process.communicate(timeout=1800)
        assert process.returncode == 0, errors
        built = json.loads(output)
        return {**built, "path": self.folder / built["path"]}
