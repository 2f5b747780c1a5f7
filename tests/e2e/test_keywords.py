"""`search` and a failed `install` know modules and keywords."""

import pytest

from tests.support.registries import read_with_python_tuf


def found(user, *words):
    return [package["name"] for package in user.json("search", *words)]


@pytest.mark.parametrize(
    ("word", "package"),
    [
        *((word, "qtorch-kernels") for word in ("fp8", "posit", "QPyTorch")),
        *((word, "qkernels") for word in ("mxfp4", "NVFP4", "nf4", "int4")),
    ],
)
def test_the_built_in_kernels_are_found_by_what_people_call_them(new_user, word, package):
    assert package in found(new_user, word)
    assert "qroll" not in found(new_user, word)
    hint = new_user.refused(3, "install", word).splitlines()[-1]
    assert hint.startswith("hint: ") and package in hint


@pytest.mark.slow
def test_the_newest_version_gives_the_modules_and_keywords(user, publisher):
    def release(version, module, **keys):
        keys["provides"] = {"modules": [module]}
        publisher.release("demo", version, {f"{module}.py": ""}, **keys)

    release("2", "fast_conv", keywords=["Winograd", "depth wise"])
    release("1", "slow_conv", keywords=["naive"])
    assert found(user, "winograd", "depth wise", "fast-conv") == ["demo"]
    assert found(user, "naive") == found(user, "slow_conv") == []
    for _ in ("fetched", "cached"):
        assert user.json("info", "demo")["keywords"] == ["Winograd", "depth wise"]
    assert "`qpkg install demo`" in user.refused(3, "install", "winograd")
    assert "comes with `qpkg install demo`" in user.refused(3, "install", "fast_conv")
    release("3", "fast_conv")
    (listing,) = read_with_python_tuf(publisher.registry)["packages"]
    assert (listing["modules"], listing["keywords"]) == (["fast_conv"], [])


@pytest.mark.parametrize("keywords", ["fp8", [8], ["a\x1b[2J"], ["a"] * 1001], ids=range(4))
def test_keywords_are_a_short_list_of_texts(publisher, keywords):
    recipe = publisher.recipe("demo", keywords=keywords)
    assert "keywords" in publisher.qpkg("build", recipe, "--prefix", "none", code=1).stderr
