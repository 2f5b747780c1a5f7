"""The catalogue's recipes, and users who have their libraries from PyPI."""

import json
import os
import shutil
import time

from tests.support.commands import output_of
from tests.support.files import site_of, write
from tests.support.paths import CACHE, PROJECT, QPKG_RELEASE
from tests.support.users import User

MATRIX = json.loads((PROJECT / "ci/cells/matrix.json").read_text())
MINORS = [row["torch"].rpartition(".")[0] for row in MATRIX["torch"] if "linux" in row["platform"]]
RECIPES = {
    path.parent.name: recipe
    for path in sorted(PROJECT.glob("recipes/*/recipe.json"))
    if "pypi" in (recipe := json.loads(path.read_text())).get("source", {})
}
ON_CPU = [
    "brevitas-kernels",
    "deepspeed-kernels",
    "gptqmodel-kernels",
    "nncf-kernels",
    "quanto-kernels",
    "quark-kernels",
    "torch-scatter",
]
ON_CUDA = [
    "causal-conv1d",
    "deepspeed-kernels",
    "gptqmodel-kernels",
    "modelopt-kernels",
    "nncf-kernels",
    "quanto-kernels",
    "quark-kernels",
]
# What reaching PyPI takes here.
NETWORK = {
    name: value
    for name, value in os.environ.items()
    if name.startswith(("PIP_", "UV_", "SSL_")) or name.lower().endswith(("_proxy", "_ca_bundle"))
}
SAVE_RESULTS = """
import runpy, sys
results = runpy.run_path(sys.argv[1])["results"]("cpu")
import torch
torch.save(results, sys.argv[2])
"""
COMPILING_SECONDS = 3600


def folder_of(name):
    return PROJECT / "recipes" / name


def cells_of(name):
    listed = output_of(QPKG_RELEASE, "matrix", folder_of(name))
    return [task["cell"] for task in json.loads(listed)]


def linux_cell(name, backend, minors=MINORS):
    """That of the newest torch among these, for the tests' Python."""
    wanted = [f"linux-x86_64-torch{minor}-cp311-{backend}" for minor in reversed(minors)]
    cells = cells_of(name)
    return next(cell for cell in (*wanted, f"linux-x86_64-stable-{backend}") if cell in cells)


def torch_of(cell):
    """The site-packages of a cell that has been built."""
    minor = cell.split("-")[2].removeprefix("torch").replace("stable", MINORS[-1])
    return site_of(CACHE / f"cells/torch{minor}.0-cp311")


def write_narrow_matrix(path):
    """The built-in matrix, with no cell for MSVC, and with Python 3.11 and sm_90 alone."""
    rows = [row for row in MATRIX["torch"] if "linux" in row["platform"]]
    rows = [{**row, "python": ["3.11"]} for row in rows]
    toolchains = {
        name: {**toolchain, "sm": ["90"], "ptx": []} if "sm" in toolchain else toolchain
        for name, toolchain in MATRIX["toolchains"].items()
    }
    return write(path, json.dumps({**MATRIX, "torch": rows, "toolchains": toolchains}))


def as_builder(user):
    """The variables with which that user can fetch and compile."""
    user.patience = COMPILING_SECONDS
    return {**NETWORK, "PATH": os.environ["PATH"], "QPKG_CI_CACHE": CACHE}


class Researcher(User):
    """Has a torch, and an empty PATH."""

    def __init__(self, folder, program=QPKG_RELEASE, torch=None):
        super().__init__(folder, program)
        self.make_venv(CACHE / "envs/newest/bin/python")
        self.borrow(torch or site_of(CACHE / "envs/newest"))

    def get_libraries(self, *names, options=()):
        """What those recipes' tests call, from PyPI."""
        wanted = [one for name in names for one in RECIPES[name].get("test_requires", [])]
        excluded = ("--excludes", write(self.folder / "excluded.txt", "torch\n"))
        install = (CACHE / "tools/bin/uv", "pip", "install", "--python", self.python, *excluded)
        if wanted:
            output_of(*install, *options, *wanted)
        return self

    def results(self, name, **variables):
        """The file with what the recipe's test computed, and the seconds that it took."""
        saved = self.folder / f"{name}.pt"
        test = shutil.copy(folder_of(name) / "test.py", self.folder / "recipe_test.py")
        start = time.monotonic()
        self.run(self.python, "-c", SAVE_RESULTS, test, saved, **variables)
        return saved, time.monotonic() - start
