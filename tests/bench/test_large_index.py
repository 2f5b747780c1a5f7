"""What a package of 30 versions of 150 builds of 300 MB costs, beside one of 300 versions.

The archives are made up, but for one small build that is published and installed.
"""

import json
import shutil

import pytest

from tests.support.files import write
from tests.support.large_package import add_split, add_unsplit, profiles
from tests.support.nginx import Nginx
from tests.support.paths import QPKG_PORTABLE
from tests.support.publisher import Publisher
from tests.support.sample_builds import host_file, make_archive, publish
from tests.support.timing import measure
from tests.support.users import User

pytestmark = pytest.mark.long


def size_of(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


class LargeRegistry:
    def __init__(self, folder):
        self.folder = folder
        self.publisher = Publisher(folder / "publisher", program=QPKG_PORTABLE)
        self.nginx = Nginx(folder / "nginx", self.publisher.registry)
        publish(self.publisher, "big 1000 any")

    def client(self, title, *words, code=0):
        """As a new user, who has the registry's metadata and nothing more."""
        user = User(self.folder / title.replace(" ", "-"), QPKG_PORTABLE).make_venv()
        user.trust(self.publisher, url=f"{self.nginx.http}/kernels")
        host_file(user, "server")
        for name, facts in profiles():
            write(user.folder / f"{name}.json", json.dumps(facts))
        self.nginx.log()
        self.report(title, user, words, code, lambda: sum(int(one[2]) for one in self.nginx.log()))
        return user

    def change(self, title, *words):
        publisher = self.publisher
        before = size_of(publisher.registry)
        words = (*words, "--key", publisher.key)
        self.report(title, publisher, words, 0, lambda: size_of(publisher.registry) - before)

    @staticmethod
    def report(title, user, words, code, moved):
        seconds, memory, _ = measure(user, *user.program, *words, code=code)
        print(f"  {title:42} {seconds * 1000:9.0f} {memory:10.1f} {moved() / 1e6:14.3f}")


@pytest.fixture
def large(tmp_path):
    registry = LargeRegistry(tmp_path)
    yield registry
    registry.nginx.stop()
    shutil.rmtree(tmp_path)


def heading(title):
    print(f"\n{title:44} {'ms':>9} {'memory MB':>10} {'fetched, added':>14}")


def installs(user):
    assert user.evaluate("import big; print(big.build)") == "1000 any"


@pytest.mark.parametrize("versions", [30, 300])
def test_shards(large, versions):
    publisher = large.publisher
    add_unsplit(publisher, "big", ["1000"])
    publisher.publish()
    add_split(publisher, "big", [str(1000 - number) for number in range(1, versions)])
    heading(f"{versions} versions (the goals are 100 MB and 3 MB)")
    archive = make_archive(publisher, "big", "1000", "windows")
    large.change("publish", "publish", publisher.registry, archive)
    large.change("renew", "repo", "renew", publisher.registry)
    installs(large.client("install", "install", "big"))
    narrow = ("--package", "big", "--host", "server.json")
    user = large.client("narrowed mirror", "mirror", "main", "mirror", *narrow)
    user.trust(publisher, url=user.folder / "mirror").qpkg("install", "big")
    installs(user)
    hosts = [f"--host={name}.json" for name, _ in profiles()]
    user = large.client("lock of 50 profiles (the goal is 200 MB)", "lock", "big", *hosts)
    locked = json.loads((user.folder / "qpkg.lock").read_text())["profiles"]
    assert len({profile["builds"][0]["digest"] for profile in locked}) == 50
    unfit = ("big<1000", "--dry-run", hosts[0], "--set", "torch=2.3.0+cu126")
    large.client("install, where no version fits", "install", *unfit, code=3)
    large.change("retire all but one", "repo", "retire", publisher.registry, "big<1000")


def test_an_index_of_format_1(large):
    """Twenty versions are as many as fit in one."""
    add_unsplit(large.publisher, "big", [str(1000 - number) for number in range(20)])
    heading("20 versions in format 1")
    user = large.client("install", "install", "big")
    installs(user)
    large.report("another command", user, ("install", "big", "--prefix", "other"), 0, lambda: 0)
    large.change("the publish that migrates it", "publish", large.publisher.registry)
    installs(large.client("install after that", "install", "big"))
