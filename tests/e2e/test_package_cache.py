"""A package is fetched once and stored once for all of a user's environments."""

import os
import shutil
import stat
import subprocess
import zipfile

import pytest

from tests.support.archives import archive_with, files_in
from tests.support.disk_use import (
    SIZE,
    copies_in,
    in_venv,
    overwrite,
    overwrite_and_put_the_time_back,
    package_cache,
    publish_large,
    weights_in,
)
from tests.support.files import write
from tests.support.forged_registry import ForgedRegistry
from tests.support.paths import QPKG_RELEASE
from tests.support.publisher import Publisher

pytestmark = pytest.mark.slow


@pytest.fixture
def archive(publisher):
    return publish_large(publisher)


@pytest.fixture
def weights(archive):
    return files_in(archive)["weights"]


@pytest.fixture
def user(new_user, publisher, faulty_server, archive):
    """`faulty_server.asked` lists the requests for archives."""
    faulty_server.ending = ".qpkg"
    return new_user.trust(publisher, url=faulty_server.url)


def install_in(user, name, *options, package="big"):
    user.qpkg("install", package, *in_venv(user, name), *options)
    return weights_in(user.folder / name)


def reads_weights(user, name, package="big"):
    """Whether an install into that venv reads the file."""
    strace = (shutil.which("strace"), "-fy", "-e", "trace=read,mmap", "-o", "trace")
    user.run(*strace, QPKG_RELEASE, "install", package, *in_venv(user, name))
    return "/weights>" in (user.folder / "trace").read_text()


def test_further_venvs_fetch_store_and_read_nothing_and_stand_alone(user, faulty_server, weights):
    user.qpkg("install", "big")
    assert not reads_weights(user, "second") and not reads_weights(user, "third")
    assert len(faulty_server.asked) == 1 and copies_in(user.folder) == 1
    shutil.rmtree(user.venv)
    assert reads_weights(user, "fourth") and not reads_weights(user, "fifth")
    shutil.rmtree(user.folder / "home/.cache")
    assert weights_in(user.folder / "second").read_bytes() == weights
    assert user.json("doctor", *in_venv(user, "second")) == [] and len(faulty_server.asked) == 1


def test_the_links_within_an_environment_cost_no_reading_either(user, publisher):
    files = {"lib/weights": b"a library"}
    publisher.publish(archive_with(publisher, files, files.items()))
    user.qpkg("install", "odd")
    assert (user.store / "current/odd/lib/weights").stat().st_nlink == 3
    assert not reads_weights(user, "second", "odd") and not reads_weights(user, "third", "odd")


def overwrite_and_delete(path):
    overwrite_and_put_the_time_back(path)
    path.unlink()


@pytest.mark.parametrize(
    "change, downloads",
    [
        (overwrite, 2),
        (overwrite_and_delete, 2),
        (overwrite_and_put_the_time_back, 2),
        (lambda path: os.truncate(path, 10), 2),
        (lambda path: path.chmod(0o777), 1),
        (lambda path: write(path.with_name("new"), "mine").rename(path), 1),
    ],
    ids=["written", "and deleted", "time put back", "truncated", "chmod", "replaced"],
)
def test_a_change_through_one_venv_reaches_no_later_install(
    user, faulty_server, weights, change, downloads
):
    first = install_in(user, "first")
    mode = first.stat().st_mode
    change(first)
    second = install_in(user, "second")
    assert second.read_bytes() == weights and second.stat().st_mode == mode
    assert len(faulty_server.asked) == downloads


def test_what_a_venv_adds_to_a_package_s_folder_stays_there(user):
    user.qpkg("install", "big")
    user.evaluate("import big")
    (folder,) = user.store.glob("packages/big-*")
    assert any(folder.glob("python/__pycache__/*")) and any(folder.glob("python/*.dist-info"))
    write(folder / "python/mine.py")
    write(folder / "manifest.json", "{}")
    user.qpkg("install", "big", "--prefix", "plain", "--offline")
    (plain,) = user.folder.glob("plain/var/qpkg/packages/*")
    names = {path.name for path in plain.rglob("*")}
    assert names == {"manifest.json", "python", "big.py", "weights"}
    assert (plain / "manifest.json").read_text() != "{}"


