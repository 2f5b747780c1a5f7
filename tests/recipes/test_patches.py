"""`source.patches`. qpkg applies them alone: these builds have an empty PATH."""

import hashlib
import json
import random
import shutil
import subprocess
import tarfile

import pytest

from tests.recipes.test_downloads import LINK, tar_of
from tests.support.archives import files_in
from tests.support.files import write
from tests.support.package_index import sdist_of

pytestmark = pytest.mark.slow

NUMBERS = "".join(f"{number}\n" for number in range(1, 21))
HEAD = "--- a/src/a\n+++ b/src/a\n"
FIVE = HEAD + "@@ -4,3 +4,3 @@\n 4\n-5\n+five\n 6\n"


def recipe_with(maintainer, files, *patches, **source):
    """`files` are those of the release, or else its whole tar."""
    release = files if isinstance(files, bytes) else sdist_of("lib", "1.0", files)[1]
    links = write(maintainer.folder / "links/lib-1.0.tar.gz", release).parent
    maintainer.variables.update(PATH="", PIP_NO_INDEX="1", PIP_FIND_LINKS=links.as_uri())
    contents = {f"patches/{number}.patch": patch for number, patch in enumerate(patches)}
    source = {"patches": list(contents), "path": "src", "private": False, **source}
    source.update(pypi="lib==1.0", sha256=hashlib.sha256(release).hexdigest())
    return maintainer.write_recipe("python", contents, source=source, files={"data": ["**/*"]})


def patched(maintainer, *arguments):
    files = files_in(maintainer.make(recipe_with(maintainer, *arguments))["path"])
    return {path[5:]: files[path].decode() for path in files if path.startswith("data/")}


def edited(text, chance):
    lines = [
        line if chance.random() < 0.9 else chance.choice(["", "--x\n", "\n", f"{line}++ y\n"])
        for line in text.splitlines(keepends=True)
    ]
    return "".join(lines) + chance.choice(["", "end"])


@pytest.mark.parametrize("program", ["git diff --no-index --no-prefix", "diff -ruN", "diff -rNU0"])
def test_what_diff_and_git_write_gives_the_new_files(maintainer, tmp_path, program):
    chance = random.Random(1)
    old = {f"{number} a": edited(NUMBERS * 3, chance) for number in range(20)}
    new = {name: edited(text, chance) for name, text in old.items()}
    new["deep/new"] = "new\n"
    if "git" in program:
        old["gone"] = "old\n"
    else:
        old, new = ({name.replace(" ", ""): files[name] for name in files} for files in (old, new))
    for top, files in ("a", old), ("b", new):
        for name, text in files.items():
            write(tmp_path / top / "src" / name, text)
    patch = subprocess.run([*program.split(), "a", "b"], cwd=tmp_path, capture_output=True).stdout
    assert patched(maintainer, {f"src/{name}": old[name] for name in old}, patch) == new


def test_patches_follow_each_other_at_the_nearest_match_with_either_line_end(maintainer):
    second = HEAD + "@@ -14,2 +14,2 @@\n five\n-6\n+six\n"
    before = NUMBERS.replace("1\n2\n", "", 1) * 2
    after = before.replace("\n5\n6\n", "\nfive\nsix\n", 1)
    for file_end, patch_end in ("\n", "\r\n"), ("\r\n", "\n"):
        patches = [patch.replace("\n", patch_end) for patch in (FIVE, second)]
        files = patched(maintainer, {"src/a": before.replace("\n", file_end)}, *patches)
        assert files == {"a": after.replace("\n", file_end)}


