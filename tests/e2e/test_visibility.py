"""Where Python would not see a package, qpkg does what was meant, or names cause and way out."""

import json
import re
import shlex
import shutil
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from tests.support.commands import make_venv
from tests.support.files import site_of, write
from tests.support.paths import CACHE

pytestmark = pytest.mark.slow

UV = CACHE / "tools/bin/uv"
SYSTEM_PYTHON = "/usr/bin/python3"
VERSION = "import demo; print(demo.version)"
OTHER_COPY = "version = 'other'\n"


@pytest.fixture
def user(user, publisher):
    publisher.release("demo")
    return user


def findings(user, *options, **variables):
    return user.json("doctor", *options, code=None, **variables)


def said_by_both(user, *options, package="demo", **variables):
    """Doctor's one finding. A first install and a second give the same words as a warning."""
    said = [user.qpkg("install", package, *options, **variables).stderr for _ in range(2)]
    (finding,) = findings(user, *options, **variables)
    for text in said:
        assert f"warning: {finding['message']}; {finding['remedy']}\n" in text
    return finding


def assert_nothing_is_said(user, *options, **variables):
    for _ in range(2):
        said = user.qpkg("install", "demo", *options, **variables).stderr
        assert [
            line for line in said.splitlines() if "warning" in line and "torch" not in line
        ] == []
    assert findings(user, *options, **variables) == []


