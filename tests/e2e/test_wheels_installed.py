"""The real pip and uv install what `qpkg wheels` writes, where there is no qpkg."""

import io
import tarfile

import pytest

from tests.loader.environments import CPP_EXTENSION, fingerprint_of, write_source
from tests.support.files import write
from tests.support.wheel_users import export, install, pip, publish_files, uv, uv_pip

pytestmark = pytest.mark.slow

with_each_tool = pytest.mark.parametrize("tool", [pip, uv_pip])


def uninstall(user, tool, *names):
    tool(user, "uninstall", *(["--yes"] if tool is pip else []), *names)


@with_each_tool
def test_wheels_install_with_their_dependencies_and_uninstall(user, paths, tool):
    export(user, "base==2")
    wheels = export(user, "conv")
    install(user, "conv==2", tool=tool)
    assert user.evaluate("import base, conv; print(base.build, conv.build)") == "1 any 2 linux"
    frozen = ["==".join(wheels[name].name.split("-")[:2]) for name in ("base", "conv")]
    assert tool(user, "freeze").stdout.split() == frozen
    tool(user, "check")
    uninstall(user, tool, "base", "conv")
    assert {path.name for path in user.site.glob("*")} <= {"__pycache__"}


def test_pip_takes_a_later_revision(user, publisher):
    publish_files(publisher, "base")
    for revision in 0, 9, 10:
        files = {"python/odd.py": f"print({revision})"}
        publish_files(publisher, "odd", files, revision=revision, depends={"base": ""})
        export(user, "odd")
        install(user, "--upgrade", "odd")
        assert user.evaluate("import odd") == str(revision)


def test_wheels_for_windows_install_only_there(user, paths):
    export(user, "conv", "--set", "os=windows", "--set", "arch=x86_64")
    install(user, "conv", code=1)
    install(user, "conv", "--target", "there", "--python-platform", "windows", tool=uv_pip)
    assert (user.folder / "there/conv.py").read_text() == "build = '2 windows'"


@with_each_tool
def test_a_borrowed_library_loads(user, publisher, tool):
    library = {"name": "bottom", "into": "lib", "sources": ["bottom.c"]}
    files = {"bottom.c": "int bottom(void) { return 1; }"}
    recipe = publisher.recipe("bottom", files=files, libraries=[library], provides={})
    recipe.write_text(recipe.read_text().replace('"python": [', '"share": ['))
    options = "--prefix", "none", "--sign", publisher.key
    publisher.publish(publisher.json("build", recipe, *options)["path"])
    library = {"name": "top", "into": "python", "sources": ["top.c"]}
    files = {
        "top.c": "int bottom(void); int top(void) { return 10 + bottom(); }",
        "top.py": "import ctypes; print(ctypes.CDLL(__file__[:-6] + 'libtop.so').top())",
    }
    keys = {"depends": {"bottom": ""}, "borrows": ["bottom"]}
    libraries = [{**library, "imports": {"bottom": ["bottom"]}}]
    publisher.release("top", files=files, libraries=libraries, **keys)
    assert list(export(user, "top")) == ["top"]
    install(user, "top", tool=tool)
    assert user.evaluate("import top") == "11"


# ---- A dependency that an index has only as sources ----

PROJECT = """
[project]
name = "app"
version = "1"
requires-python = ">=3.9"
dependencies = ["slow==1.0"]
"""
BUILD_SYSTEM = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'


@pytest.fixture
def index(user, publisher):
    """Has the sources of `slow`, whose build leaves the file `compiled` and fails."""
    mark = user.folder / "compiled"
    files = {
        "PKG-INFO": "Metadata-Version: 2.1\nName: slow\nVersion: 1.0\n",
        "pyproject.toml": BUILD_SYSTEM,
        "backend.py": f"open({str(mark)!r}, 'w')\nraise SystemExit('no compiler')",
    }
    page = write(publisher.folder / "index/slow/index.html", '<a href="slow-1.0.tar.gz">slow</a>')
    with tarfile.open(page.with_name("slow-1.0.tar.gz"), "w:gz") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(f"slow-1.0/{name}")
            member.size = len(text.encode())
            tar.addfile(member, io.BytesIO(text.encode()))
    library = {"name": "slow", "into": "python", "sources": ["slow.c"]}
    publisher.release("slow", files={"slow.c": "int slow;"}, libraries=[library])
    return page.parents[1].as_uri()