def test_a_repair_links_no_damaged_file(user, faulty_server, weights):
    first, second = install_in(user, "first"), install_in(user, "second")
    overwrite_and_put_the_time_back(first)
    said = user.qpkg("doctor", "--repair", "--offline", *in_venv(user, "first"), code=5).stderr
    assert "its `weights` has changed" in said
    for name in ("first", "second"):
        user.qpkg("doctor", "--repair", *in_venv(user, name))
    assert first.read_bytes() == weights and first.samefile(second)
    assert len(faulty_server.asked) == 2


def test_a_large_package_is_synced_repaired_and_made_a_wheel_offline(user, weights):
    user.qpkg("install", "big")
    user.qpkg("lock")
    shutil.rmtree(user.venv)
    user.make_venv().qpkg("sync", "--offline")
    weights_in(user.venv).unlink()
    user.qpkg("sync", "--offline")
    assert weights_in(user.venv).read_bytes() == weights
    (wheel,) = user.json("wheels", "big", "--out", "wheels", "--offline")
    assert zipfile.ZipFile(user.folder / wheel["path"]).read("big.py") == b"build = '1 any'"


def test_an_archive_that_qpkg_0_1_cached_serves_offline(user, archive, weights):
    user.qpkg("lock", "big")
    write(user.folder / "home/.cache/qpkg/archives" / archive.name, archive.read_bytes())
    user.qpkg("sync", "--offline")
    assert weights_in(user.venv).read_bytes() == weights and copies_in(user.folder) == 1


@pytest.mark.parametrize("again", [("install", "app"), ("rollback",)])
def test_a_changed_library_comes_back_with_no_earlier_borrower(user, publisher, again):
    lent, own = {"lib/libbase.so": b"sound"}, {"python/app/__init__.py": b""}
    publisher.publish(archive_with(publisher, lent, lent.items(), name="base"))
    terms = {"depends": {"base": ""}, "borrows": ["python/app/libbase.so"]}
    publisher.publish(archive_with(publisher, own, own.items(), name="app", **terms))
    user.qpkg("install", "base", "app")
    user.qpkg("remove", "app")
    user.qpkg("install", "base", *in_venv(user, "other"))
    overwrite(next((user.folder / "other").rglob("packages/base-*/lib/libbase.so")))
    user.qpkg("doctor", "--repair")
    user.qpkg(*again)
    (borrowed,) = user.store.glob("packages/app-*/python/app/libbase.so")
    assert borrowed.read_bytes() == b"sound"


@pytest.mark.parametrize("name", ["stamps", "files/manifest.json", "files/python/big.py"])
def test_what_a_power_cut_took_from_the_cache_is_fetched_again(user, faulty_server, weights, name):
    user.qpkg("install", "big")
    (path,) = package_cache(user).glob(f"*/{name}")
    size = path.stat().st_size
    path.unlink()
    if name != "files/python/big.py":
        write(path, bytes(size))
    assert install_in(user, "second").read_bytes() == weights
    install_in(user, "third", "--offline")
    assert len(faulty_server.asked) == 2


def give_away(folder):
    if os.getuid() != 0:
        pytest.skip("only root can give files to another user")
    os.chown(folder, 3000, 3000)


@pytest.mark.parametrize(
    "expose", [give_away, lambda folder: folder.chmod(0o770)], ids=["owner", "group"]
)
def test_a_cache_that_another_user_could_write_is_not_touched(user, faulty_server, expose):
    first = install_in(user, "first")
    expose(package_cache(user))
    before = {path: path.stat().st_ctime_ns for path in package_cache(user).rglob("*")}
    assert "another user could write" in user.qpkg("install", "big", "--offline", code=5).stderr
    assert not install_in(user, "second").samefile(first) and len(faulty_server.asked) == 2
    user.qpkg("cache", "clean")
    assert {path: path.stat().st_ctime_ns for path in package_cache(user).rglob("*")} == before


def test_root_makes_no_package_cache_in_another_user_s_home(user):
    (user.folder / "home/.cache/qpkg").mkdir(parents=True, exist_ok=True)
    give_away(user.folder / "home/.cache/qpkg")
    user.qpkg("install", "big")
    assert not package_cache(user).exists()


