"""`qpkg build FILE.whl`, and what becomes of such a package."""

import base64
import hashlib
import json
import stat
import zipfile

import pytest

from tests.support.archives import files_in, manifest_of
from tests.support.commands import output_of
from tests.support.files import write
from tests.support.wheel_users import export, install

LINUX = "py3-none-linux_x86_64"
SCRIPT = "#!/bin/sh\necho ran\n"
DETAILS = """Summary: A demo
License: BSD
Keywords: int4, low bit
Requires-Python: >=3.99
Requires-Dist: absent[fast] (>=1, <2)
Requires-Dist: old>=2
Requires-Dist: present>=1; sys_platform == "linux"
Requires-Dist: elsewhere; sys_platform == "win32"
Requires-Dist: further; extra == "test"

Version: 9
"""


def wheel(folder, files, tag="py3-none-any", version="1.0", details="", name="My.Demo", after=None):
    """Files that start with `#!` get the run bit. `after` changes them once RECORD is written."""
    stem = f"{name.replace('.', '_')}-{version}"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{details}"
    files = {**files, "INFO/METADATA": metadata, "INFO/WHEEL": f"Wheel-Version: 1.0\nTag: {tag}\n"}

    def spelt(files):
        return {
            path.replace("INFO/", f"{stem}.dist-info/").replace("DATA/", f"{stem}.data/"): (
                data.encode() if isinstance(data, str) else data
            )
            for path, data in files.items()
        }

    files = spelt(files)
    digests = {path: hashlib.sha256(data).digest() for path, data in files.items()}
    lines = [f'"{k}",sha256={base64.urlsafe_b64encode(digests[k]).decode()[:-1]},' for k in files]
    files.update(spelt({"INFO/RECORD": "\r\n".join(lines), **(after or {})}))
    path = folder / f"{stem}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as packed:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            kind = stat.S_IFLNK if name.endswith("link") else stat.S_IFREG
            entry.external_attr = (kind | (0o755 if (data or b"")[:2] == b"#!" else 0o644)) << 16
            if data is not None:
                packed.writestr(entry, data)
    return path


@pytest.fixture
def packer(maintainer):
    return maintainer.make_venv()


def packed(packer, *arguments, **keys):
    return packer.make(wheel(packer.folder, *arguments, **keys))["path"]


def refusal(packer, *arguments, **keys):
    said = packer.qpkg("build", wheel(packer.folder, *arguments, **keys), code=1).stderr
    assert not (packer.folder / "dist").exists()
    return said


def test_a_package_is_what_its_wheel_says(packer):
    files = ["demo/__init__.py", "demo/inner/a,b.py", "single.py", "space/one/__init__.py"]
    files += ["space/two.py", "demo.libs/x.so", "tests/__init__.py", "DATA/platlib/moved.py"]
    archive = packed(packer, dict.fromkeys(files, ""), details=DETAILS)
    manifest = manifest_of(archive)
    assert archive.name == "my-demo-1.0-any.qpkg"
    assert (manifest["summary"], manifest["license"]) == ("A demo", "BSD")
    assert manifest["keywords"] == ["int4", "low bit"]
    assert manifest["provides"]["modules"] == ["demo", "moved", "single", "space.one", "space.two"]
    assert {"python/demo.libs/x.so", "python/moved.py"} <= set(files_in(archive))


def test_a_classifier_names_the_licence_where_the_field_does_not(packer):
    for field in "UNKNOWN", "The whole text\n  " * 9 + "ends":
        details = f"License: {field}\nClassifier: License :: OSI Approved :: MIT License\n"
        archive = packed(packer, {"demo.py": ""}, details=details)
        assert manifest_of(archive)["license"] == "MIT License"


