"""What a wildcard leaves out of a package and of its published sources."""

import os
import shutil

import pytest

from tests.support.archives import files_in, files_in_tar, sources_of
from tests.support.files import write

pytestmark = pytest.mark.slow


def write_recipe(maintainer, contents, patterns=("**/*",), source=(), **keys):
    source = {"private": False, **dict(source)}
    contents = {"demo.py": "", **contents}
    return maintainer.write_recipe(
        "python", contents, files={"python": patterns}, source=source, **keys
    )


def packed_files(maintainer, recipe):
    """The package's files, which must be those of its sources too."""
    archive = maintainer.make(recipe, "--prefix", "none")["path"]
    packed = {path.removeprefix("python/") for path in files_in(archive)} - {"manifest.json"}
    kept = set(files_in_tar(sources_of(archive).read_bytes()))
    assert kept == packed | {"recipe.json"}
    return packed - {"demo.py", "recipe.json"}


def git(maintainer, folder, *arguments):
    maintainer.run(shutil.which("git"), "-C", folder, *arguments)


def refusal(maintainer, recipe, **variables):
    return maintainer.qpkg("build", recipe, "--prefix", "none", code=1, **variables).stderr


def test_what_git_ignores_by_any_of_its_rules_is_left_out(maintainer):
    ignored = ["secrets.json", "a/b/zoë's.log", "a/local", "out/x", "mine", "global", "-n.log"]
    ignored += [f"many/{number}.log" for number in range(250)]
    wanted = {"a/keep.log", "tracked.log", "out/tracked", "local", "many/z"}
    recipe = write_recipe(maintainer, dict.fromkeys([*ignored, *wanted], ""))
    git(maintainer, maintainer.folder, "init")
    write(maintainer.folder / ".gitignore", "secrets.json\r\n*.log\n!keep.log\n/demo/out/\n")
    write(recipe / "a/.gitignore", "local\n")
    write(maintainer.folder / ".git/info/exclude", "mine\n")
    write(maintainer.folder / "home/.config/git/ignore", "global\n")
    git(maintainer, recipe, "add", "--force", "tracked.log", "out/tracked")
    assert packed_files(maintainer, recipe) == wanted
    said = maintainer.qpkg("-v", "build", recipe, "--prefix", "none").stderr
    assert "left out `secrets.json`, which git ignores" in said


def test_a_repository_inside_the_folder_has_its_own_rules(maintainer):
    recipe = write_recipe(
        maintainer, {"inner/.gitignore": "token", "inner/token": "", "inner/a": ""}
    )
    git(maintainer, recipe / "inner", "init")
    assert packed_files(maintainer, recipe) == {"inner/a"}
    git(maintainer, recipe, "init")
    assert packed_files(maintainer, recipe) == {"inner/a"}
    assert "git's own" in refusal(maintainer, write_recipe(maintainer, {}, [".*/config"]))


def test_an_ignored_file_counts_when_it_is_named(maintainer):
    contents = {".gitignore": "made*", "made.py": "", "made_too.py": ""}
    git(maintainer, write_recipe(maintainer, contents), "init")
    assert packed_files(maintainer, write_recipe(maintainer, {}, ["*.py", "made.py"])) == {
        "made.py"
    }
    said = refusal(maintainer, write_recipe(maintainer, {}, ["made*"]))
    assert "`made.py`, which git ignores" in said and "name it with no wildcard" in said


def test_a_file_that_is_named_for_the_build_is_not_swept_into_the_package(maintainer):
    contents = {".gitignore": "login.json", "login.json": ""}
    recipe = write_recipe(maintainer, contents, source={"files": ["login.json"]})
    git(maintainer, recipe, "init")
    assert "the build reads `login.json`" in refusal(maintainer, recipe)


@pytest.mark.parametrize("is_repository", [True, False])
def test_a_source_folder_that_is_ignored_whole_has_only_its_own_rules(maintainer, is_repository):
    if is_repository:
        git(maintainer, maintainer.folder, "init")
    write(maintainer.folder / ".gitignore", "demo/\na\n")
    recipe = write_recipe(maintainer, {"lib/a": "", ".gitignore": "token", "lib/token": ""})
    assert packed_files(maintainer, recipe) == {"lib/a"}


