"""What `qpkg wheels` writes, and what it refuses."""

import base64
import csv
import email
import hashlib
import json
import os
import time
import zipfile

import pytest
from packaging.utils import parse_wheel_filename

from tests.support.files import contents_of, flip_byte, write
from tests.support.sample_builds import CUDA, LINUX, WINDOWS, host_file, publish
from tests.support.wheel_users import export, publish_files

MAC = {"os": "macos", "arch": "aarch64"}
X86 = {"os": "linux", "arch": "x86_64"}


def files_of(wheel):
    with zipfile.ZipFile(wheel) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def about(wheel, name):
    (found,) = [data for path, data in files_of(wheel).items() if path.endswith(f"-info/{name}")]
    return email.message_from_bytes(found)


def refused(user, code, *arguments):
    said = user.refused(code, "wheels", *arguments, "--out", "house")
    assert not (user.folder / "house").exists()
    return said


def test_record_has_the_digest_and_size_of_every_file(user, publisher):
    own = {"odd/__init__.py": b"", "odd/a, b (1).txt": b"text", "odd/big": os.urandom(3 << 20)}
    publish_files(publisher, "odd", {f"python/{path}": data for path, data in own.items()})
    files = files_of(export(user, "odd")["odd"])
    record = "odd-1+qpkg.any.dist-info/RECORD"
    rows = list(csv.reader(files.pop(record).decode().splitlines()))
    assert rows.pop() == [record, "", ""]
    assert {path: files[path] for path in files if ".dist-info/" not in path} == own

    def digest(data):
        return "sha256=" + base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode()[:-1]

    assert rows == [[path, digest(data), str(len(data))] for path, data in files.items()]


@pytest.mark.slow
def test_the_same_builds_give_the_same_bytes(user, publisher):
    text = os.urandom(4 << 20).hex()
    publish_files(publisher, "odd", {"python/odd.py": text})
    first = export(user, "odd", TZ="Asia/Tokyo")["odd"]
    from_cache = export(user, "odd", "--offline", out="other", TZ="America/Lima")["odd"]
    assert first.read_bytes() == from_cache.read_bytes()
    assert {one.date_time for one in zipfile.ZipFile(first).infolist()} == {(1980, 1, 1, 0, 0, 0)}


def test_what_is_installed_neither_matters_nor_changes(user, publisher):
    publish(publisher, "base 1 any")
    user.qpkg("install", "base")
    publish(publisher, "base 2 any")
    before = contents_of(user.venv)
    said = user.qpkg("wheels", "base", "--out", "house")
    assert said.stdout == "house/base-2+qpkg.any-py3-none-any.whl\n"
    assert "note" not in said.stderr
    assert contents_of(user.venv) == before
    assert os.listdir(user.folder / "house") == ["base-2+qpkg.any-py3-none-any.whl"]


def test_dependencies_come_along_and_are_pinned(user, paths):
    wheels = export(user, "conv")
    assert list(wheels) == ["conv", "base"]
    assert about(wheels["conv"], "METADATA").get_all("Requires-Dist") == ["base==1+qpkg.any"]


def test_a_wheel_that_pins_another_build_has_another_name(user, publisher):
    publish(publisher, "base 1 any")
    publish(publisher, "app 1 any", depends={"base": ""})
    first = export(user, "app")["app"]
    publish(publisher, "base 2 any")
    said = user.qpkg("wheels", "app", "--out", "house")
    second = user.folder / said.stdout.split()[0]
    assert first != second and first.exists()
    version = about(second, "METADATA")["Version"]
    assert f"has another build of app too; to get this one, require `app=={version}`" in said.stderr
    assert "another build of base" not in said.stderr


