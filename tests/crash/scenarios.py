"""Each kind of change: where it starts, its command, and what others see before and after it."""

import shutil
from dataclasses import dataclass, replace
from typing import Callable

from tests.support.archives import archive_with
from tests.support.paths import QPKG_RELEASE
from tests.support.sample_builds import make_archive, publish
from tests.support.users import User

# Each module that can be imported, and its version. Those alone must be distributions.
PRINT_VERSIONS = """
import importlib.util, pathlib, sys
found = [name for name in ("app", "base") if importlib.util.find_spec(name)]
listed = [path for entry in sys.path for path in pathlib.Path(entry).glob("app-*/METADATA")]
assert len(listed) == found.count("app"), listed
print([__import__(name).build[0] for name in found])
"""
PRINT_FORMAT1 = """
import importlib.util, demo, lib
others = [__import__("borrower").found] if importlib.util.find_spec("borrower") else []
print([demo.version, *others])
"""


@dataclass
class Scenario:
    user: User
    command: tuple
    versions: Callable
    before: object
    after: object
    commit: str  # the name that the deciding rename gives
    place: object  # all below it must be on disk by then

    def save(self):
        self.saved = shutil.copytree(self.user.folder, f"{self.user.folder}-saved", symlinks=True)

    def restore(self):
        shutil.rmtree(self.user.folder)
        shutil.copytree(self.saved, self.user.folder, symlinks=True)


def publish_app_and_base(publisher, version):
    publish(publisher, f"base {version} any")
    publish(publisher, f"app {version} any", size=2_200_000, depends={"base": f"=={version}"})


def in_environment(user, command, before, after, script=PRINT_VERSIONS):
    def versions():
        result = user.run(user.python, "-B", "-c", script)
        assert result.stderr == ""
        return result.stdout.strip()

    return Scenario(user, command, versions, str(before), str(after), user.view.name, user.venv)


def install(user, publisher):
    publish_app_and_base(publisher, 1)
    return in_environment(user, ("install", "app"), [], ["1", "1"])


def install_from_the_cache(user, publisher):
    scenario = install(user, publisher)
    user.qpkg("install", "app", "--prefix", "first")
    shutil.rmtree(user.folder / "first")
    return scenario


def upgrade(user, publisher):
    publish_app_and_base(publisher, 1)
    user.qpkg("install", "app")
    publish_app_and_base(publisher, 2)
    return in_environment(user, ("upgrade",), ["1", "1"], ["2", "2"])


def remove(user, publisher):
    publish_app_and_base(publisher, 1)
    user.qpkg("install", "app")
    return in_environment(user, ("remove", "app"), ["1", "1"], [])


def upgrade_of_a_lender(user, publisher):
    """`app` stays, and reads its version from the library that it borrows, as its NIF would."""

    def release(name, version, files, **keys):
        keys = {"name": name, "version": version, **keys}
        publisher.publish(archive_with(publisher, files, files.items(), **keys))

    module = b"import os; build = open(os.path.dirname(__file__) + '/libbase.so').read()"
    terms = {
        "depends": {"base": ""},
        "provides": {"modules": ["app"], "applications": ["app"]},
        "borrows": ["python/libbase.so", "beam/app/priv/libbase.so"],
    }
    release("base", "1", {"lib/libbase.so": b"1"})
    release("app", "1", {"beam/app/mix.exs": b"", "python/app.py": module}, **terms)
    user.qpkg("install", "app")
    release("base", "2", {"lib/libbase.so": b"2"})
    return in_environment(user, ("upgrade",), ["1"], ["2"])


def migration(user, _):
    user.take_format1_environment()
    return in_environment(user, ("remove", "borrower"), ["2.0", "lent"], ["2.0"], PRINT_FORMAT1)


def many_files(user, publisher, count=300):
    files = {"python/app.py": b"build = '1'", **{f"data/{n % 7}/{n}": b"x" for n in range(count)}}
    provides = {"modules": ["app"]}
    publisher.publish(archive_with(publisher, files, files.items(), name="app", provides=provides))
    return in_environment(user, ("install", "app"), [], ["1"])


def new_user_installs_from(publisher, place):
    def versions():
        node = User(publisher.folder.parent / "node", QPKG_RELEASE).trust(publisher, url=place)
        added = node.json("install", "app", "--prefix", "env")["added"]
        shutil.rmtree(node.folder)
        return [build["version"] for build in added]

    return versions


def publishing(_, publisher):
    publish_app_and_base(publisher, 1)
    archives = [
        make_archive(publisher, "base", "2", "any"),
        make_archive(publisher, "app", "2", "any", depends={"base": "==2"}),
    ]
    command = ("publish", publisher.registry, *archives, "--key", publisher.key)
    versions = new_user_installs_from(publisher, publisher.registry)
    return Scenario(
        publisher, command, versions, ["1", "1"], ["2", "2"], "timestamp.json", publisher.registry
    )


def mirroring(name, commit):
    def prepare(user, publisher):
        place = user.folder / "mirrors" / name
        publish_app_and_base(publisher, 1)
        user.qpkg("mirror", "main", place)
        publish_app_and_base(publisher, 2)
        command = ("mirror", "main", place, "--package", "app==2", "--prune")
        versions = new_user_installs_from(publisher, place)
        return Scenario(user, command, versions, ["1", "1"], ["2", "2"], commit, place.parent)

    return prepare


def mirroring_many_files(user, publisher):
    scenario = mirroring("mirror", "timestamp.json")(user, publisher)
    publish(publisher, *[f"other {version} any" for version in range(130)])
    return replace(scenario, command=scenario.command[:3])


SCENARIOS = {
    "install": install,
    "install from the cache": install_from_the_cache,
    "upgrade": upgrade,
    "upgrade of a lender": upgrade_of_a_lender,
    "remove": remove,
    "migration": migration,
    "publish": publishing,
    "mirror to a folder": mirroring("mirror", "timestamp.json"),
    "mirror to a tar": mirroring("mirror.tar", "mirror.tar"),
}
# With more files than are flushed one by one, and too many to be interrupted at each.
LARGE_SCENARIOS = {"install many files": many_files, "mirror many files": mirroring_many_files}
