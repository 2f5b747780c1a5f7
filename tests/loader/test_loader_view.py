import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.loader.environments import LOADER, SitePackages, Venv, fingerprint_of, write_source

WHO = "import demo; print(demo.who)"


def test_a_module_of_the_view_imports_like_any_other(venv):
    package = venv.add_module("demo").parent
    write_source(package / "part.py", "who = 'part'")
    write_source(package / "data.txt", "data")
    program = """
        import importlib, pkgutil, demo.part
        importlib.reload(demo)
        print(demo.part.who, pkgutil.get_data("demo", "data.txt"), demo.__path__[0])
        print(type(demo.__loader__).__name__, demo.__spec__.loader is demo.__loader__)
    """
    assert venv.output(program) == f"part b'data' {package}\nSourceFileLoader True"


def test_a_module_imports_without_the_loader_too(venv):
    venv.add_module("demo", "who = 'view'")
    (venv.folder / "qpkg.pth").unlink()
    assert venv.output(f"{WHO}; import sys; print('qpkg_loader' in sys.modules)") == "view\nFalse"


def test_site_looks_for_its_own_modules_in_no_package(venv):
    write_source(venv.add_module("demo").parent.parent / "sitecustomize.py", "print('package')")
    write_source(venv.add_module("other", package="other").parent.parent / "unnamed.py", "who = 1")
    assert venv.output("import unnamed; print(unnamed.who)") == "1"


def test_a_real_module_wins_but_a_bare_folder_does_not(venv):
    venv.add_module("demo", "who = 'view'")
    (venv.work / "demo").mkdir()
    assert venv.output(WHO) == "view"
    write_source(venv.folder / "demo.py", "who = 'real'")
    assert venv.output(WHO) == "real"


def test_starting_imports_one_module_and_registers_one_hook(venv):
    venv.add_module("demo")
    program = f"""
        import site, sys
        modules, hooks = set(sys.modules), len(sys.meta_path)
        for _ in range(2):
            exec({(LOADER / "qpkg.pth").read_text()!r})
        print(set(sys.modules) - modules, len(sys.meta_path) - hooks)
    """
    assert venv.output(program, "-S", PYTHONPATH=str(venv.folder)) == "{'qpkg_loader'} 1"


def test_the_start_file_does_what_the_pth_does(venv):
    venv.add_module("demo", "who = 'view'")
    entry_point = (LOADER / "qpkg.start").read_text().strip()
    program = f"import pkgutil; pkgutil.resolve_name({entry_point!r})(); {WHO}"
    assert venv.output(program, "-S", PYTHONPATH=str(venv.folder)) == "view"


@pytest.mark.parametrize("missing", ["store", "view"])
def test_python_starts_silently_without(venv, missing):
    venv.add_module("demo")
    getattr(venv, missing).rename(venv.work / "gone")
    assert venv.failure("import demo") == "ModuleNotFoundError: No module named 'demo'"


@pytest.mark.parametrize(
    ("view", "words"),
    [
        (b"#qpkg-view\t2\n#module\tdemo\tdemo\t_qpkg/packages/demo-0123/python\n", "a newer qpkg"),
        (b"", "qpkg doctor"),
        (b"\x01\x02", "qpkg doctor"),
    ],
)
def test_a_view_that_cannot_be_understood_is_ignored_with_one_line(venv, view, words):
    venv.add_module("demo")
    venv.view.write_bytes(view)
    done = venv.run("import importlib.util; print(importlib.util.find_spec('demo'))")
    assert done.stdout == "None\n"
    assert words in done.stderr and done.stderr.count("\n") == 1


def test_unknown_and_short_lines_are_passed_over(venv):
    venv.add_lines(("nif", "x"), ("module",), ("jit", "x"), ("",), ("tie", "demo", "moon", "full"))
    venv.add_module("demo", "who = 'view'")
    assert venv.output(WHO) == "view"


def test_a_process_keeps_its_view_until_it_activates(venv):
    venv.add_module("first")
    shutil.copy(venv.view, venv.work / "before")
    venv.add_module("second", package="second")
    venv.view.rename(venv.work / "after")
    (venv.work / "before").rename(venv.view)
    program = f"""
        import os, qpkg_loader
        from importlib.util import find_spec
        os.replace("after", {str(venv.view)!r})
        print(bool(find_spec("first")), bool(find_spec("second")))
        qpkg_loader.activate()
        print(bool(find_spec("first")), bool(find_spec("second")))
    """
    assert venv.output(program) == "True False\nTrue True"


def test_a_change_while_python_starts_leaves_one_state_on_the_path(venv):
    venv.add_module("gone", package="old")
    before = venv.view.read_text()
    venv.lines.clear()
    venv.add_module("demo", "who = 'new'", package="new")
    venv.view.rename(venv.work / "after")
    venv.view.write_text(before)
    change = f"os.path.exists('after') and os.replace('after', {str(venv.view)!a})"
    write_source(venv.folder / "qpkg-racer.pth", f"import os; {change}")
    program = f"{WHO}; from importlib.util import find_spec; print(find_spec('gone'))"
    assert venv.output(program) == "new\nNone"


def test_a_spawned_process_gets_its_own_view_though_it_has_its_parent_s_path(venv):
    old = venv.add_module("demo", "who = 'old'", package="old").parents[1]
    venv.lines.clear()
    venv.add_module("demo", "who = 'new'", package="new")
    assert venv.output(f"import json, sys; sys.path[-1] = {str(old)!r}; {WHO}") == "new"
    assert venv.output(WHO, PYTHONPATH=str(old)) == "old"