@pytest.mark.parametrize(
    ("manifest", "version"),
    [
        ({"build": "Linux-x86_64.007"}, "1+qpkg.linux.x86.64.7"),
        ({"revision": 2}, "1+qpkg.any.2"),
        ({"version": "1!2.0rc1+cu12"}, "1!2.0rc1+cu12.qpkg.any"),
    ],
)
def test_the_version_names_the_build(user, publisher, manifest, version):
    publish_files(publisher, "my-odd", **manifest)
    wheel = export(user, f"my-odd=={manifest.get('version', 1)}")["my-odd"]
    assert wheel.name == f"my_odd-{version}-py3-none-any.whl"
    assert (
        str(parse_wheel_filename(wheel.name)[1]) == about(wheel, "METADATA")["Version"] == version
    )


def export_for(user, publisher, requires, **host):
    """Of a build with these requirements, for a host that just meets them."""
    publish_files(publisher, "odd", requires=requires)
    host = {key: value for key, value in {**requires, **host}.items() if value is not None}
    write(user.folder / "host.json", json.dumps({"format": 1, **host}))
    said = user.qpkg("wheels", "odd", "--host", "host.json", "--out", "house")
    return user.folder / said.stdout.strip(), said.stderr


@pytest.mark.parametrize(
    ("requires", "tag"),
    [
        ({**X86, "glibc": "2.28", "python_abi": "cp312"}, "cp312-cp312-manylinux_2_28_x86_64"),
        ({**X86, "glibc": "2.2.5", "python_abi": "cp314t"}, "cp314-cp314t-manylinux_2_17_x86_64"),
        ({"os": "linux", "arch": "aarch64", "musl": "1.2"}, "py3-none-musllinux_1_2_aarch64"),
        (X86, "py3-none-linux_x86_64"),
        ({**WINDOWS, "python_abi": "cp311"}, "cp311-cp311-win_amd64"),
        ({"os": "windows", "arch": "x86"}, "py3-none-win32"),
        ({**MAC, "macos": "13.3"}, "py3-none-macosx_13_0_arm64"),
        ({"os": "macos", "arch": "x86_64", "macos": "10.15"}, "py3-none-macosx_10_15_x86_64"),
    ],
)
def test_tags_say_what_the_build_requires(user, publisher, requires, tag):
    wheel, _ = export_for(user, publisher, requires)
    assert wheel.name == f"odd-1+qpkg.any-{tag}.whl"
    assert (about(wheel, "WHEEL")["Tag"], about(wheel, "WHEEL")["Root-Is-Purelib"]) == (
        tag,
        "false",
    )


def test_tags_are_the_builds_and_not_the_hosts(user, publisher):
    requires = {**X86, "glibc": "2.28", "python_abi3": "3.9"}
    host = {"glibc": "2.39", "python_abi3": None, "python_abi": "cp313"}
    wheel, _ = export_for(user, publisher, requires, **host)
    assert wheel.name.endswith("-cp39-abi3-manylinux_2_28_x86_64.whl")


@pytest.mark.parametrize(
    ("key", "value", "torch", "required"),
    [
        ("torch", "2.5", "2.5.1", "torch==2.5.*"),
        ("torch_exact", "2.6.0a0+df5bbc0", "2.6.0a0+df5bbc0", "torch==2.6.0a0"),
        ("torch_stable", "2.10", "2.12.0", "torch>=2.10"),
    ],
)
def test_torch_is_a_dependency(user, publisher, key, value, torch, required):
    wheel, _ = export_for(user, publisher, {key: value}, **{**X86, key: None, "torch": torch})
    assert about(wheel, "METADATA").get_all("Requires-Dist") == [required]


def test_one_note_tells_what_no_wheel_can_require(user, publisher):
    requires = {**X86, **CUDA, "cpu": ["avx2", "fma"], "torch_cxx11_abi": False}
    host = {"cuda": None, "cuda_driver": "12.4", "gpus": ["8.0"], "torch": "2.5.1"}
    _, said = export_for(user, publisher, requires, **host)
    (note,) = [line for line in said.splitlines() if "cannot check" in line]
    (wheel,) = user.json("wheels", "odd", "--host", "host.json", "--out", "house")
    assert sorted(wheel["unchecked"]) == [
        "a driver for CUDA 12 and a GPU that runs sm_80",
        "a processor with avx2, fma",
        "a torch with the pre-C++11 ABI",
    ]
    assert all(phrase in note for phrase in wheel["unchecked"])


