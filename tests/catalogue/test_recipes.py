"""What holds for every recipe of the catalogue, without building one."""

import pytest

from tests.catalogue.catalogue import MINORS, ON_CPU, ON_CUDA, RECIPES, cells_of, folder_of

# modelopt cannot be imported with torch 2.16, which has no `torch.jit.script`.
LEFT_OUT = {"modelopt-kernels": {"2.16"}}


def test_the_other_tests_name_every_recipe():
    assert sorted({*ON_CPU, *ON_CUDA}) == list(RECIPES)


@pytest.mark.parametrize("name", RECIPES)
def test_it_names_one_release_and_holds_none_of_its_code(name):
    recipe = RECIPES[name]
    release = recipe["source"]["pypi"]
    assert recipe["name"] == name and release.endswith(f"=={recipe['version']}")
    if recipe["kind"] != "wheel":
        assert recipe["requires"]["library"] == release and release in recipe["test_requires"]
    suffixes = {path.suffix for path in folder_of(name).rglob("*") if path.is_file()}
    assert suffixes <= {".json", ".py", ".patch"}


@pytest.mark.parametrize("name", RECIPES)
def test_it_has_cells_for_the_newest_three_torches(name):
    cells = cells_of(name)
    backends = [one for one, names in (("cpu", ON_CPU), ("cuda13", ON_CUDA)) if name in names]
    for backend in backends:
        for minor in set(MINORS[-3:]) - LEFT_OUT.get(name, set()):
            wanted = {f"linux-x86_64-{tie}-{backend}" for tie in (f"torch{minor}-cp312", "stable")}
            assert wanted & set(cells), (minor, backend)
