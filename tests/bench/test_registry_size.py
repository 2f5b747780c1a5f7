"""What a registry of 10,000 packages costs, beside one of 1,000."""

import itertools
import os
import shutil
from pathlib import Path

import pytest

from tests.bench.payloads import MODULE, write_archive
from tests.support.archives import digest_of
from tests.support.nginx import Nginx
from tests.support.paths import QPKG_PORTABLE
from tests.support.publisher import Publisher
from tests.support.registries import read_with_python_tuf
from tests.support.timing import compare, wall_time
from tests.support.users import User

pytestmark = pytest.mark.long


class ServedRegistry:
    """A registry of that many packages, and a user who has its current metadata."""

    def __init__(self, folder, count):
        program = QPKG_PORTABLE
        self.publisher = Publisher(folder / "publisher", program=program)
        self.numbers = itertools.count()
        self.publisher.publish(*self.archives(count))
        self.nginx = Nginx(folder / "nginx", self.publisher.registry)
        self.user = User(folder / "user", program)
        self.user.trust(self.publisher, url=f"{self.nginx.http}/kernels")

    def archives(self, count):
        names = [f"p{number}" for number in itertools.islice(self.numbers, count)]
        for name in names:
            write_archive(self.publisher.folder / f"{name}.qpkg", MODULE, name)
        paths = [f"{name}.qpkg" for name in names]
        self.publisher.qpkg("sign", *paths, "--key", self.publisher.key)
        return paths

    def install(self):
        shutil.rmtree(self.user.folder / "env", ignore_errors=True)
        shutil.rmtree(self.user.folder / "home/.cache", ignore_errors=True)
        seconds = wall_time(self.user, *self.user.program, "install", "p500", "--prefix", "env")()
        folder = Path(self.user.json("path", "p500", "--prefix", "env")["path"], "python")
        assert {name: (folder / name).read_bytes() for name in MODULE} == MODULE
        return seconds

    def search(self):
        return wall_time(self.user, *self.user.program, "search", "p500", says="^p500 +1 +main")()

    def publish(self):
        publisher = self.publisher
        (archive,) = self.archives(1)
        words = ("publish", publisher.registry, archive, "--key", publisher.key)
        seconds = wall_time(publisher, *publisher.program, *words)()
        data = (publisher.folder / archive).read_bytes()
        index = read_with_python_tuf(publisher.registry, f"packages/{Path(archive).stem}.json")
        assert [build["digest"] for build in index["builds"]] == [digest_of(data)]
        assert (publisher.registry / f"archives/{digest_of(data)}.qpkg").read_bytes() == data
        return seconds


def test_ten_times_the_packages(tmp_path):
    registries = {
        f"{count:,}": ServedRegistry(tmp_path / str(count), count) for count in (1000, 10_000)
    }
    os.sync()
    try:
        for name, goal, rounds in [("install", 1, 51), ("search", 10, 21), ("publish", 10, 9)]:
            rivals = {
                f"among {count}": getattr(registry, name) for count, registry in registries.items()
            }
            compare(f"{name} (the goal is {goal})", rivals, rounds)
    finally:
        for registry in registries.values():
            registry.nginx.stop()
        shutil.rmtree(tmp_path)
