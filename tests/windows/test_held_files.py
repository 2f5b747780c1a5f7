"""Files that a running Python or a virus scanner has open."""

import sqlite3
from contextlib import closing

from tests.support.wine import tell
from tests.windows.native_package import release_native

# As a scanner does: others may read the file, but not replace or remove it.
STORE = ".venv/Lib/site-packages/_qpkg"
VIEW = ".venv/Lib/site-packages/qpkg-packages.pth"
SCANNER = """
import _winapi, threading
def hold(path, share=1):
    return _winapi.CreateFile(path, _winapi.GENERIC_READ, share, 0, _winapi.OPEN_EXISTING, 0, 0)
"""


def age_history(user):
    with closing(sqlite3.connect(user.store / "history.db")) as database, database:
        database.execute("UPDATE generations SET last_current = 0")


def test_a_loaded_package_stays_whole_until_a_change_finds_it_free(user, publisher):
    release_native(publisher, 1)
    publisher.release("demo")
    user.qpkg("install", "native")
    (folder,) = user.store.glob("packages/native-*")
    files = {path for path in folder.rglob("*") if path.is_file()}
    running = user.keep_running("import native")
    user.qpkg("remove", "native")
    for command in ("install", "remove", "install"):
        age_history(user)
        assert "tidying" not in user.qpkg(command, "demo").stderr
    assert all(path.is_file() for path in files)
    running.communicate()
    user.qpkg("remove", "demo")
    assert not folder.exists() and not (user.store / "staging").exists()


def test_a_loaded_package_can_be_removed_and_installed_again(user, publisher):
    release_native(publisher, 1)
    user.qpkg("install", "native")
    (library,) = user.store.glob("packages/*/python/number.dll")
    before = library.stat().st_ino
    running = user.keep_running("import native")
    user.qpkg("remove", "native")
    user.qpkg("install", "native")
    assert library.stat().st_ino == before
    assert user.evaluate("import native; print(native.number())") == "1"
    running.communicate()


def test_a_scanner_is_waited_for_but_not_for_ever(user, publisher):
    publisher.release("demo")
    publisher.release("other")
    user.qpkg("install", "demo")
    scanner = user.keep_running(SCANNER + f"view = hold('{VIEW}')")
    said = user.qpkg("install", "other", code=1).stderr
    assert "could not put in place" in said and "another program has it open" in said
    assert user.installed() == {"demo": "1.0"}

    leave = "threading.Timer(0.5, _winapi.CloseHandle, [view]).start(); print('leaving')"
    installing = user.start(*user.program, "install", "other")
    while not any(user.store.glob("staging/*/*.pth")):
        assert installing.poll() is None, installing.communicate()
    assert tell(scanner, leave) == "leaving"
    installing.communicate()
    scanner.communicate()
    assert user.installed() == {"demo": "1.0", "other": "1.0"}


def test_a_leftover_that_is_held_waits_for_the_next_change(user, publisher):
    publisher.release("demo")
    old = "staging/qpkg-0123456789abcdef"
    (user.store / old).mkdir(parents=True)
    for name in ("held", "later"):
        (user.store / old / name).write_text("")
    scanner = user.keep_running(SCANNER + f"hold('{STORE}/{old}/held')")
    assert "tidying" not in user.qpkg("install", "demo").stderr
    assert [path.name for path in user.store.glob(f"{old}/*")] == ["held"]
    scanner.communicate()
    user.qpkg("remove", "demo")
    assert not (user.store / "staging").exists()


def test_the_loader_waits_for_a_view_that_is_being_replaced(user, publisher):
    publisher.release("demo")
    user.qpkg("install", "demo")
    script = (
        f"threading.Timer(0.2, _winapi.CloseHandle, [hold('{VIEW}', 0)]).start()\n"
        "import qpkg_loader; qpkg_loader.activate()\n"
        "import demo; print(demo.version)"
    )
    assert user.evaluate(SCANNER + script) == "1.0"


def test_a_change_waits_for_the_lock_which_dies_with_its_owner(user, publisher):
    publisher.release("demo")
    user.qpkg("install", "demo")
    holder = user.keep_running(
        "import msvcrt, os\n"
        f"lock = os.open('{STORE}/lock', os.O_RDWR)\n"
        "os.lseek(lock, 1 << 32, os.SEEK_SET)\n"
        "msvcrt.locking(lock, msvcrt.LK_NBLCK, 1)"
    )
    removing = user.start(*user.program, "remove", "demo")
    assert any(line.startswith("Waiting for process ") for line in removing.stderr)
    assert user.installed() == {"demo": "1.0"}
    tell(holder, "os.kill(os.getpid(), 9)")
    holder.communicate()
    removing.communicate()
    assert removing.returncode == 0 and user.installed() == {}