def test_tags_become_requirements_on_any_machine(packer):
    linux = {"os": "linux", "arch": "aarch64"}
    expected = {
        "py2.py3-none-any": {},
        "cp312-cp312-win_amd64": {"os": "windows", "arch": "x86_64", "python_abi": "cp312"},
        "cp39-abi3-macosx_11_0_arm64": {"os": "macos", "arch": "aarch64", "python_abi3": "3.9"},
        "cp313-cp313t-manylinux2014_aarch64.linux_aarch64": {**linux, "python_abi": "cp313t"},
    }
    wheels = [wheel(packer.folder, {"demo.py": ""}, tag) for tag in expected]
    archives = [packer.folder / built["path"] for built in packer.json("build", *wheels)]
    assert [manifest_of(one)["requires"] for one in archives] == list(expected.values())


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"after": {"demo.py": "changed"}}, "`demo.py` is not as its RECORD says"),
        ({"after": {"demo.py": None}}, "it lacks `demo.py`"),
        ({"after": {"more.py": ""}}, "which its RECORD does not list"),
        ({"after": {"INFO/RECORD": None}}, "dist-info/RECORD`"),
        ({"after": {"INFO/RECORD": "demo.py"}}, "is not `PATH,DIGEST,SIZE`"),
        ({"after": {"other-1.dist-info/METADATA": ""}}, "it has both"),
        ({"after": {"../out.py": ""}}, "is not inside it"),
        ({"after": {"link": "demo.py"}}, "`link` is a link"),
        ({"version": "one"}, "could not read its METADATA"),
        ({"tag": "py3-none-pyodide_2024_0_wasm32"}, "does not know the platform"),
        ({"tag": "pp310-pypy310_pp73-linux_x86_64"}, "qpkg serves CPython 3"),
        ({"tag": "renamed"}, "does not end in a wheel's tags"),
        ({"tag": "py3-none-any (1)"}, "give it its name back"),
    ],
)
def test_a_faulty_wheel_is_refused(packer, keys, said):
    assert said in refusal(packer, {"demo.py": ""}, **keys)


def test_mistakes_on_the_command_line_are_named(packer):
    path = wheel(packer.folder, {"demo.py": ""}, version="1.0+cpu")
    other = wheel(packer.folder, {"demo.py": "other = 1"}, version="1.0+cu124")
    assert "takes no `--cell`" in packer.qpkg("build", path, "--cell", "any", code=2).stderr
    assert "one recipe, or any number of wheels" in packer.qpkg("build", path, ".", code=2).stderr
    assert "would replace" in packer.qpkg("build", path, other, code=1).stderr
    assert files_in(packer.folder / "dist/my-demo-1.0-any.qpkg")["python/demo.py"] == b""
    assert "No such file" in packer.qpkg("build", "absent.whl", code=1).stderr
    write(path, "<html>")
    assert "it is not a zip" in packer.qpkg("build", path, code=1).stderr


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    """One that calls torch's stable ABI, and one that calls its C++."""
    folder = tmp_path_factory.mktemp("libraries")
    symbols = {"stable": "aoti_torch_check", "cxx": "_ZN3c105ErrorD1Ev"}
    torch = write(folder / "torch.c", "".join(f"void {one}(void) {{}}" for one in symbols.values()))
    compiler = "cc", "-shared", "-fPIC", "-nostdlib"
    output_of(*compiler, torch, "-o", folder / "libtorch_cpu.so")
    for name, symbol in symbols.items():
        source = write(folder / "a.c", f"void {symbol}(void); void run(void) {{ {symbol}(); }}")
        output_of(*compiler, source, f"-L{folder}", "-ltorch_cpu", "-o", folder / name)
    return {
        name: {"demo/__init__.py": "", "demo/lib.so": (folder / name).read_bytes()}
        for name in symbols
    }


def ties_of(archive):
    return {k: v for k, v in manifest_of(archive)["requires"].items() if k.startswith("torch")}


@pytest.mark.parametrize(
    ("use", "requirement", "version", "ties"),
    [
        ("cxx", "torch (==2.5.1)", "1.0", {"torch": "2.5"}),
        ("cxx", "torch>=2.5,<2.6", "1.0", {"torch": "2.5"}),
        ("cxx", "torch==2.9.0.dev20250101", "1.0", {"torch_exact": "2.9.0.dev20250101"}),
        ("cxx", "torch>=2", "1.0+cu12torch2.10cxx11abitrue", {"torch": "2.10"}),
        ("cxx", "torch==2.1.0; sys_platform == 'win32'", "1.0+pt25cpu", {"torch": "2.5"}),
        ("cxx", "torch", "1.0+pt210cu128", {"torch": "2.10"}),
        ("stable", "torch<3,>=2.11.0", "1.0", {"torch_stable": "2.11"}),
        ("stable", "torch~=2.11.0", "1.0", {"torch": "2.11"}),
    ],
)
def test_a_wheel_that_links_torch_requires_the_one_that_it_names(
    packer, libraries, use, requirement, version, ties
):
    archive = packed(packer, libraries[use], LINUX, version, f"Requires-Dist: {requirement}\n")
    assert ties_of(archive) == ties and manifest_of(archive)["version"] == "1.0"


