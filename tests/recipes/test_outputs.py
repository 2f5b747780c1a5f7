"""What a build's code is given, and what the build leaves in `dist`."""

import pytest

from tests.support.archives import files_in
from tests.support.files import contents_of, write

MODULE = {"files": {"python": ["m.py"]}, "provides": {"modules": ["m"]}}
PUBLIC = {"source": {"private": False}}


def test_a_recipes_code_gets_no_key_and_no_password(maintainer):
    check = """import os
assert os.environ["PLAIN"] == "kept"
assert not [name for name, value in os.environ.items() if "secret" in value and "KEY" in name]
"""
    recipe = maintainer.write_recipe("python", {"m.py": "", "t.py": check}, test="t.py", **MODULE)
    names = ("QPKG_KEY", "QPKG_BUILDER_KEY", "LAB_KEY")
    secrets = {
        **dict.fromkeys(names, maintainer.key.read_text()),
        **{f"{name}_PASSWORD": "secret" for name in names},
    }
    assert "secret" in secrets["LAB_KEY"]
    maintainer.qpkg("build", recipe, "--sign", "env:LAB_KEY", PLAIN="kept", **secrets)
    assert "test:passed" in (maintainer.folder / "dist/demo-1.0-any.qpkg.minisig").read_text()


def test_files_keep_their_path_below_two_stars(maintainer):
    contents = dict.fromkeys(["src/__init__.py", "src/inner/m.py", "data/deep/a.txt"], "")
    files = {"python/pp": ["./src/**/*.py", "data/*/*.txt"], "share": ["**/m.py"]}
    recipe = maintainer.write_recipe("python", contents, files=files, provides={"modules": ["pp"]})
    assert set(files_in(maintainer.make(recipe)["path"])) == {
        "manifest.json",
        "python/pp/__init__.py",
        "python/pp/inner/m.py",
        "python/pp/a.txt",
        "share/src/inner/m.py",
    }


def test_a_signature_stays_only_while_its_archive_is_the_same(maintainer):
    recipe = maintainer.write_recipe("python", {"m.py": ""}, **MODULE)
    signature = maintainer.make(recipe)["path"].with_suffix(".qpkg.minisig")
    maintainer.qpkg("build", recipe)
    assert signature.exists()
    write(recipe / "m.py", "changed = True")
    maintainer.qpkg("build", recipe)
    assert not signature.exists()


def test_a_build_that_differs_leaves_the_published_archive_alone(maintainer):
    header = write(maintainer.folder / "unlisted/extra.h", "int one = 1;\n")
    library = {"name": "one", "into": "lib", "sources": ["one.c"], "include": [str(header.parent)]}
    recipe = maintainer.write_recipe(
        "c", {"one.c": "#include <extra.h>\n"}, libraries=[library], **PUBLIC
    )
    archive = maintainer.make(recipe)["path"]
    maintainer.publish(archive)
    before = {path: path.read_bytes() for path in archive.parent.iterdir()}
    write(header, "int one = 2;\n")
    said = maintainer.trust(maintainer).qpkg("build", "demo==1.0", code=1).stderr
    assert f"{archive.name}.differs` does not reproduce" in said
    assert files_in(f"{archive}.differs") != files_in(archive)
    assert {path: path.read_bytes() for path in before} == before


def test_all_of_dist_can_be_given_to_publish(maintainer):
    recipe = maintainer.write_recipe(
        "python", {"m.py": "", "t.py": ""}, test="t.py", **MODULE, **PUBLIC
    )
    paths = sorted(maintainer.make(recipe)["path"].parent.iterdir())
    assert len(paths) == 4
    maintainer.publish(*paths)
    assert maintainer.cells(recipe, "--missing-from", maintainer.registry) == []


@pytest.mark.parametrize("suffix", ["", ".sources.tar", ".minisig", ".tested"])
@pytest.mark.parametrize("inside", ["", "/notes"], ids=["file", "folder"])
def test_another_s_file_under_an_output_s_name_is_not_replaced(maintainer, suffix, inside):
    recipe = maintainer.write_recipe(
        "python", {"m.py": "", "t.py": ""}, test="t.py", **MODULE, **PUBLIC
    )
    key = maintainer.root_key.read_bytes()
    theirs = write(maintainer.folder / f"dist/demo-1.0-any.qpkg{suffix}{inside}", key)
    said = maintainer.qpkg("build", recipe, "--sign", maintainer.key, code=1).stderr
    assert f"qpkg{suffix}` is in the way" in said and theirs.read_bytes() == key


def test_another_s_files_beside_an_archive_are_not_removed(maintainer):
    recipe = maintainer.write_recipe("python", {"m.py": ""}, **MODULE)
    for suffix in (".sources.tar", ".minisig/notes", ".tested", ".draft/notes"):
        write(maintainer.folder / f"dist/demo-1.0-any.qpkg{suffix}", "mine")
    before = contents_of(maintainer.folder / "dist")
    maintainer.qpkg("build", recipe)
    after = contents_of(maintainer.folder / "dist")
    assert after.pop("demo-1.0-any.qpkg") and after == before


def build_with_cache(maintainer, cache):
    """For a cell whose compiler cannot be fetched, since the script for that fails halfway."""
    library = {"name": "one", "into": "lib", "sources": ["one.c"]}
    recipe = maintainer.write_recipe("c", {"one.c": "int one;"}, libraries=[library])
    bash = write(
        maintainer.folder / "bin/bash", '#!/bin/sh\n/bin/mkdir -p "toolchains/$2/half"; exit 1'
    )
    bash.chmod(0o755)
    options = ("--cell", "linux-x86_64-cpu", "--prefix", "none")
    return maintainer.qpkg(
        "build", recipe, *options, code=1, QPKG_CI_CACHE=cache, PATH=bash.parent
    ).stderr


def test_another_s_compiler_in_the_cache_is_not_removed(maintainer, tmp_path):
    theirs = [write(tmp_path / "opt" / path, "mine") for path in ("toolchains/zig/bin/zig", "lock")]
    assert "qpkg did not put there" in build_with_cache(maintainer, tmp_path / "opt")
    assert [path.read_text() for path in theirs] == ["mine", "mine"]


def test_a_compiler_that_is_old_or_half_fetched_is_replaced(maintainer, tmp_path):
    old = write(tmp_path / "cache/toolchains/zig/.pins", "pypi:ziglang==0.1\n")
    for _ in range(2):
        assert "the installer failed" in build_with_cache(maintainer, tmp_path / "cache")
        assert [path.name for path in old.parent.iterdir()] == ["half"]


def test_no_key_is_made_where_it_would_be_served(maintainer):
    (maintainer.folder / "linked").symlink_to("registry/metadata")
    before = contents_of(maintainer.registry)
    for stem in ("registry/new", "registry/keys/new", "linked/new"):
        assert (
            "would serve the key" in maintainer.qpkg("keygen", stem, "--no-password", code=1).stderr
        )
    assert contents_of(maintainer.registry) == before
