"""`qpkg new --from-project`: a recipe for a folder or a release that builds itself."""

import pytest

from tests.recipes.test_new import recipe_in
from tests.support.archives import manifest_of
from tests.support.files import write
from tests.support.package_index import PackageIndex, sdist_of, use_only
from tests.support.paths import CACHE

RUNS = "open('ran', 'w')\n"
TORCH = "from torch.utils.cpp_extension import CppExtension, CUDAExtension\n"
BASE = {"format": 1, "name": "my-op", "version": "1.4", "kind": "wheel"}
DESCRIBED = {"summary": "It's fast", "license": "MIT"}


def describe(maintainer, files, *name, **options):
    for path, text in files.items():
        write(maintainer.folder / "project" / path, text)
    return maintainer.qpkg("new", *name, "--from-project", "./project", **options)


@pytest.mark.parametrize(
    ("files", "keys"),
    [
        (
            {
                "setup.py": f"""{RUNS}{TORCH}NAME = 'My_Op'  # setup(name="no")
setup(ext_modules=[CppExtension(name="inner")], name=NAME,
      version="1.4", description="It's fast", license="MIT")"""
            },
            {**DESCRIBED, "wheel": {"torch": True}},
        ),
        (
            {
                "pyproject.toml": """[project]
name = "my-op"
version = "1.4"
description = "It's fast"
license = {text = "MIT"}
[build-system]
requires = ["setuptools", "torch>=2.1"]"""
            },
            {**DESCRIBED, "wheel": {"torch": True}},
        ),
        (
            {
                "setup.py": TORCH + "setup(version=find(), ext_modules=[CUDAExtension('a', [])])",
                "setup.cfg": "[metadata]\nname = my.op\nversion = attr: my_op.__version__",
                "src/my_op/__init__.py": '"""A"""\n__version__ = "1.4"\n',
            },
            {"summary": "Prebuilt my-op", "wheel": {"torch": True, "cuda": True}},
        ),
        (
            {"setup.py": "setup(name='my-op', version='1.4', install_requires=['torch'])"},
            {"summary": "Prebuilt my-op"},
        ),
        (
            {
                "pyproject.toml": '[project]\nname = "my-op"\ndynamic = ["version"]\n'
                '[tool.setuptools.dynamic]\nversion = {file = "VERSION"}',
                "VERSION": "1.4\n",
            },
            {"summary": "Prebuilt my-op"},
        ),
    ],
    ids=["setup.py", "pyproject.toml", "setup.cfg", "no torch", "version file"],
)
def test_a_folder_s_own_files_give_the_recipe(maintainer, files, keys):
    assert describe(maintainer, files).stdout == "recipes/my-op\n"
    expected = {**BASE, "source": {"path": "../../project"}, **keys}
    assert recipe_in(maintainer.folder / "recipes/my-op") == expected
    assert not list(maintainer.folder.rglob("ran"))


def test_what_only_the_build_knows_is_asked_for(maintainer):
    files = {"setup.py": "setup(name=prefix + 'op', version='1.' + minor())"}
    assert "qpkg new NAME --from-project" in describe(maintainer, files, code=2).stderr
    assert "its version, so put that in" in describe(maintainer, files, "my-op").stderr
    assert recipe_in(maintainer.folder / "recipes/my-op")["version"] == "0"
    describe(maintainer, {"setup.py": "setup(name='real', version='2')"}, "folder")
    assert recipe_in(maintainer.folder / "recipes/folder")["name"] == "real"


def test_a_release_is_read_and_not_run(maintainer):
    files = {
        "PKG-INFO": "Name: my_op\nVersion: 1.4\nSummary: It's fast\nLicense: UNKNOWN\n"
        "Classifier: License :: OSI Approved :: BSD License\n",
        "setup.py": f"open({str(maintainer.folder / 'ran')!r}, 'w')\n{TORCH}"
        "kind = CUDAExtension if os.getenv('FORCE_CUDA') else CppExtension",
    }
    with PackageIndex() as index:
        use_only(maintainer, index)
        index.add(*sdist_of("my_op", "1.3", {"setup.py": ""}))
        digest = index.add(*sdist_of("my_op", "1.4", files))
        assert "reads FORCE_CUDA;" in maintainer.qpkg("new", "--from-project", "My_Op").stderr
        maintainer.qpkg("new", "older", "--from-project", "my-op==1.3")
    folder = maintainer.folder / "recipes/my-op"
    assert recipe_in(folder) == {
        **BASE,
        "summary": "It's fast",
        "license": "BSD License",
        "source": {"pypi": "my-op==1.4", "sha256": digest},
        "wheel": {"torch": True, "cuda": "optional"},
    }
    assert len((folder / "recipe.json").read_text().splitlines()) <= 13
    assert recipe_in(maintainer.folder / "recipes/older")["version"] == "1.3"
    assert not (maintainer.folder / "ran").exists()


def test_what_is_no_project_gets_its_cause_and_no_recipe(maintainer):
    assert "no such folder" in describe(maintainer, {}, code=1).stderr
    assert "neither `setup.py` nor" in describe(maintainer, {"a.py": ""}, code=1).stderr
    assert "its `pyproject.toml`" in describe(maintainer, {"pyproject.toml": "["}, code=1).stderr
    assert "takes neither" in describe(maintainer, {}, "a", "--kind", "c", code=2).stderr
    sdist = write(maintainer.folder / "op-1.tar.gz", "")
    assert "unpack an sdist first" in maintainer.qpkg("new", "--from-project", sdist, code=1).stderr
    assert not (maintainer.folder / "recipes").exists()


@pytest.mark.slow
def test_the_template_builds_with_an_environment_s_own_setuptools(maintainer):
    folder = maintainer.json("new", "My.Op", "--kind", "wheel")["recipe"]
    with PackageIndex() as empty:
        use_only(maintainer, empty)
        built = maintainer.make(folder, "--python", CACHE / "envs/newest/bin/python")
    assert built["tested"] and manifest_of(built["path"])["provides"]["modules"] == ["my_op"]
    assert recipe_in(maintainer.folder / folder)["kind"] == "wheel"
