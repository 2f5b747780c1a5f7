"""Paths as Windows users write them."""

import shutil

from tests.support.wine import WindowsUser


def test_backslashes_drive_letters_and_case_name_the_same_environment(user, publisher):
    publisher.release("demo")
    user.qpkg("install", "demo", "--python", r".\.venv\Scripts\python.exe")
    whole = user.machine.path(user.venv)
    for choice in (
        ("--python", r".VENV\scripts\PYTHON"),
        ("--python", whole.lower() + "\\"),
        ("--prefix", "\\\\?\\" + whole),
        ("--prefix", whole[2:]),
        ("--prefix", r"C:..\elsewhere\.." + f"\\{user.folder.name}/.venv"),
    ):
        assert [build["name"] for build in user.json("list", *choice)] == ["demo"], choice
    path = user.qpkg("path", "demo").stdout
    assert path.startswith("C:/users/Jürgen 测试/My projects/")
    assert "no program at" in user.refused(2, "list", "--python", r"none\python.exe")


def test_a_registry_and_an_environment_on_a_share(bare_user, publisher, tmp_path):
    publisher.release("demo")
    server = bare_user.machine.prefix / "dosdevices/unc/server"
    server.mkdir(parents=True)
    (server / "share").symlink_to(tmp_path)
    bare_user.trust(publisher, url=r"\\server\share\publisher\registry")
    bare_user.qpkg("install", "demo", "--prefix", r"\\server\share\new\tools")
    assert list(tmp_path.glob("new/tools/var/qpkg/packages/demo-*/python/demo.py"))
    assert (tmp_path / "new/tools/var/qpkg/history.db").stat().st_size > 0
    assert "//server/share/publisher/registry" in bare_user.qpkg("registry", "list").stdout
    said = bare_user.qpkg("install", "demo", "--prefix", r"\\server\gone\tools", code=1).stderr
    assert "may not write" in said


def test_paths_beyond_260_characters(bare_user, publisher):
    publisher.release("demo")
    deep = bare_user.folder.joinpath(*["很长的名字 " * 9 + "x"] * 6)
    assert len(bare_user.machine.path(deep)) > 360
    bare_user.variables["QPKG_HOME"] = deep / "home"
    bare_user.trust(publisher)
    bare_user.qpkg("install", "demo", "--prefix", deep)
    assert list(deep.glob("var/qpkg/packages/demo-*/python/demo.py"))
    bare_user.qpkg("rollback", "--prefix", deep)
    assert bare_user.json("list", "--prefix", deep) == []


def test_python_gets_a_deep_package_by_its_long_form(bare_user, python311, publisher):
    publisher.release("demo")
    user = WindowsUser(bare_user.machine, bare_user.folder / ("x" * 100)).make_venv(python311)
    user.trust(publisher).qpkg("install", "demo")
    assert user.evaluate("import demo; print(demo.__file__)").startswith("\\\\?\\C:\\users\\")
    script = "import importlib.metadata as m\nfor d in m.distributions(): print(d.locate_file(''))"
    (folder,) = user.evaluate(script).splitlines()
    assert folder.startswith("\\\\?\\C:\\users\\")


def test_a_publisher_works_with_backslashes_and_prints_a_line_to_paste(bare_user, publisher):
    built = publisher.build("demo")
    (bare_user.folder / "dist").mkdir()
    shutil.copy(built, bare_user.folder / "dist/demo.qpkg")
    bare_user.qpkg("keygen", r"keys\mine", "--no-password")
    # Wine turns the right of other users to read a file into this bit.
    others = {path.suffix: path.stat().st_mode & 0o004 for path in bare_user.folder.glob("keys/*")}
    assert others == {".key": 0, ".pub": 0o004}
    key = ("--key", r"keys\mine.key")
    bare_user.qpkg("sign", r"dist\demo.qpkg", *key)
    assert "\tfile:demo.qpkg\t" in (bare_user.folder / "dist/demo.qpkg.minisig").read_text()
    bare_user.qpkg("install", r"dist\demo.qpkg", "--signer", r"keys\mine.pub", "--prefix", "first")

    bare_user.qpkg("repo", "init", r"out\site", *key)
    line = bare_user.qpkg("publish", r"out\site", r"dist\demo.qpkg", *key).stdout
    _, folder, fingerprint = line.split('"')
    assert line.startswith('qpkg registry add site "C:/users/Jürgen 测试/')
    bare_user.qpkg("registry", "add", "site", f"file:///{folder}", *fingerprint.split())
    assert " + demo 1.0" in bare_user.qpkg("install", "demo", "--prefix", "second").stderr


def test_a_device_is_not_read_as_a_file(bare_user):
    assert "not a regular file" in bare_user.qpkg("host", "--host", "NUL", code=1).stderr