@pytest.mark.parametrize(
    ("patch", "words"),
    [
        (
            FIVE + "@@ -9,2 +9,2 @@\n 9 \n-10\n+x\n",
            "hunk 2, for line 9, matches nowhere in `src/a`",
        ),
        (FIVE + FIVE, "hunk 1, for line 4, matches nowhere"),
        (FIVE + "+lost\n", "more lines than its `@@` line says"),
        (FIVE[:-3], "could not read hunk 1 of `src/a`"),
        (FIVE + "words\n@@ -9 +9 @@\n-9\n+x\n", "near line 9"),
        (FIVE.replace("src/a", "src/b"), "the download has no file `src/b`"),
        (FIVE.replace("a/src/a", "/dev/null"), "creates `src/a`, which is there already"),
        ("--- a/src/a\n+++ /dev/null\n@@ -1 +0,0 @@\n-1\n", "has more lines than it says"),
        (FIVE + "diff --git a/x b/y\nrename from x\nrename to y\n", "has `rename from x`"),
        ("5c5\n< 5\n---\n> five\n", "no unified diff"),
        (FIVE + " " * (1 << 20), "larger than the limit"),
    ],
    ids=range(11),
)
def test_a_patch_that_does_not_apply_says_where(maintainer, patch, words):
    recipe = recipe_with(maintainer, {"src/a": NUMBERS}, patch)
    said = maintainer.qpkg("build", recipe, code=1).stderr
    assert "could not apply `patches/0.patch`" in said and words in said


def test_a_patch_reaches_nothing_outside_the_download(maintainer, tmp_path):
    mine = write(tmp_path / "mine/a", NUMBERS)
    links = [("top/file", LINK, mine), ("top/folder", LINK, mine.parent)]
    release = tar_of(("top/src/a", b""), ("top/dangling", LINK, mine.parent / "new"), *links)
    create = "--- /dev/null\n+++ b/{}\n@@ -0,0 +1 @@\n+new\n".format
    for patch, words in [
        (FIVE.replace("src/a", "../" * 30 + str(mine)), "no path inside the sources"),
        (FIVE.replace("b/src/a", str(mine)), "no path inside the sources"),
        (FIVE.replace("src/a", "file"), "leads out of the download"),
        (FIVE.replace("src/a", "folder/a"), "leads out of the download"),
        (create("folder/deep/new"), "leads out of the download"),
        (create("dangling/new"), "could not"),
    ]:
        assert (
            words
            in maintainer.qpkg("build", recipe_with(maintainer, release, patch), code=1).stderr
        )
        assert list(mine.parent.iterdir()) == [mine] and mine.read_text() == NUMBERS
    recipe = recipe_with(maintainer, release, patches=["../outside.patch"])
    assert "paths inside the recipe's folder" in maintainer.qpkg("build", recipe, code=1).stderr


def test_a_published_release_is_rebuilt_with_its_patches_and_no_index(maintainer, user):
    archive = maintainer.make(recipe_with(maintainer, {"src/a": NUMBERS}, FIVE))["path"]
    with tarfile.open(f"{archive}.sources.tar") as tar:
        assert tar.getnames() == ["patches/0.patch", "recipe.json", "source/a"]
    maintainer.publish(archive)
    shutil.rmtree(maintainer.folder / "links")
    rebuilt = user.json("build", "demo==1.0", PIP_NO_INDEX="1")
    assert rebuilt["reproduces"] and b"five" in files_in(user.folder / rebuilt["path"])["data/a"]


def test_a_named_file_that_the_download_lacks_is_taken_from_beside_the_recipe(maintainer, tmp_path):
    (tmp_path / "mine").mkdir()
    release = tar_of(("top/src/a", b"theirs"), ("top/src/out", LINK, tmp_path / "mine"))
    source = json.loads((recipe_with(maintainer, release) / "recipe.json").read_text())["source"]
    contents = {"a": "ours", "own/b": "ours", "out/c": "ours"}
    recipe = maintainer.write_recipe("python", contents, source=source, files={"d": ["a", "own/b"]})
    files = files_in(maintainer.make(recipe)["path"])
    assert (files["d/a"], files["d/b"]) == (b"theirs", b"ours")
    recipe = maintainer.write_recipe("python", source=source, files={"d": ["out/c"]})
    assert "leads out of the download" in maintainer.qpkg("build", recipe, code=1).stderr
    assert not list((tmp_path / "mine").iterdir())
