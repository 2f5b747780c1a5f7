"""Machines with no network: `--offline`, the cache, stale mirrors, and `--system`."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from stock import publish
from world import CACHE, PROJECT, QPKG_RELEASE, Publisher, User, flip_byte, site_of


def recreate_venv(user):
    shutil.rmtree(user.venv)
    user.make_venv()


def later(user, days):
    user.program = [shutil.which("faketime"), "-f", f"+{days}d", QPKG_RELEASE]


def test_offline_works_from_the_cache_and_opens_no_socket(stranger, publisher, nginx):
    publish(publisher, "demo 1 any", "unseen 1 any", "asked 1 any")
    stranger.trust(publisher, url=f"{nginx.http}/kernels").qpkg("install", "demo")
    stranger.qpkg("why", "asked")
    recreate_venv(stranger)
    trace = stranger.folder / "trace"
    stranger.program = [
        shutil.which("strace"),
        "-fA",
        "-e",
        "trace=network",
        "-o",
        trace,
        QPKG_RELEASE,
    ]
    for command in ("install demo", "lock", "upgrade", "info demo", "sync"):
        stranger.qpkg(*command.split(), "--offline")
    for command in ("install unseen", "install asked", "mirror main mirror"):
        assert "`--offline` forbids" in stranger.refused(5, *command.split(), "--offline")
    assert "socket" not in trace.read_text()
    stranger.qpkg("upgrade")
    assert "socket(" in trace.read_text()
    assert stranger.installed() == {"demo": "1"}


def test_offline_still_verifies_and_a_damaged_cache_mends_itself(stranger, publisher, nginx):
    publish(publisher, "demo 1 any")
    stranger.trust(publisher, url=f"{nginx.http}/kernels").qpkg("install", "demo")
    (cached,) = stranger.folder.glob("home/.cache/qpkg/archives/*")
    flip_byte(cached, 100)
    recreate_venv(stranger)
    stranger.refused(5, "install", "demo", "--offline")
    stranger.qpkg("install", "demo")
    recreate_venv(stranger)
    stranger.qpkg("install", "demo", "--offline")
    recreate_venv(stranger)
    later(stranger, 400)
    assert "expired" in stranger.refused(4, "install", "demo", "--offline")


def test_cache_clean_leaves_trust_and_what_is_installed(user, publisher):
    publish(publisher, "demo 1 any", size=100_000)
    user.qpkg("install", "demo")
    assert user.json("cache", "clean")["size"] > 100_000
    assert list(user.folder.glob("home/.cache/qpkg/*")) == []
    assert user.json("doctor") == [] and user.json("registry", "list")[0]["name"] == "main"


@pytest.mark.slow
def test_a_large_archive_is_not_cached(user, publisher):
    publish(publisher, "large 1 any", size=64_000_000)
    user.qpkg("install", "large")
    assert list(user.folder.glob("home/.cache/qpkg/archives/*")) == []


def test_the_expiry_error_gives_the_command_that_accepts_stale_data(stranger, publisher, tmp_path):
    publish(publisher, "demo 1 any", "other 1 any")
    stranger.trust(publisher, url=publisher.registry, options=[tmp_path / "fallback"])
    later(stranger, 400)
    said = stranger.refused(4, "install", "demo")
    assert "the clock is the cause" in said
    command = said.splitlines()[-1].split("`")[-2].split()
    assert command[-2:] == ["--max-stale", "65"] and str(tmp_path / "fallback") in command
    stranger.qpkg(*command[1:])
    assert (
        "35 days ago, and `--max-stale` allows 65" in stranger.qpkg("install", "demo", "-q").stderr
    )
    later(stranger, 440)
    stranger.refused(4, "install", "other")
    assert stranger.evaluate("import demo; print(demo.build)") == "1 any"


def test_max_stale_relaxes_expiry_alone_and_for_one_registry(stranger, publisher, tmp_path):
    second = Publisher(tmp_path / "second")
    publish(second, "apart 1 any")
    timestamp = publisher.registry / "metadata/timestamp.json"
    old = timestamp.read_bytes()
    (archive,) = publish(publisher, "demo 1 any").values()
    stranger.trust(publisher, options=["--max-stale", 1000]).trust(second, "second")
    later(stranger, 400)
    assert "registry `second`" in stranger.refused(4, "install", "apart")
    flip_byte(publisher.registry / archive, 100)
    assert "signed digest" in stranger.refused(4, "install", "demo")
    timestamp.write_bytes(old)
    assert "rollback" in stranger.refused(4, "install", "demo")


def test_an_expired_registry_is_mirrored_only_on_request(stranger, publisher):
    mirror = ("mirror", publisher.registry, "mirror", "--fingerprint", publisher.fingerprint)
    later(stranger, 400)
    assert "add `--max-stale 65`" in stranger.refused(4, *mirror)
    assert "metadata expired on" in stranger.qpkg(*mirror, "--max-stale", 65).stderr
    assert "0 to 36500 days" in stranger.refused(2, *mirror, "--max-stale", "1y")


def test_a_users_own_registry_goes_before_that_of_every_user(stranger, publisher, tmp_path):
    own = Publisher(tmp_path / "own")
    stranger.trust(publisher, "site", options=["--system"]).trust(own, "own")
    listed = [(each["name"], each.get("system")) for each in stranger.json("registry", "list")]
    assert listed == [("own", None), ("site", True), ("builtin", None)]
    assert "`--system`" in stranger.refused(1, "registry", "remove", "site")
    stranger.qpkg("registry", "remove", "site", "--system")
    assert len(stranger.json("registry", "list")) == 2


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
    assert laptop.json("mirror", "main", "kernels.tar", *narrowing)["archives"] == 1
    assert (
        on_the_node(laptop.folder / "kernels.tar", publisher.fingerprint).splitlines()[-1]
        == "65534 [1.25]"
    )


def test_offline_reads_what_is_new_in_a_fallback_on_disk(stranger, publisher, nginx):
    publish(publisher, "demo 1 any")
    stranger.trust(publisher, url=f"{nginx.http}/kernels", options=[publisher.registry])
    publish(publisher, "demo 2 any")
    stranger.qpkg("install", "demo", "--offline")
    assert stranger.installed() == {"demo": "2"}
