"""What qpkg installs is an ordinary package to pip and to Python's own library."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

from tests.support.archives import archive_with
from tests.support.files import contents_of, write
from tests.support.users import User
from tests.support.wheel_users import pip, publish_files

pytestmark = pytest.mark.slow

LISTED = """
from importlib import metadata
print(sorted((one.name, one.version) for one in metadata.distributions()))
"""
# Its wheel holds nothing but its metadata. `demo` has only sources, and building those fails.
BACKEND = """
import zipfile
def build_wheel(folder, *_, **__):
    with zipfile.ZipFile(f"{folder}/project-1-py3-none-any.whl", "w") as wheel:
        def add(name, text):
            wheel.writestr(f"project-1.dist-info/{name}", text)
        add("METADATA", "Metadata-Version: 2.1\\nName: project\\nVersion: 1\\nRequires-Dist: demo")
        add("WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any")
        add("RECORD", "")
    return "project-1-py3-none-any.whl"
"""
PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'


def test_metadata_follows_each_change(user, publisher):
    publisher.release("my-lib", "1.0+local")
    publisher.release("demo", "1.0", depends={"my-lib": ">=1"}, license="MIT", summary="Für 测试")
    user.qpkg("install", "demo")
    first = "[('demo', '1.0'), ('my-lib', '1.0+local')]"
    assert user.evaluate(LISTED) == first
    script = """
import json; from importlib import metadata as m
one = m.distribution("demo")
print(json.dumps([one.metadata["Summary"], one.requires, m.packages_distributions()["my_lib"]]))
"""
    assert json.loads(user.evaluate(script)) == ["Für 测试", ["my-lib>=1"], ["my-lib"]]
    publisher.release("demo", "2.0")
    user.qpkg("upgrade")
    assert user.evaluate(LISTED) == "[('demo', '2.0')]"
    user.qpkg("rollback")
    assert user.evaluate(LISTED) == first
    user.qpkg("remove", "demo")
    assert user.evaluate(LISTED) == "[]"


def test_a_package_with_no_module_and_its_borrower_are_distributions(user, publisher):
    lent, own = {"lib/libbase.so": b"1"}, {"python/app.py": b""}
    publisher.publish(archive_with(publisher, lent, lent.items(), name="base"))
    terms = {"depends": {"base": ""}, "borrows": ["python/libbase.so"]}
    publisher.publish(archive_with(publisher, own, own.items(), name="app", **terms))
    user.qpkg("install", "app")
    assert user.evaluate(LISTED) == "[('app', '1'), ('base', '1')]"
    assert "No broken requirements" in pip(user, "check").stdout


def test_pip_lists_it_takes_it_as_satisfied_and_leaves_its_removal_to_qpkg(user, publisher):
    publisher.release("demo", "1.2")
    user.qpkg("install", "demo")
    before = contents_of(user.venv)
    listed = json.loads(pip(user, "list", "--format=json").stdout)
    assert listed == [{"name": "demo", "version": "1.2"}]
    assert "already satisfied" in pip(user, "install", "--no-index", "demo>=1").stdout
    assert "installed by qpkg" in pip(user, "uninstall", "--yes", "demo", code=1).stderr
    assert pip(user, "freeze").stdout == "demo @ qpkg://demo/1.2\n"
    after = contents_of(user.venv)
    assert {path: after[path] for path in before} == before


@pytest.mark.parametrize(
    ("requires", "said"),
    [({"torch": "2.5"}, "torch==2.5.*"), ({"torch_exact": "2.5.1+cu124"}, "torch==2.5.1,")],
)
def test_pip_knows_the_torch_that_a_build_needs(user, publisher, requires, said):
    publisher.release("demo", requires=requires)
    user.qpkg("install", "demo", "--set", "torch=2.5.1+cu124")
    metadata = user.site / "torch-2.dist-info/METADATA"
    write(metadata, "Metadata-Version: 2.1\nName: torch\nVersion: 2.5.1\n")
    pip(user, "check")
    write(metadata, "Metadata-Version: 2.1\nName: torch\nVersion: 2.6.0\n")
    assert said in pip(user, "check", code=1).stdout


def test_pip_builds_no_dependency_that_qpkg_has_installed(user, publisher):
    for name, backend in (("project", BACKEND), ("demo-1.0", "raise SystemExit('no compiler')")):
        write(user.folder / name / "pyproject.toml", PYPROJECT)
        write(user.folder / name / "backend.py", backend)
    with tarfile.open(write(user.folder / "index/demo-1.0.tar.gz"), "w:gz") as sdist:
        sdist.add(user.folder / "demo-1.0", "demo-1.0")
    command = ("install", "--no-index", "--find-links", "index", "./project")
    assert "no compiler" in pip(user, *command, code=1).stderr
    publisher.release("demo")
    user.qpkg("install", "demo")
    assert "Successfully installed project-1" in pip(user, *command).stdout


def test_site_packages_alone_carries_the_packages_and_the_way_back(user, publisher, tmp_path):
    for version in ("1.0", "2.0"):
        publisher.release("demo", version)
        user.qpkg("install", f"demo=={version}")
    final = User(tmp_path / "final").make_venv()
    shutil.copytree(user.site, final.site, dirs_exist_ok=True)
    shutil.rmtree(user.folder)
    assert final.evaluate("import demo; print(demo.version)") == "2.0"
    final.qpkg("rollback")
    assert final.evaluate(LISTED) == "[('demo', '1.0')]"


@pytest.mark.parametrize("name", ["METADATA", "."])
def test_damaged_metadata_is_named_and_made_again(user, publisher, name):
    publisher.release("demo")
    user.qpkg("install", "demo")
    (folder,) = user.store.glob("packages/*/python/demo-1.0.dist-info")
    sound = contents_of(folder)
    shutil.rmtree(folder) if name == "." else write(folder / name, "")
    (finding,) = user.json("doctor", code=1)
    assert "demo-1.0.dist-info/METADATA" in finding["message"]
    shutil.rmtree(publisher.registry)
    user.qpkg("doctor", "--repair")
    assert contents_of(folder) == sound


def test_an_archive_s_own_metadata_stays(user, publisher):
    files = {"python/odd-1.dist-info/METADATA": b"Name: odd\nVersion: 1\nAuthor: me\n"}
    publisher.publish(archive_with(publisher, files, files.items()))
    user.qpkg("install", "odd")
    assert (
        user.evaluate("import importlib.metadata as m; print(m.metadata('odd')['Author'])") == "me"
    )
    assert user.json("doctor") == []


@pytest.mark.parametrize("name", ["odd", "Odd"])
@pytest.mark.parametrize("borrows", [False, True], ids=["alone", "borrower"])
def test_metadata_from_a_wheel_does_not_hand_the_package_to_pip(user, publisher, name, borrows):
    info = f"{name}-1.dist-info"
    files = {
        f"python/{info}/INSTALLER": "pip\n",
        f"python/{info}/METADATA": "Metadata-Version: 2.1\nName: odd\nVersion: 1\n",
        f"python/{info}/RECORD": f"odd/__init__.py,,\n{info}/METADATA,,\n",
        "python/odd/__init__.py": "",
        "python/odd/vendored-1.dist-info/RECORD": "",
    }
    publish_files(publisher, "base", {"lib/libbase.so": "1"})
    terms = {"depends": {"base": ""}, "borrows": ["python/libbase.so"]} if borrows else {}
    publish_files(publisher, "odd", files, **terms)
    user.qpkg("install", "odd")
    assert "odd @ qpkg://odd/1\n" in pip(user, "freeze").stdout
    assert "installed by qpkg" in pip(user, "uninstall", "--yes", "odd", code=1).stderr
    assert user.json("doctor") == []
    view = user.view.stat().st_ino
    user.qpkg("install", "odd")
    assert user.view.stat().st_ino == view

    python = Path(user.evaluate("import odd; print(odd.__file__)")).parents[1]
    for file, text in ((f"{info}/RECORD", "x"), ("odd/vendored-1.dist-info/RECORD", "x")):
        write(python / file, text)
        (finding,) = user.json("doctor", code=1)
        assert file in finding["message"]
        user.qpkg("doctor", "--repair")
        assert user.json("doctor") == [] and not (python / info / "RECORD").exists()


def test_the_view_is_ascii_whatever_a_package_says(user, publisher):
    """Python reads it in the locale's encoding, and runs each line that starts with `import`."""
    cuda = {"toolkit": "12.0", "sm": ["80", "é😀\u2028import os"], "optional": True}
    files = {"python/odd.py": b""}
    keys = {"requires": {"cuda": cuda}, "provides": {"modules": ["odd"]}}
    archive = archive_with(publisher, files, files.items(), **keys)
    user.qpkg("install", archive, "--signer", publisher.public_key)
    lines = user.view.read_text(encoding="ascii").splitlines()
    (state,) = [json.loads(line.split("\t")[1]) for line in lines if line.startswith("#state")]
    assert state["builds"][0]["requires"]["cuda"]["sm"] == cuda["sm"]
    assert user.json("doctor") == []