def make_wheel(user, name, files):
    info = f"{name}-9.dist-info"
    files = {
        **files,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 9\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    wheel = user.folder / f"{name}-9-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for path, contents in files.items():
            archive.writestr(path, contents)
    return wheel


def pip(user, *arguments):
    bundled = next(Path(sysconfig.get_path("stdlib")).glob("ensurepip/_bundled/pip-*.whl"))
    user.run(user.python, bundled / "pip", "--disable-pip-version-check", *arguments)


def uninstall_as_told(user, finding):
    *start, name = shlex.split(finding["remedy"].split("`")[1])
    assert start == [str(user.python), "-m", "pip", "uninstall"]
    pip(user, "uninstall", name, "--yes")


@pytest.mark.parametrize(
    ("marker", "words"),
    [
        ("README", "--python PATH"),
        ("mix.exs", "Mix project"),
        ("conda-meta/history", "conda install"),
    ],
)
def test_a_prefix_without_python_is_told_that_nothing_imports_from_it(user, marker, words):
    write(user.folder / "deps" / marker, "")
    finding = said_by_both(user, "--prefix", "deps", PATH=Path(shutil.which("erl")).parent)
    assert finding["level"] == "warning" and words in finding["message"] + finding["remedy"]


def test_a_prefix_without_python_suits_a_package_that_only_depends_on_modules(user, publisher):
    publisher.release("tool", provides={}, depends={"demo": ">=1"})
    assert "warning" not in user.qpkg("install", "tool", "--prefix", "deps").stderr


@pytest.mark.parametrize("is_venv", [False, True], ids=["embeddable", "venv"])
def test_a_python_that_leaves_site_off_is_told_which_line_to_add(user, is_venv):
    python = user.python if is_venv else user.folder / "embedded/python"
    if not is_venv:
        python.parent.mkdir()
        shutil.copy(SYSTEM_PYTHON, python)
    script = (
        "import os, sys; print(*(each for each in sys.path if 'packages' not in each), sep='\\n')"
    )
    standard = user.run(python if is_venv else SYSTEM_PYTHON, "-Ic", script).stdout
    override = write(python.with_name("python._pth"), f"{standard}#import site\n")
    finding = said_by_both(user, "--python", python)
    assert finding["remedy"] == f"add the line `import site` to `{override}`"
    user.run(python, "-c", VERSION, code=1)
    write(override, f"{standard}import site\n")
    assert user.run(python, "-c", VERSION).stdout == "1.0\n"
    assert_nothing_is_said(user, "--python", python)


@pytest.fixture
def uv(user):
    """Runs uv in a project, whose venv is the user's. `extra` is a wheel for `--with`."""
    write(user.folder / "pyproject.toml", '[project]\nname = "project"\nversion = "1"\n')
    make_wheel(user, "extra", {"extra.py": ""})
    python = Path(sys.executable).resolve()
    variables = {"UV_OFFLINE": 1, "UV_FIND_LINKS": user.folder.as_uri(), "UV_PYTHON": python}
    return lambda *arguments, **options: user.run(UV, *arguments, **variables, **options)


# As `python -m qpkg` does.
FROM_PYTHON = (
    "import os, sys; os.environ['QPKG_PARENT_PYTHON'] = sys.executable;"
    "os.execv(sys.argv[1], sys.argv[1:])"
)


@pytest.mark.parametrize("start", [[], ["python", "-c", FROM_PYTHON]], ids=["command", "module"])
def test_under_uv_run_with_it_installs_into_the_venv_that_lasts(user, uv, start):
    said = uv("run", "--with", "extra", *start, *user.program, "install", "demo").stderr
    assert "(.venv)" in said and "temporary" not in said
    for options in ([], ["--with", "extra"]):
        assert uv("run", *options, "python", "-c", VERSION).stdout == "1.0\n"
        assert uv("run", *options, *user.program, "doctor", "--json").stdout.strip() == "[]"


def test_under_uv_run_with_it_sees_what_that_python_sees(user, uv):
    make_wheel(user, "copy", {"demo.py": OTHER_COPY})
    said = uv("run", "--with", "copy", *user.program, "install", "demo").stderr
    assert re.search(r"`import demo` finds `[^`]*archive-v[^`]*/demo.py`", said)
    assert "take `copy` out of the environment that it lies in" in said


@pytest.mark.parametrize(
    "command",
    [
        "run --isolated",
        "run --isolated --with extra",
        "run --no-project --with extra",
        "tool run --from extra",
    ],
)
def test_a_temporary_venv_over_none_that_lasts_serves_one_command_and_says_so(user, uv, command):
    shutil.rmtree(user.venv)
    script = (
        "import subprocess, sys\n"
        "subprocess.run(sys.argv[1:], check=True)\n"
        f"subprocess.run([sys.executable, '-c', {VERSION!r}], check=True)"
    )
    result = uv(*command.split(), "python", "-c", script, *user.program, "install", "demo")
    assert result.stdout == "1.0\n" and "is a temporary environment of uv's" in result.stderr


@pytest.mark.parametrize("way", ["PYTHONPATH", "another `.pth` file"])
def test_another_venv_that_is_only_on_the_path_is_named(user, way):
    site = site_of(make_venv(user.folder / "image"))
    user.qpkg("install", "demo", "--python", "image")
    if way == "PYTHONPATH":
        user.variables["PYTHONPATH"] = site
    else:
        user.borrow(site)
    user.evaluate(VERSION, code=1)
    (finding,) = user.json("doctor", code=1)
    assert str(site) in finding["message"] and way in finding["message"]
    _, line, _, file, _ = finding["remedy"].split("`")
    write(Path(file), line)
    assert user.evaluate(VERSION) == "1.0" and findings(user) == []


def test_such_a_venv_is_served_once_the_users_own_has_a_package(user, publisher):
    publisher.release("mine")
    user.variables["PYTHONPATH"] = site_of(make_venv(user.folder / "image"))
    user.qpkg("install", "demo", "--python", "image")
    user.qpkg("install", "mine")
    assert user.evaluate(VERSION) == "1.0" and findings(user) == []
    assert_nothing_is_said(user)


@pytest.mark.parametrize("file", ["demo.py", "demo/__init__.py"])
def test_a_copy_from_pip_is_named_with_the_distribution_to_uninstall(user, file):
    pip(user, "install", "--no-index", make_wheel(user, "their_demo", {file: OTHER_COPY}))
    finding = said_by_both(user)
    assert user.evaluate(VERSION) == "other"
    assert finding["level"] == "problem" and f"`{user.site / file}`" in finding["message"]
    uninstall_as_told(user, finding)
    assert user.evaluate(VERSION) == "1.0" and findings(user) == []


def test_in_a_venv_of_uv_s_the_way_out_is_a_command_of_uv_s(user, uv):
    shutil.rmtree(user.venv)
    uv("venv")
    wheel = make_wheel(user, "theirs", {"demo.py": OTHER_COPY})
    uv("pip", "install", "--python", user.python, wheel)
    remedy = said_by_both(user)["remedy"]
    assert remedy in uv("run", "--with", "extra", *user.program, "install", "demo").stderr
    program, *arguments = shlex.split(remedy.split("`")[1])
    assert program == "uv"
    uv(*arguments)
    assert user.evaluate(VERSION) == "1.0" and findings(user) == []


def test_an_editable_copy_is_named_with_its_distribution(user):
    copy = write(user.folder / "src/demo.py", OTHER_COPY)
    wheel = make_wheel(user, "edited", {"__editable__.edited-9.pth": f"{copy.parent}\n"})
    pip(user, "install", "--no-index", wheel)
    assert said_by_both(user)["remedy"].endswith(" -m pip uninstall edited`")
    assert user.evaluate(VERSION) == "other"


def test_a_checkout_that_setuptools_serves_with_a_finder_wins_and_is_named(user):
    write(user.folder / "checkout/demo/__init__.py", OTHER_COPY)
    write(user.folder / "checkout/pyproject.toml", '[project]\nname = "Demo"\nversion = "9"\n')
    build = (
        "import os, setuptools.build_meta as meta; os.chdir('checkout'); meta.build_editable('..')"
    )
    user.run(CACHE / "envs/newest/bin/python", "-c", build)
    pip(user, "install", "--no-index", *user.folder.glob("*.editable-*.whl"))
    assert list(user.site.glob("__editable__*_finder.py"))
    finding = said_by_both(user)
    assert "emo-9.dist-info`, and not qpkg's demo 1.0" in finding["message"]
    assert user.evaluate(VERSION) == "other"
    uninstall_as_told(user, finding)
    assert user.evaluate(VERSION) == "1.0" and findings(user) == []


def test_metadata_that_pip_left_without_its_module_is_named(user):
    stale = write(user.site / "demo-9.dist-info/METADATA", "Name: demo\nVersion: 9\n").parent
    write(user.site / "demo_extras-9.dist-info/METADATA", "Name: demo-extras\nVersion: 9\n")
    assert f"`{stale}`" in said_by_both(user)["message"]
    shutil.rmtree(stale)
    assert findings(user) == []


def test_a_copy_on_pythonpath_is_named_and_its_failure_is_not_blamed_on_ours(user):
    copy = write(user.folder / "scripts/demo.py", "raise SystemExit(1)")
    finding = said_by_both(user, PYTHONPATH="scripts")
    assert str(copy) in finding["message"] and "out of PYTHONPATH" in finding["remedy"]


def test_sync_and_upgrade_name_a_copy_too(user):
    copy = write(user.site / "demo.py", OTHER_COPY)
    user.qpkg("lock", "demo")
    for command in ("sync", "upgrade"):
        assert f"finds `{copy}`" in user.qpkg(command).stderr


def test_a_copy_below_a_namespace_package_is_named(user, publisher):
    recipe = publisher.recipe("spaced", provides={"modules": ["space.spaced"]})
    keys = {**json.loads(recipe.read_text()), "files": {"python/space": ["spaced.py"]}}
    write(recipe, json.dumps(keys))
    built = publisher.json("build", recipe, "--prefix", "none", "--sign", publisher.key)
    publisher.publish(built["path"])
    write(user.site / "space/sibling.py", "")
    copy = write(user.site / "space/spaced.py", "")
    assert (
        f"`import space.spaced` finds `{copy}`" in said_by_both(user, package="spaced")["message"]
    )
    assert user.evaluate("import space.spaced; print(space.spaced.__file__)") == str(copy)
    copy.unlink()
    assert findings(user) == []


def test_an_importer_below_a_namespace_package_counts_as_installed(user, publisher):
    jit = {"name": "fused", "module": "fast", "importers": ["space.inner.native"]}
    jit["fingerprints"] = [f"v2:{'0' * 64}"]
    publisher.release("fast", provides={"modules": ["fast"], "jit": [jit]})
    write(user.site / "space/sibling.py", "")
    assert "and no space" in user.qpkg("install", "fast", "--dry-run").stderr
    write(user.site / "space/inner/native.py", "")
    assert "and no space" not in user.qpkg("install", "fast").stderr


def test_a_copy_in_the_users_site_hides_an_installations_but_not_the_other_way_round(user):
    prefix = user.folder / "installation"
    (prefix / "bin").mkdir(parents=True)
    python = shutil.copy(Path(sys.executable).resolve(), prefix / "bin")
    library = Path(sysconfig.get_path("stdlib"))
    site = prefix / "lib" / library.name / "site-packages"
    site.mkdir(parents=True)
    for entry in set(library.iterdir()) - {library / "site-packages"}:
        (site.parent / entry.name).symlink_to(entry)
    later = write(site / "demo.py", OTHER_COPY)
    assert_nothing_is_said(user, "--python", python, "--user")
    assert user.run(python, "-c", VERSION).stdout == "1.0\n"
    user.qpkg("remove", "demo", "--python", python, "--user")
    earlier = later.rename(site_of(user.folder / "home/.local") / "demo.py")
    assert str(earlier) in said_by_both(user, "--python", python)["message"]
    assert user.run(python, "-c", VERSION).stdout == "other\n"


def test_another_version_that_qpkg_put_earlier_on_the_path_is_a_warning(user, publisher):
    publisher.release("demo", "2.0")
    site = site_of(make_venv(user.folder / "image"))
    user.qpkg("install", "demo<2", "--python", "image")
    finding = said_by_both(user, PYTHONPATH=site)
    assert finding["level"] == "warning" and "another environment" in finding["remedy"]
    assert user.evaluate(VERSION, PYTHONPATH=site) == "1.0"
    write(user.site / "image.pth", f"import site; site.addsitedir({str(site)!a})\n")
    assert_nothing_is_said(user)
    assert user.evaluate(VERSION) == "2.0"


def test_what_comes_later_and_a_bare_folder_hide_nothing(user):
    later = write(user.folder / "later/demo.py", OTHER_COPY)
    write(user.site / "zzz.pth", f"{later.parent}\n")
    write(user.site / "demo/__pycache__/left.pyc", "")
    write(user.site / "demo_extras.py", "")
    assert_nothing_is_said(user)
    assert user.evaluate(VERSION) == "1.0"


@pytest.mark.parametrize("options", [[], ["--system-site-packages"]], ids=["read", "asked"])
def test_a_view_that_keeps_python_from_starting_is_mended(user, options):
    shutil.rmtree(user.venv)
    make_venv(user.venv, *options)
    user.qpkg("install", "demo")
    write(user.site / "qpkg-packages.pth", b"\xff\x81 garbage\n")
    user.evaluate("", code=1)
    assert user.json("doctor", code=1)[0]["check"] == "view"
    user.qpkg("doctor", "--repair")
    assert user.evaluate(VERSION) == "1.0"
