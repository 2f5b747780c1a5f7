"""What the tests of shared and linked folders have in common."""

import os
import shutil
import stat

from tests.support.archives import archive_with


def linked_copy(folder, copy):
    return shutil.copytree(folder, copy, symlinks=True, copy_function=os.link)


def modes_in(*folders):
    paths = [path for folder in folders for path in folder.rglob("*")]
    return {stat.S_IMODE(path.stat().st_mode) for path in paths}


def release_with_folders(publisher, version="1"):
    """`app`, which has a folder in `beam/` and one in `current/`."""
    files = {"beam/app/mix.exs": b"", "lib/libapp.so": version.encode()}
    keys = {"name": "app", "version": version, "provides": {"applications": ["app"]}}
    publisher.publish(archive_with(publisher, files, files.items(), **keys))