def test_host_and_backend_pick_the_build(user, paths):
    def conv(host, *options):
        return export(user, "conv", "--host", host_file(user, host), *options)["conv"]

    assert conv("laptop").name.endswith("-win_amd64.whl")
    assert files_of(conv("cluster"))["conv.py"] == b"build = '2 linux-cuda'"
    assert files_of(conv("cluster", "--backend", "cpu"))["conv.py"] == b"build = '2 linux'"


def test_licences_are_kept_and_what_is_left_out_is_named(user, publisher):
    paths = "LICENSE", "include/a.h", "include/b.h", "lib/libodd.so", "python/odd/libodd.so"
    publish_files(publisher, "odd", {path: path for path in paths})
    said = user.qpkg("wheels", "odd", "--out", "house")
    files = files_of(user.folder / said.stdout.strip())
    assert files["odd-1+qpkg.any.dist-info/licenses/LICENSE"] == b"LICENSE"
    assert [path for path in files if "-info/" not in path] == ["odd/libodd.so"]
    assert "the wheel of odd leaves out its `include`, `lib`" in said.stderr


@pytest.mark.parametrize(
    ("paths", "reason"),
    [
        (["lib/libodd.so"], "it has nothing for Python"),
        (["lib/libodd.so.1", "python/odd.py"], "its Python code may load `lib/libodd.so.1`"),
        (["python/weights.pth"], "`python/weights.pth`, which would mean something else"),
        (["python/odd-1.data/scripts/pip"], "which would mean something else"),
    ],
)
def test_a_package_that_cannot_work_from_a_wheel_is_refused(user, publisher, paths, reason):
    publish(publisher, "base 1 any")
    publish_files(publisher, "odd", dict.fromkeys(paths, "odd"))
    said = refused(user, 1, "base", "odd")
    assert reason in said and "could not make a wheel of odd 1" in said
    assert "`qpkg install odd`" in said


def test_wheels_that_would_overwrite_each_other_are_refused(user, publisher):
    for name, table in ("one", "1"), ("same", "1"), ("two", "2"):
        publish_files(publisher, name, {f"python/{name}.py": "", "python/table": table})
    assert "would each install another `table`" in refused(user, 1, "one", "two")
    assert list(export(user, "one", "same")) == ["one", "same"]


def test_a_platform_with_no_tag_is_refused(user, publisher):
    publish_files(publisher, "odd", requires={"os": "linux"})
    assert "wheels have no name for its platform" in refused(user, 1, "odd")


def publish_borrower(publisher, *lenders, **manifest):
    borrows = ["python/top/libone.so", "python/top/sub/libone.so"]
    depends = dict.fromkeys(lenders, "")
    files = {"python/top/__init__.py": ""}
    publish_files(publisher, "top", files, borrows=borrows, depends=depends, **manifest)


