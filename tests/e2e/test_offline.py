"""Machines with no network: `--offline`, the cache, stale mirrors, and `--system`."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.files import flip_byte, site_of
from tests.support.paths import CACHE, PROJECT, QPKG_RELEASE
from tests.support.publisher import Publisher
from tests.support.sample_builds import publish
from tests.support.users import User


def recreate_venv(user):
    shutil.rmtree(user.venv)
    user.make_venv()


def test_offline_works_from_the_cache_and_opens_no_socket(new_user, publisher, nginx):
    publish(publisher, "demo 1 any", "unseen 1 any", "asked 1 any")
    new_user.trust(publisher, url=f"{nginx.http}/kernels").qpkg("install", "demo")
    new_user.qpkg("why", "asked")
    recreate_venv(new_user)
    trace = new_user.folder / "trace"
    new_user.program = [
        shutil.which("strace"),
        "-fA",
        "-e",
        "trace=network",
        "-o",
        trace,
        QPKG_RELEASE,
    ]
    for command in ("install demo", "lock", "upgrade", "info demo", "sync"):
        new_user.qpkg(*command.split(), "--offline")
    for command in ("install unseen", "install asked", "mirror main mirror"):
        assert "`--offline` forbids" in new_user.refused(5, *command.split(), "--offline")
    assert "socket" not in trace.read_text()
    new_user.qpkg("upgrade")
    assert "socket(" in trace.read_text()
    assert new_user.installed() == {"demo": "1"}


def test_offline_still_verifies_and_a_damaged_cache_mends_itself(new_user, publisher, nginx):
    publish(publisher, "demo 1 any")
    new_user.trust(publisher, url=f"{nginx.http}/kernels").qpkg("install", "demo")
    (cached,) = new_user.folder.glob("home/.cache/qpkg/archives/*")
    flip_byte(cached, 100)
    flip_byte(*new_user.folder.glob("home/.cache/qpkg/packages/*/files/python/demo.py"), 0)
    recreate_venv(new_user)
    new_user.refused(5, "install", "demo", "--offline")
    new_user.qpkg("install", "demo")
    recreate_venv(new_user)
    new_user.qpkg("install", "demo", "--offline")
    recreate_venv(new_user)
    new_user.shift_clock("+400d")
    assert "expired" in new_user.refused(4, "install", "demo", "--offline")


def test_cache_clean_leaves_trust_and_what_is_installed(user, publisher):
    publish(publisher, "demo 1 any", size=100_000)
    user.qpkg("install", "demo")
    assert user.json("cache", "clean")["size"] > 100_000
    assert list(user.folder.glob("home/.cache/qpkg/*")) == []
    assert user.json("doctor") == [] and user.json("registry", "list")[0]["name"] == "main"


@pytest.mark.slow
def test_a_package_of_any_size_is_synced_offline(new_user, publisher, nginx):
    publish(publisher, "large 1 any", size=64_000_000)
    new_user.trust(publisher, url=f"{nginx.http}/kernels").qpkg("install", "large")
    assert list(new_user.folder.glob("home/.cache/qpkg/archives/*")) == []
    new_user.qpkg("lock")
    recreate_venv(new_user)
    new_user.qpkg("sync", "--offline")
    assert new_user.installed() == {"large": "1"}


def test_the_expiry_error_gives_the_command_that_accepts_stale_data(new_user, publisher, tmp_path):
    publish(publisher, "demo 1 any", "other 1 any")
    new_user.trust(publisher, url=publisher.registry, options=[tmp_path / "fallback"])
    new_user.shift_clock("+400d")
    said = new_user.refused(4, "install", "demo")
    assert "the clock is the cause" in said
    command = said.splitlines()[-1].split("`")[-2].split()
    assert command[-2:] == ["--max-stale", "65"] and str(tmp_path / "fallback") in command
    new_user.qpkg(*command[1:])
    assert (
        "35 days ago, and `--max-stale` allows 65" in new_user.qpkg("install", "demo", "-q").stderr
    )
    new_user.shift_clock("+440d")
    new_user.refused(4, "install", "other")
    assert new_user.evaluate("import demo; print(demo.build)") == "1 any"


def test_max_stale_relaxes_expiry_alone_and_for_one_registry(new_user, publisher, tmp_path):
    second = Publisher(tmp_path / "second")
    publish(second, "apart 1 any")
    timestamp = publisher.registry / "metadata/timestamp.json"
    old = timestamp.read_bytes()
    (archive,) = publish(publisher, "demo 1 any").values()
    new_user.trust(publisher, options=["--max-stale", 1000]).trust(second, "second")
    new_user.shift_clock("+400d")
    assert "registry `second`" in new_user.refused(4, "install", "apart")
    flip_byte(publisher.registry / archive, 100)
    assert "signed digest" in new_user.refused(4, "install", "demo")
    timestamp.write_bytes(old)
    assert "rollback" in new_user.refused(4, "install", "demo")


def test_an_expired_registry_is_mirrored_only_on_request(new_user, publisher):
    mirror = ("mirror", publisher.registry, "mirror", "--fingerprint", publisher.fingerprint)
    new_user.shift_clock("+400d")
    assert "add `--max-stale 65`" in new_user.refused(4, *mirror)
    assert "metadata expired on" in new_user.qpkg(*mirror, "--max-stale", 65).stderr
    assert "0 to 36500 days" in new_user.refused(2, *mirror, "--max-stale", "1y")


def test_a_users_own_registry_goes_before_that_of_every_user(new_user, publisher, tmp_path):
    own = Publisher(tmp_path / "own")
    new_user.trust(publisher, "site", options=["--system"]).trust(own, "own")
    listed = [(each["name"], each.get("system")) for each in new_user.json("registry", "list")]
    assert listed == [("own", None), ("site", True), ("builtin", None)]
    assert "`--system`" in new_user.refused(1, "registry", "remove", "site")
    new_user.qpkg("registry", "remove", "site", "--system")
    assert len(new_user.json("registry", "list")) == 2


@pytest.mark.torch
def test_one_file_carried_in_serves_every_user_of_a_node_with_no_network(
    publisher, nginx, tmp_path
):
    for built in Path(QPKG_RELEASE).parents[1].glob("recipes/*/*.qpkg*"):
        shutil.copy(built, publisher.folder)
    archives = list(publisher.folder.glob("*.qpkg"))
    publisher.qpkg("sign", *archives, "--key", publisher.key)
    publisher.publish(*archives)
    publish(publisher, "unwanted 1 any")

    def on_the_node(*words):
        folders = [site_of(CACHE / "envs/newest"), CACHE / "releases/qtorch-0.3.0"]
        script = [
            PROJECT / "tests/e2e/node",
            QPKG_RELEASE,
            (CACHE / "envs/newest/bin/python").resolve(),
            *folders,
            *words,
        ]
        command = ["unshare", "--net", "--mount", *script]
        result = subprocess.run(
            ["sudo"] * bool(os.geteuid()) + command, capture_output=True, text=True, check=False
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    laptop = User(tmp_path / "laptop")
    (laptop.folder / "node.json").write_text(on_the_node())
    laptop.trust(publisher, url=f"{nginx.https}/kernels", options=["--ca", nginx.certificate])
    narrowing = ("--host", "node.json", "--package", "qtorch-kernels")
    assert laptop.json("mirror", "main", "kernels.tar", *narrowing)["archives"] == 2
    assert (
        on_the_node(laptop.folder / "kernels.tar", publisher.fingerprint).splitlines()[-1]
        == "65534 [1.25]"
    )


def test_offline_reads_what_is_new_in_a_fallback_on_disk(new_user, publisher, nginx):
    publish(publisher, "demo 1 any")
    new_user.trust(publisher, url=f"{nginx.http}/kernels", options=[publisher.registry])
    publish(publisher, "demo 2 any")
    new_user.qpkg("install", "demo", "--offline")
    assert new_user.installed() == {"demo": "2"}
