"""What keeps a Python on Windows from seeing a package."""

from tests.support.files import write

VERSION = "import demo; print(demo.version)"


def test_an_embeddable_python_is_told_which_line_to_add(bare_user, publisher):
    publisher.release("demo")
    folder = bare_user.folder / "embedded"
    python = bare_user.machine.install_plain_python("python3.11", folder)
    override = write(folder / "python311._pth", "Lib\r\nDLLs\r\n.\r\n#import site\r\n")
    said = bare_user.trust(publisher).qpkg("install", "demo", "--python", python).stderr
    assert "add the line `import site` to `" in said and "embedded/python311._pth`" in said
    bare_user.evaluate(VERSION, python, code=1)
    write(override, override.read_bytes().replace(b"#", b""))
    assert bare_user.evaluate(VERSION, python) == "1.0"
    assert bare_user.json("doctor", "--python", python) == []


def test_a_copy_from_pip_is_named_with_its_distribution(new_user, publisher):
    publisher.release("demo")
    write(new_user.site / "demo/__init__.py", "version = 'other'")
    write(new_user.site / "theirs-9.dist-info/RECORD", "other.py,,\r\ndemo/__init__.py,,\r\n")
    assert " -m pip uninstall theirs`" in new_user.trust(publisher).qpkg("install", "demo").stderr
    assert new_user.evaluate(VERSION) == "other"