def in_namespace(publisher, name, module, *others):
    files = {
        f"{module.replace('.', '/')}/__init__.py": f"who = {name!r}",
        **dict.fromkeys(others, ""),
    }
    recipe = json.loads((path := publisher.recipe(name, files=files)).read_text())
    recipe["files"] = {f"python/{file.rpartition('/')[0]}": [file] for file in files}
    write(path, json.dumps({**recipe, "provides": {"modules": [module]}}))
    return ("build", path, "--prefix", "none", "--sign", publisher.key)


def test_packages_share_a_namespace_with_each_other_and_with_pip_s(user, publisher):
    built = {"a": "space.a", "b": "space.deep.b", "whole": "space"}
    publisher.publish(
        *(publisher.json(*in_namespace(publisher, *one))["path"] for one in built.items())
    )
    write(user.site / "space/theirs.py", "who = 'pip'")
    user.qpkg("install", "a", "b")
    script = (
        "from space import a, theirs; from space.deep import b; print(a.who, b.who, theirs.who)"
    )
    assert user.evaluate(script) == "a b pip" and user.json("doctor") == []
    assert "space" in user.refused(3, "install", "whole")


@pytest.mark.parametrize("module", ["space.a", "space.deep.er.a"])
def test_a_namespace_is_served_below_an_ordinary_package_and_not_a_file(user, publisher, module):
    publisher.publish(publisher.json(*in_namespace(publisher, "a", module))["path"])
    script = f"import {module}; print({module}.who)"
    in_the_way = write(user.site / "space.py", "")
    cause = f"`import {module}` finds `{in_the_way}`"
    assert cause in user.qpkg("install", "a").stderr
    (finding,) = user.json("doctor", code=1)
    assert cause in finding["message"]
    user.evaluate(script, code=1)
    in_the_way.unlink()
    write(user.site / "space/__init__.py", "")
    assert user.evaluate(script) == "a" and user.json("doctor") == []


def test_a_module_below_a_package_with_an_init_is_refused(publisher):
    command = in_namespace(publisher, "a", "space.a", "space/__init__.py")
    assert "`space.a` is in no namespace package" in publisher.qpkg(*command, code=1).stderr
