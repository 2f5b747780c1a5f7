"""A dependency's libraries lie beside whatever needs them."""

import shutil
from pathlib import Path

import pytest

from tests.support.archives import files_in, manifest_of
from tests.support.files import flip_byte

MODULE = """
import ctypes, os
ask = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "libtop.so")).top
"""
ASK = "import top; print(top.ask())"


def recipe(maintainer, name, body, version="1", into="lib", below=None, **keys):
    library = {"name": name, "into": into, "sources": ["library.c"]}
    if below:
        library["imports"] = {below: [below]}
        keys = {"depends": {below: ""}, "borrows": [below], **keys}
    source = f"int {below or name}(void); int {name}(void) {{ return {body}; }}"
    files = {"library.c": source, "__init__.py": MODULE, "test.py": "import top"}
    return maintainer.write_recipe(
        "c", files, name, name=name, version=version, libraries=[library], **keys
    )


def release(maintainer, *arguments, **keys):
    maintainer.publish(maintainer.make(recipe(maintainer, *arguments, **keys))["path"])


@pytest.fixture
def user(user, maintainer):
    """Can install `top`, a Python module that needs `middle`, which needs `bottom`."""
    release(maintainer, "bottom", "1")
    release(maintainer, "middle", "10 + bottom()", below="bottom")
    module = {"files": {"python/top": ["__init__.py"]}, "provides": {"modules": ["top"]}}
    release(maintainer, "top", "100 + middle()", into="python/top", below="middle", **module)
    return user.make_venv().trust(maintainer)


def folder_of(user, name):
    return Path(user.json("path", name)["path"])


def test_an_upgrade_of_the_library_alone_leaves_the_earlier_folder_as_it_was(user, maintainer):
    user.qpkg("install", "top")
    assert user.evaluate(ASK) == "111"
    earlier = folder_of(user, "top")
    release(maintainer, "bottom", "2", version="2")
    assert [build["name"] for build in user.json("upgrade")["added"]] == ["bottom"]
    assert user.evaluate(ASK) == "112"
    assert user.evaluate(ASK, PYTHONPATH=earlier / "python") == "111"
    user.qpkg("rollback", "--offline")
    assert (user.evaluate(ASK), folder_of(user, "top")) == ("111", earlier)


def test_the_environment_can_be_copied_elsewhere(user):
    user.qpkg("install", "top")
    shutil.copytree(user.venv, user.folder / "copy", symlinks=True)
    shutil.rmtree(user.venv)
    assert user.run(user.folder / "copy/bin/python", "-c", ASK).stdout == "111\n"


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: flip_byte(path, 100)])
def test_doctor_finds_and_mends_a_borrowed_library(user, damage):
    user.qpkg("install", "top")
    damage(folder_of(user, "top") / "python/top/libbottom.so")
    said = user.qpkg("doctor", code=1)
    assert "python/top/libbottom.so` " in said.stdout + said.stderr
    user.qpkg("doctor", "--repair")
    assert user.evaluate(ASK) == "111"


def test_a_dependency_that_lacks_the_library_changes_nothing(user, maintainer):
    user.qpkg("install", "top")
    release(maintainer, "bottom", "2", version="2", into="elsewhere")
    said = user.qpkg("upgrade", code=1).stderr
    assert "it needs `libbottom.so`, and no package that it depends on has that in `lib/`" in said
    assert (user.evaluate(ASK), user.installed()["bottom"]) == ("111", "1")


def test_two_libraries_of_one_name_are_refused(user, maintainer):
    rival = {"name": "bottom", "into": "lib", "sources": ["rival.c"]}
    folder = maintainer.write_recipe(
        "c", {"rival.c": "int rival;"}, name="rival", libraries=[rival]
    )
    maintainer.publish(maintainer.make(folder)["path"])
    depends = {"bottom": "", "rival": ""}
    release(maintainer, "middle", "bottom()", version="2", below="bottom", depends=depends)
    assert "another `lib/libbottom.so` than rival" in user.qpkg("install", "top", code=1).stderr
    assert user.installed() == {}


def test_a_library_that_would_not_look_beside_itself_is_refused(maintainer):
    folder = recipe(maintainer, "bottom", "1")
    maintainer.run("cc", "-shared", "-o", folder / "libbottom.so", folder / "library.c")
    library = {"name": "top", "into": "lib", "sources": ["top.c"], "link": ["bottom"]}
    library["flags"] = [f"-L{folder}"]
    keys = {"libraries": [library], "depends": {"bottom": ""}, "borrows": ["bottom"]}
    top = maintainer.write_recipe(
        "c", {"top.c": "int bottom(); int top() { return bottom(); }"}, **keys
    )
    assert "does not look in its own folder" in maintainer.qpkg("build", top, code=1).stderr


def test_a_test_that_would_miss_the_library_is_not_run(maintainer):
    folder = recipe(maintainer, "top", "middle()", below="middle", test="test.py")
    assert "test was not run: the build borrows" in maintainer.qpkg("build", folder).stderr


@pytest.mark.slow
@pytest.mark.parametrize("cell", ["linux-x86_64-cpu", "windows-x86_64-cpu", "macos-aarch64-cpu"])
def test_a_stub_leaves_no_trace_of_the_build(maintainer, cell):
    folder = recipe(maintainer, "middle", "bottom()", below="bottom")
    first, second = (maintainer.make(folder, "--cell", cell, "--out", out) for out in "ab")
    assert first["path"].read_bytes() == second["path"].read_bytes()
    assert not [name for name in files_in(first["path"]) if "bottom" in name]
    (borrowed,) = manifest_of(first["path"])["borrows"]
    assert borrowed in ("lib/libbottom.so", "lib/bottom.dll", "lib/libbottom.dylib")


def test_the_symbols_of_a_borrowed_library_are_not_asked_of_the_hosts_torch(maintainer):
    library = {"name": "both", "into": "lib", "sources": ["both.c"]}
    library["imports"] = {"bottom": ["bottom"], "torch_cpu": ["aoti_torch_abi_version"]}
    source = """int bottom(), aoti_torch_abi_version();
    int both() { return bottom() + aoti_torch_abi_version(); }"""
    keys = {"depends": {"bottom": ""}, "borrows": ["bottom"], "requires": {"torch_stable": "2.10"}}
    folder = maintainer.write_recipe("c", {"both.c": source}, libraries=[library], **keys)
    imports = manifest_of(maintainer.make(folder)["path"])["imports"]
    assert imports == {"libraries": ["libtorch_cpu.so"], "symbols": ["aoti_torch_abi_version"]}