def test_a_copy_without_its_repository_keeps_its_rules(maintainer):
    contents = {".gitignore": "token", "token": "", "a/.gitignore": "*.log\n!keep.log"}
    contents.update(dict.fromkeys(["a/b.log", "a/keep.log", "a/token", "b.log", "out/x"], ""))
    recipe = write_recipe(maintainer, contents)
    write(maintainer.folder / ".gitignore", "/demo/out/\n")
    assert packed_files(maintainer, recipe) == {"a/keep.log", "b.log"}
    assert "no `git` on PATH" in refusal(maintainer, recipe, PATH="")


@pytest.mark.parametrize("place", ["..", ".", "a"])
def test_a_git_file_that_leads_nowhere_leaves_the_rules(maintainer, place):
    recipe = write_recipe(maintainer, {"a/.gitignore": "token", "a/token": "", "a/b": ""})
    write(recipe / place / ".git", "gitdir: ../gone/.git/worktrees/demo\n")
    assert packed_files(maintainer, recipe) == {"a/b"}


def test_a_git_file_leads_to_its_repository(maintainer):
    recipe = write_recipe(maintainer, {"token": "", "a": ""})
    git(maintainer, recipe, "init", "--separate-git-dir", maintainer.folder / "apart")
    write(maintainer.folder / "apart/info/exclude", "token\n")
    assert packed_files(maintainer, recipe) == {"a"}
    write(recipe / ".git", "gitdir: ../apart\n")
    assert packed_files(maintainer, recipe) == {"a"}


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_a_repository_of_another_user_has_its_say(maintainer):
    recipe = write_recipe(maintainer, {".gitignore": "token", "token": "", "a": ""})
    git(maintainer, recipe, "init")
    maintainer.run(shutil.which("chown"), "-R", "65534", recipe)
    assert packed_files(maintainer, recipe) == {"a"}


def test_git_is_needed_only_for_a_wildcard_that_it_has_rules_for(maintainer):
    recipe = write_recipe(maintainer, {})
    maintainer.qpkg("build", recipe, "--prefix", "none", PATH="")
    git(maintainer, recipe, "init")
    assert "no `git` on PATH" in refusal(maintainer, recipe, PATH="")
    maintainer.qpkg("build", write_recipe(maintainer, {}, ["demo.py"]), "--prefix", "none", PATH="")


def test_a_repository_s_settings_start_no_program(maintainer):
    recipe = write_recipe(maintainer, {"a": ""})
    git(maintainer, recipe, "init")
    git(maintainer, recipe, "add", "a")
    git(maintainer, recipe, "config", "core.fsmonitor", "touch started;:")
    assert packed_files(maintainer, recipe) == {"a"} and not list(recipe.rglob("started"))


def test_caches_and_environments_are_left_out(maintainer):
    paths = ["a/__pycache__/b.pyc", "a/b.py", "py/pyvenv.cfg", "py/lib/c.py", "env/d.py"]
    recipe = write_recipe(maintainer, dict.fromkeys([*paths, "x/conda-meta/history", "x/e.py"], ""))
    assert packed_files(maintainer, recipe) == {"a/b.py", "env/d.py"}
    assert "which is a venv" in refusal(maintainer, write_recipe(maintainer, {}, ["*/lib/c.py"]))
    archive = maintainer.make(write_recipe(maintainer, {}, ["py/lib/*.py"]), "--prefix", "none")[
        "path"
    ]
    assert "python/c.py" in files_in(archive)


def test_a_link_is_followed_only_to_what_a_wildcard_could_match(maintainer):
    recipe = write_recipe(maintainer, {"a/b": "", ".gitignore": "token", "token": ""})
    outside = write(maintainer.folder / "demo-private/notes", "")
    git(maintainer, recipe, "init")
    for name, target in {"in": "a/b", "out": outside, "up": outside.parent, "to": "token"}.items():
        (recipe / name).symlink_to(target)
    assert packed_files(maintainer, recipe) == {"a/b", "in"}
    assert "leads out" in refusal(maintainer, write_recipe(maintainer, {}, ["*/notes"]))
    archive = maintainer.make(write_recipe(maintainer, {}, ["out", "up/*"]), "--prefix", "none")[
        "path"
    ]
    assert set(files_in(archive)) == {"manifest.json", "python/out", "python/notes"}


def test_what_was_taken_reproduces_without_git(maintainer, user):
    recipe = write_recipe(
        maintainer, {".gitignore": "*.txt", "a.txt": "", "b.txt": ""}, ["*", "a.txt"]
    )
    git(maintainer, recipe, "init")
    maintainer.publish(maintainer.make(recipe, "--prefix", "none")["path"])
    assert user.json("build", "demo==1.0")["reproduces"] == "main"
