"""Mirroring 1,000 archives of 1 MB from nginx, beside rclone, which checks and flushes nothing."""

import filecmp
import os
import shutil

import pytest

from tests.support.nginx import Nginx
from tests.support.paths import CACHE, QPKG_PORTABLE, QPKG_RELEASE
from tests.support.publisher import Publisher
from tests.support.sample_builds import publish
from tests.support.timing import compare, peak_memory, wall_time
from tests.support.users import User

pytestmark = pytest.mark.long


def test_mirroring_a_gigabyte(tmp_path):
    publisher = Publisher(tmp_path / "publisher", program=QPKG_RELEASE)
    titles = [f"p{name} {version} any" for name in range(100) for version in range(10)]
    paths = publish(publisher, *titles, size=1_000_000)
    user = User(tmp_path / "user", QPKG_PORTABLE)
    copy = user.folder / "copy"
    nginx = Nginx(tmp_path / "nginx", publisher.registry)
    trust = ("--fingerprint", publisher.fingerprint)
    mirror = (*user.program, "mirror", f"{nginx.http}/kernels", copy, *trust)
    rclone = (CACHE / "servers/bin/rclone", "copy", "--http-url", f"{nginx.http}/listed", ":http:")

    # A mirror need not have metadata that is out of date. `repo check` verifies the rest.
    wanted = [*paths.values(), "metadata/1.root.json", "metadata/timestamp.json"]
    wanted += [
        path.relative_to(publisher.registry)
        for path in publisher.registry.glob("targets/packages/*")
    ]

    def assert_equal_copy():
        assert filecmp.cmpfiles(publisher.registry, copy, wanted, shallow=False)[1:] == ([], [])
        filecmp.clear_cache()
        user.qpkg("repo", "check", copy)

    def afresh(*command):
        def run():
            shutil.rmtree(copy, ignore_errors=True)
            os.sync()
            seconds = wall_time(user, *command)()
            assert all((copy / path).stat().st_size > 1_000_000 for path in paths.values())
            assert_equal_copy()
            return seconds

        return run

    try:
        compare(
            "1,000 archives, 1 GB (the goal is 1.5)",
            {"rclone copy": afresh(*rclone, copy), "qpkg mirror": afresh(*mirror)},
            rounds=7,
        )
        shutil.rmtree(copy)
        memory = peak_memory(user, *mirror)
        print(f"  qpkg's memory: {memory:.0f} MB (the goal is 100)")
        assert memory < 100
        assert_equal_copy()
    finally:
        nginx.stop()
        shutil.rmtree(tmp_path)