def test_a_borrower_gets_the_libraries_and_requirements_of_its_lenders(user, publisher):
    lent = {"include/one.h": "", "lib/libone.so": "one", "lib/libtwo.so.2": "two"}
    publish_files(publisher, "one", lent, requires={**X86, "glibc": "2.28", "cpu": ["avx2"]})
    publish_files(publisher, "data", {"share/table": ""})
    publish_borrower(publisher, "one", "data", requires={**X86, "glibc": "2.17", "cpu": ["fma"]})
    host = {"format": 1, **X86, "glibc": "2.31", "cpu": ["avx2", "fma"]}
    write(user.folder / "host.json", json.dumps(host))
    said = user.qpkg("wheels", "top", "--host", "host.json", "--out", "house")
    (wheel,) = (user.folder / "house").iterdir()
    assert {path: data for path, data in files_of(wheel).items() if ".so" in path} == {
        "top/libone.so": b"one",
        "top/libtwo.so.2": b"two",
        "top/sub/libone.so": b"one",
        "top/sub/libtwo.so.2": b"two",
    }
    assert wheel.name.endswith("-manylinux_2_28_x86_64.whl")
    assert about(wheel, "METADATA")["Requires-Dist"] is None
    assert "a processor with fma, avx2" in said.stderr
    assert "data has nothing for Python, and is left out" in said.stderr
    assert "one has nothing" not in said.stderr


@pytest.mark.parametrize(
    ("libraries", "reason"),
    [
        (["libtwo.so", "libthree.so"], "it needs `libone.so`, and no package"),
        (["libone.so", "libone.so"], "it has another `top/libone.so` than"),
    ],
)
def test_libraries_that_are_missing_or_clash_are_refused(user, publisher, libraries, reason):
    for name, library in zip(["one", "two"], libraries):
        publish_files(publisher, name, {f"lib/{library}": name}, requires=LINUX)
    publish_borrower(publisher, "one", "two")
    assert reason in refused(user, 1, "top")


@pytest.mark.parametrize("offset", [10, -10])
@pytest.mark.slow
def test_a_damaged_archive_writes_no_wheel(user, publisher, offset):
    publish(publisher, "app 1 any", depends={"base": ""})
    (archive,) = publish(publisher, "base 1 any", size=9 << 20).values()
    flip_byte(publisher.registry / archive, offset)
    assert "base 1 (any)" in refused(user, 4, "app")
    mine = write(user.folder / "house/mine.whl", "mine")
    user.qpkg("wheels", "app", "--out", "house", code=4)
    assert list(mine.parent.iterdir()) == [mine]


@pytest.mark.slow
def test_a_write_that_fails_leaves_nothing(user, publisher):
    publish_files(publisher, "odd", {"python/odd.py": os.urandom(1 << 20).hex() * 4})
    export(user, "odd", out="first")
    limited = "/bin/sh", "-c", 'trap "" XFSZ; ulimit -f 2048; exec "$@"', "sh", *user.program
    said = user.run(*limited, "wheels", "odd", "--out", "house", code=1).stderr
    assert "File too large" in said and not (user.folder / "house").exists()


def test_a_file_that_is_there_is_never_replaced(user, paths):
    wheels = export(user, "conv")
    inode = wheels["base"].stat().st_ino
    assert export(user, "conv") == wheels and wheels["base"].stat().st_ino == inode
    wheels["conv"].unlink()
    flip_byte(wheels["base"], 100)
    before = contents_of(user.folder / "house")
    said = user.refused(1, "wheels", "conv", "--out", "house")
    assert f"{wheels['base'].name}` is there already, with other contents" in said
    assert contents_of(user.folder / "house") == before


def test_only_old_drafts_are_swept_away(user, paths):
    names = [".qpkg-wheels-" + ending for ending in ("0" * 16, "mine", "1" * 16)]
    old, mine, young = (write(user.folder / "house" / name / "a.whl").parent for name in names)
    for folder in old, mine:
        os.utime(folder, (time.time() - 2 * 86400,) * 2)
    export(user, "base")
    assert (old.exists(), mine.exists(), young.exists()) == (False, True, True)


def test_mistakes_in_the_command_are_named(user, paths):
    assert "`base` is asked for twice" in refused(user, 2, "base==1", "base==2")
    assert "conv" in refused(user, 3, "comv")
    assert "needs `--out DIR`" in user.refused(2, "wheels", "base")
    mine = write(user.folder / "house", "mine")
    assert "is not a folder" in user.refused(2, "wheels", "base", "--out", "house")
    assert mine.read_text() == "mine"