def test_each_venv_has_its_own_permissions(user, faulty_server):
    found = {}
    for name, mask in [("open", 0o022), ("closed", 0o077), ("anyone's", 0), ("open too", 0o022)]:
        earlier = os.umask(mask)
        try:
            found[name] = install_in(user, name)
        finally:
            os.umask(earlier)
    modes = [stat.S_IMODE(path.stat().st_mode) for path in found.values()]
    assert modes == [0o644, 0o600, 0o666, 0o644] and len(faulty_server.asked) == 1
    assert [path.stat().st_nlink for path in found.values()] == [3, 1, 1, 3]


def test_a_repair_of_permissions_changes_no_other_venv(user):
    earlier = os.umask(0o077)
    try:
        first, second = install_in(user, "first"), install_in(user, "second")
    finally:
        os.umask(earlier)
    second.parents[2].chmod(0o755)
    user.qpkg("doctor", "--repair", *in_venv(user, "second"))
    assert [stat.S_IMODE(path.stat().st_mode) for path in (first, second)] == [0o600, 0o644]


def test_a_registry_cannot_fill_another_s_digest(user, publisher, tmp_path):
    def odd(maker, text):
        files = {"weights": text}
        return archive_with(maker, files, files.items())

    publisher.publish(odd(publisher, b"genuine"))
    (digest,) = [build["digest"] for build in user.json("install", "odd", "--dry-run")["added"]]
    liar = Publisher(tmp_path / "liar")
    forged = odd(liar, b"forged!")
    ForgedRegistry(liar).put_archive(forged, digest=digest)
    write(liar.registry / f"archives/{digest}.qpkg", forged.read_bytes())
    user.trust(liar, "liar").refused(4, "install", "odd", "--registry", "liar")
    assert install_in(user, "second", "--registry", "main", package="odd").read_text() == "genuine"


def run_with_mounts(user, script, *arguments):
    """In a namespace of its own, which has the mounts."""
    unshare = (shutil.which("unshare"), "--map-root-user", "--mount")
    command = ("sh", "-ec", script, "-", *user.program, *arguments)
    return user.run(*unshare, *command, PATH=os.environ["PATH"])


def test_a_read_only_cache_still_serves_and_stops_no_download(user, publisher, weights):
    user.qpkg("install", "big")
    publish_large(publisher, "other 1 any")
    script = 'mount --bind -o ro home/.cache home/.cache; "$@"'
    run_with_mounts(user, script, "install", "big", "--offline", *in_venv(user, "second"))
    assert weights_in(user.folder / "second").read_bytes() == weights
    run_with_mounts(user, script, "install", "other")


@pytest.mark.parametrize("folder", ["home/.cache", "disk"], ids=["its own disk", "the same disk"])
def test_a_full_cache_stops_no_install(user, weights, folder):
    """The same disk has room for the package, but not for its archive too."""
    room = SIZE * 3 // 2 if folder == "disk" else SIZE // 2
    user.variables["XDG_CACHE_HOME"] = user.folder / folder
    script = f'mkdir -p {folder}; mount -t tmpfs -o size={room} none {folder}; "$@"; cp -a disk out'
    run_with_mounts(user, script, "install", "big", "--prefix", "disk/prefix")
    assert weights_in(user.folder / "out/prefix").read_bytes() == weights
    assert not any(user.folder.glob("out/**/*.part"))


@pytest.fixture
def xfs(tmp_path):
    if os.getuid() != 0 or not os.path.exists("/dev/loop-control"):
        pytest.skip("mounting XFS takes root and a loop device")
    image, folder = write(tmp_path / "xfs.img"), tmp_path / "xfs"
    os.truncate(image, 320 << 20)
    folder.mkdir()
    subprocess.run(["/sbin/mkfs.xfs", "-q", "-m", "reflink=1", image], check=True)
    subprocess.run(["mount", "-o", "loop", image, folder], check=True)
    yield folder
    subprocess.run(["umount", folder], check=True)
    image.unlink()


def test_clones_share_room_and_no_change(user, faulty_server, weights, xfs):
    user.variables["XDG_CACHE_HOME"] = xfs / "cache"
    before = shutil.disk_usage(xfs).used
    for name in ("first", "second"):
        user.qpkg("install", "big", "--prefix", xfs / name)
    assert SIZE < shutil.disk_usage(xfs).used - before < 2 * SIZE
    overwrite(weights_in(xfs / "first"))
    user.qpkg("install", "big", "--prefix", xfs / "third")
    assert all(weights_in(xfs / name).read_bytes() == weights for name in ("second", "third"))
    assert len(faulty_server.asked) == 1
