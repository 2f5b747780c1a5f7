"""What a build's code is given, and what the build leaves in `dist`."""

from workshop import files_in
from world import write

MODULE = {"files": {"python": ["m.py"]}, "provides": {"modules": ["m"]}}


def test_a_recipes_code_gets_no_key_and_no_password(maintainer):
    check = """import os
assert os.environ["PLAIN"] == "kept"
assert not [name for name, value in os.environ.items() if "secret" in value and "KEY" in name]
"""
    recipe = maintainer.lay_out("python", {"m.py": "", "t.py": check}, test="t.py", **MODULE)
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
    recipe = maintainer.lay_out("python", contents, files=files, provides={"modules": ["pp"]})
    assert set(files_in(maintainer.make(recipe)["path"])) == {
        "manifest.json",
        "python/pp/__init__.py",
        "python/pp/inner/m.py",
        "python/pp/a.txt",
        "share/src/inner/m.py",
    }


def test_a_signature_stays_only_while_its_archive_is_the_same(maintainer):
    recipe = maintainer.lay_out("python", {"m.py": ""}, **MODULE)
    signature = maintainer.make(recipe)["path"].with_suffix(".qpkg.minisig")
    maintainer.qpkg("build", recipe)
    assert signature.exists()
    write(recipe / "m.py", "changed = True")
    maintainer.qpkg("build", recipe)
    assert not signature.exists()


def test_a_build_that_differs_leaves_the_published_archive_alone(maintainer):
    header = write(maintainer.folder / "unlisted/extra.h", "int one = 1;\n")
    library = {"name": "one", "into": "lib", "sources": ["one.c"], "include": [str(header.parent)]}
    recipe = maintainer.lay_out("c", {"one.c": "#include <extra.h>\n"}, libraries=[library])
    archive = maintainer.make(recipe)["path"]
    maintainer.publish(archive)
    before = {path: path.read_bytes() for path in archive.parent.iterdir()}
    write(header, "int one = 2;\n")
    said = maintainer.trust(maintainer).qpkg("build", "demo==1.0", code=1).stderr
    assert f"{archive.name}.differs` does not reproduce" in said
    assert files_in(f"{archive}.differs") != files_in(archive)
    assert {path: path.read_bytes() for path in before} == before


def test_all_of_dist_can_be_given_to_publish(maintainer):
    recipe = maintainer.lay_out("python", {"m.py": "", "t.py": ""}, test="t.py", **MODULE)
    paths = sorted(maintainer.make(recipe)["path"].parent.iterdir())
    assert len(paths) == 4
    maintainer.publish(*paths)
    assert maintainer.cells(recipe, "--missing-from", maintainer.registry) == []