def test_a_wheel_that_names_no_torch_requires_that_of_the_environment(packer, libraries):
    assert "does not say which one" in refusal(packer, libraries["cxx"], LINUX)
    unclear = "1.0+torch250cu124"
    assert "does not say which one" in refusal(packer, libraries["cxx"], LINUX, unclear)
    packer.use_torch("torch2.1")
    newer = "Requires-Dist: torch>=2.11\n"
    assert "this environment has 2.1.0" in refusal(packer, libraries["cxx"], LINUX, details=newer)
    for use, key in ("cxx", "torch"), ("stable", "torch_stable"):
        said = packer.qpkg("build", wheel(packer.folder, libraries[use], LINUX))
        assert "will require this environment's: 2.1" in said.stderr
        assert ties_of(packer.folder / said.stdout.strip()) == {key: "2.1"}
    assert ties_of(packed(packer, {"demo.py": ""}, details=newer)) == {}


WHOLE = {
    "demo/__init__.py": "def main():\n    print('main')\n",
    "demo/tool": SCRIPT,
    "DATA/scripts/hello": "#!python\nprint('hello')\n",
    "DATA/data/share/notes.txt": "notes",
    "hook.pth": "import sys; sys.hooked = True\n",
    "INFO/entry_points.txt": "[console_scripts]\ndemo-main = demo:main\n[demo.plugins]\na = demo\n",
}


def test_what_an_install_does_not_use_is_named(packer):
    said = packer.qpkg("build", wheel(packer.folder, WHOLE)).stderr
    assert "will not run `hook.pth`" in said and "leaves out `demo-main`\n" in said
    assert "`data/`, `bin/`" in said


def test_scripts_keep_their_run_bit_and_doctor_restores_it(packer, user):
    packer.publish(packed(packer, WHOLE))
    user.qpkg("install", "my-demo")
    (package,) = user.store.glob("packages/my-demo-*")
    runnable = [
        path for path in package.rglob("*") if path.is_file() and path.stat().st_mode & 0o111
    ]
    assert sorted(path.name for path in runnable) == ["hello", "tool"]
    assert user.run(package / "bin/hello", PATH=user.python.parent).stdout == "hello\n"
    (package / "python/demo/tool").chmod(0o644)
    said = user.qpkg("doctor", code=1)
    assert "`python/demo/tool` has lost its run bit" in said.stdout + said.stderr
    user.qpkg("doctor", "--repair")
    assert user.run(package / "python/demo/tool").stdout == "ran\n"


def test_an_install_names_what_the_environment_lacks(packer, user):
    for name in "old", "present":
        write(user.site / f"{name}-1.5.dist-info/METADATA", f"Name: {name}\nVersion: 1.5\n")
    packer.publish(packed(packer, {"demo.py": ""}, version="1.0+cpu", details=DETAILS))
    said = user.qpkg("install", "my-demo").stderr
    assert "lacks: `absent[fast]>=1,<2`, `old>=2` (it has 1.5). " in said
    assert "`pip install 'absent[fast]>=1,<2' 'old>=2'`" in said
    assert "my-demo is for Python >=3.99" in said
    script = """import importlib.metadata as m, json
found = [d for d in m.distributions() if "emo" in d.name]
print(json.dumps([[d.version, len(d.requires), d.read_text("INSTALLER")] for d in found]))"""
    assert json.loads(user.evaluate(script)) == [["1.0+cpu", 5, "qpkg\n"]]
    user.qpkg("doctor")


@pytest.mark.slow
def test_such_a_package_becomes_a_whole_wheel_again(packer, user):
    details = "Requires-Dist: further; extra == 'test'\n\nIts description.\n"
    packer.publish(packed(packer, WHOLE, details=details))
    with zipfile.ZipFile(export(user, "my-demo")["my-demo"]) as written:
        assert len(set(written.namelist())) == len(written.namelist())
    install(user, "my-demo")
    commands = user.venv / "bin/hello", user.venv / "bin/demo-main", user.site / "demo/tool"
    outputs = [user.run(command, PATH=user.python.parent).stdout for command in commands]
    assert outputs == ["hello\n", "main\n", "ran\n"]
    assert (user.venv / "share/notes.txt").read_text() == "notes"
    script = """import importlib.metadata as m, sys
one = m.distribution("my-demo")
print(sys.hooked, one.version, one.requires, one.metadata.get_payload())"""
    said = "True 1.0+qpkg.any [\"further; extra == 'test'\"] Its description."
    assert user.evaluate(script) == said
