"""What the tests of the package cache share: a large package, more venvs, and the room taken."""

import os

from tests.support.commands import make_venv
from tests.support.sample_builds import publish

SIZE = 3_500_000


def publish_large(publisher, title="big 1 any", size=SIZE):
    """Gives its archive, which has several chunks. Its file `weights` cannot be compressed."""
    return publisher.registry / publish(publisher, title, size=size)[title]


def package_cache(user):
    return user.folder / "home/.cache/qpkg/packages"


def in_venv(user, name):
    """The options that choose that venv, which is made if need be."""
    if not (user.folder / name).exists():
        make_venv(user.folder / name)
    return "--python", user.folder / name


def weights_in(folder):
    (path,) = folder.rglob("weights")
    return path


def stored_size(*folders):
    """A file with several names counts once."""
    found = [path.lstat() for folder in folders for path in folder.rglob("*") if path.is_file()]
    return sum({status.st_ino: status.st_size for status in found}.values())


def copies_in(folder):
    """How often the large package is stored, as files or as an archive."""
    return stored_size(folder) // SIZE


def overwrite(path, offset=0):
    """Changes one byte in place."""
    with path.open("r+b") as file:
        byte = os.pread(file.fileno(), 1, offset)
        os.pwrite(file.fileno(), bytes([byte[0] ^ 1]), offset)


def overwrite_and_put_the_time_back(path):
    before = path.stat()
    overwrite(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
