"""The catalogue's CUDA builds, for one GPU, on a machine that has none."""

import subprocess

import pytest

from tests.catalogue.catalogue import (
    ON_CUDA,
    RECIPES,
    Researcher,
    as_builder,
    folder_of,
    linux_cell,
    torch_of,
    write_narrow_matrix,
)
from tests.support.archives import manifest_of
from tests.support.paths import PROJECT, QPKG_RELEASE
from tests.support.publisher import Publisher

pytestmark = pytest.mark.long


def cuda_modules(name):
    """Those that a build for sm_90 has."""
    if RECIPES[name]["kind"] == "wheel":
        return [name.replace("-", "_")]
    return [
        extension["module"]
        for extension in RECIPES[name]["extensions"]
        if any(source.endswith(".cu") for source in extension["sources"])
        and "9.0" in extension.get("gpus", ["9.0"])
    ]


def build(maintainer, name, cell):
    matrix = write_narrow_matrix(maintainer.folder / "matrix.json")
    options = ("--cell", cell, "--matrix", matrix, "--sign", maintainer.key)
    built = maintainer.json("build", folder_of(name), *options, **as_builder(maintainer))
    return maintainer.folder / built["path"]


@pytest.mark.parametrize("name", ON_CUDA)
def test_it_is_built_audited_imported_and_packed_for_a_gpu(name, tmp_path):
    maintainer = Publisher(tmp_path / "maintainer", program=QPKG_RELEASE)
    cell = linux_cell(name, "cuda13")
    archive = build(maintainer, name, cell)
    assert manifest_of(archive)["requires"]["cuda"]["sm"] == ["90"]

    user = Researcher(tmp_path / "user", torch=torch_of(cell)).get_libraries(name)
    hopper = ("--set", "gpus=9.0", "--set", "cuda_driver=13.2")
    user.qpkg("install", archive, "--signer", maintainer.public_key, *hopper)
    assert cuda_modules(name)
    for module in cuda_modules(name):
        user.evaluate(f"import {module}")

    pack = [PROJECT / "tests/gpu/pack-catalogue", QPKG_RELEASE, tmp_path / "kit.tar.gz", "3.11"]
    subprocess.run([*pack, archive.parent, folder_of(name)], check=True)