def test_another_store_s_folder_on_pythonpath_comes_first(venv, tmp_path):
    venv.add_module("demo", "who = 'own'")
    other = SitePackages(tmp_path / "other").add_module("demo", "who = 'other'")
    assert venv.output(WHO, PYTHONPATH=str(other.parents[1])) == "other"


def test_a_path_that_is_emptied_for_the_first_import_is_whole_again_afterwards(venv):
    venv.add_module("demo", "who = 'view'")
    venv.add_module("tied", package="tied")
    venv.add_lines(("tie", "tied", "python_abi", "cp27"))
    program = "import sys; saved = sys.path[:]; sys.path[:] = saved[:4]; import json"
    program += f"; sys.path[:] = saved; {WHO}; import tied"
    assert venv.failure(program).startswith("view\nImportError: the installed build of tied")


def test_a_module_in_a_namespace_has_its_ties_checked_and_answers_calls(venv):
    venv.add_torch()
    write_source(venv.folder / "space/theirs.py", "")
    venv.add_module("space.ours")
    venv.add_lines(("jit", "op", fingerprint_of("load", sources=[]), "space.ours", "demo"))
    program = "from torch.utils.cpp_extension import load; op = load('op', [])"
    assert venv.output(f"import space.theirs; {program}; print(op.__name__)") == "space.ours"
    theirs = write_source(venv.folder / "space/ours.py", "")
    assert f"hidden by `{theirs}`" in venv.run(program).stderr
    theirs.unlink()
    venv.add_lines(("tie", "demo", "torch", "2.4"))
    assert "needs a release of torch 2.4" in venv.failure("import space.theirs, space.ours")


def test_a_process_outlives_the_removal_of_the_loader(venv):
    program = f"""
        import shutil
        shutil.rmtree({str(venv.folder / "qpkg_loader")!r})
        from torch.utils.cpp_extension import load
        print(load("op", []))
    """
    assert venv.output(program) == "compiled op"


def test_an_environment_can_be_moved_and_reached_through_a_link(venv):
    venv.add_module("demo", "who = 'view'")
    venv.prefix = venv.prefix.rename(venv.work / "moved")
    assert venv.output(WHO) == "view"
    (venv.work / "link").symlink_to(next(venv.prefix.glob("lib/*/site-packages")))
    assert venv.output(f"import site; site.addsitedir('link'); {WHO}", "-S") == "view"


def test_two_stores_are_both_served_and_the_earlier_wins(tmp_path):
    venv = Venv(tmp_path, sys.executable, "--system-site-packages").add_loader()
    base = tmp_path / "user"
    user = SitePackages(base / venv.folder.relative_to(venv.prefix)).add_loader()
    for site, who in ((venv, "venv"), (user, "user")):
        site.add_module("demo", f"who = {who!r}")
        site.add_module(f"only_{who}")
    user.add_lines(("tie", "demo", "python_abi3", "3.8"))
    venv.add_lines(("tie", "other", "python_abi", "cp27"))
    program = f"import only_venv, only_user; {WHO}"
    assert venv.output(program, PYTHONUSERBASE=str(base)) == "venv"


def test_another_hook_that_asks_every_finder_causes_no_loop(venv):
    venv.add_module("demo", "who = 'view'")
    program = f"""
        import sys
        class Asking:
            def find_spec(self, name, path, target=None):
                specs = (one.find_spec(name, path) for one in sys.meta_path if one is not self)
                return next(filter(None, specs), None)
        sys.meta_path.insert(1, Asking())
        {WHO}
    """
    assert venv.output(program) == "view"


def interpreters():
    """This Python, and every other supported one that the machine has."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    found = [*pyenv.glob("versions/3.[89].*/bin/python"), *pyenv.glob("versions/3.1?.*/bin/python")]
    return [sys.executable, *sorted(map(str, found)), *filter(None, [shutil.which("python3-dbg")])]


@pytest.mark.parametrize("python", interpreters())
def test_each_python_takes_both_routes_with_no_write_lock_process_or_socket(tmp_path, python):
    venv = Venv(tmp_path, python).add_loader()
    venv.add_torch()
    abi = venv.output("import sys; print('cp%d%d' % sys.version_info[:2] + sys.abiflags)")
    found = fingerprint_of("load", sources=[])
    venv.add_module("demo")
    venv.add_lines(("jit", "op", found, "demo", "demo"), ("importer", "named"))
    venv.add_lines(("tie", "demo", "python_abi", abi), ("tie", "demo", "torch", "2.5"))
    for name in ("named", "unnamed"):
        text = "from torch.utils.cpp_extension import load\nop = load('op', [])"
        write_source(venv.work / f"{name}.py", text)
    for path in tmp_path.rglob("*"):
        if not path.is_symlink():
            path.chmod(path.stat().st_mode & ~0o222)
    program = f"""
        import os, site, sys
        def audit(event, arguments):
            if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR | os.O_CREAT):
                print("wrote", arguments)
            if event.startswith(("os.", "subprocess.", "socket.", "fcntl.", "sqlite3.")):
                if event != "os.listdir":
                    print(event, arguments)
        sys.addaudithook(audit)
        site.addsitedir({str(venv.folder)!r})
        import named
        print("torch.utils.cpp_extension" in sys.modules)
        import unnamed
        print(named.op.__name__, unnamed.op.__name__)
    """
    assert venv.output(program, "-S", "-Werror") == "False\ndemo demo"