def assert_compiled(user):
    (user.folder / "compiled").unlink()


def assert_prebuilt(user):
    assert user.evaluate("import slow; print(slow.version)") == "1.0"
    assert not (user.folder / "compiled").exists()


def test_pip_compiles_nothing(user, index):
    write(user.folder / "requirements.txt", "slow==1.0\n")
    command = "install", "--index-url", index, "-r", "requirements.txt"
    pip(user, *command, code=1)
    assert_compiled(user)
    export(user, "slow")
    pip(user, *command, "--find-links", "house")
    assert_prebuilt(user)


@pytest.mark.parametrize(
    "settings", [None, '[tool.uv]\nfind-links = ["my house"]\nno-build-package = ["slow"]']
)
def test_uv_locks_and_syncs_and_compiles_nothing(user, index, settings):
    """With no settings, it takes the lines that qpkg prints."""
    write(user.folder / "pyproject.toml", PROJECT)
    uv(user, "lock", code=1, UV_DEFAULT_INDEX=index)
    assert_compiled(user)
    said = user.qpkg("wheels", "slow", "--out", "my house").stderr
    write(user.folder / "pyproject.toml", PROJECT + (settings or said.split("pyproject.toml:")[1]))
    uv(user, "lock", UV_DEFAULT_INDEX=index)
    uv(user, "sync", "--locked", UV_DEFAULT_INDEX=index)
    assert_prebuilt(user)


# ---- The loader ----


def add_torch(user, version="2.5.1"):
    write(user.site / "torch/__init__.py", f"__version__ = {version!r}")
    write(user.site / "torch/version.py", f"__version__ = {version!r}\ndebug = False\ncuda = None")
    write_source(user.site / "torch/utils/cpp_extension.py", CPP_EXTENSION)


def publish_answer(publisher, name):
    """A package that answers `load_inline(NAME, NAME)`."""
    known = [fingerprint_of("load_inline", name=name, cpp_sources=name)]
    jit = {"name": name, "module": f"{name}_built", "fingerprints": known}
    provides = {"modules": [f"{name}_built"], "jit": [jit]}
    publish_files(publisher, f"{name}-built", {f"python/{name}_built.py": ""}, provides=provides)


def answered(user):
    script = """if True:
        from torch.utils.cpp_extension import load_inline
        print(*(name for name in "abc" if not isinstance(load_inline(name, name), str)), sep="")
    """
    done = user.run(user.python, "-c", script)
    assert done.stderr == ""
    return done.stdout.strip()


@with_each_tool
@pytest.mark.parametrize(("first", "second"), ["ab", "ba"])
def test_wheels_answer_jit_calls_each_without_the_other(user, publisher, tool, first, second):
    add_torch(user)
    for name in "ab":
        publish_answer(publisher, name)
    install(user, *export(user, "a-built", "b-built"), tool=tool)
    assert answered(user) == "ab"
    uninstall(user, tool, f"{first}-built")
    assert answered(user) == second
    uninstall(user, tool, f"{second}-built")
    assert answered(user) == ""
    assert list(user.site.glob("qpkg*")) == []


def test_a_wheel_answers_beside_what_qpkg_installed(user, publisher):
    add_torch(user)
    for name in "ac":
        publish_answer(publisher, name)
    install(user, *export(user, "a-built"))
    user.qpkg("install", "c-built")
    assert answered(user) == "ac"
    user.qpkg("remove", "c-built")
    assert answered(user) == "a"
    user.qpkg("rollback")
    uninstall(user, pip, "a-built")
    assert answered(user) == "c"


def test_a_wheel_notices_another_torch(user, publisher):
    add_torch(user)
    publish_files(publisher, "odd", requires={"torch": "2.5"}, provides={"modules": ["odd"]})
    install(user, "--no-deps", *export(user, "odd"))
    assert user.evaluate("import odd; print(odd.name)") == "odd"
    add_torch(user, "2.10.0")
    said = user.run(user.python, "-c", "import odd", code=1).stderr
    assert "needs a release of torch 2.5, but this environment has torch 2.10.0" in said
    assert "`qpkg wheels`" in said
