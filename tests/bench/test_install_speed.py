"""One payload from one nginx, with a cold cache: qpkg, uv, micromamba, pip and a bare pipe."""

import os
import shutil
import subprocess
import sys
import time

import pytest

from tests.bench.payloads import (
    cuda_libraries,
    small_files,
    write_archive,
    write_conda_package,
    write_wheel,
)
from tests.support.files import write
from tests.support.nginx import Nginx
from tests.support.paths import CACHE, QPKG_PORTABLE, QPKG_RELEASE
from tests.support.publisher import Publisher
from tests.support.timing import compare, peak_memory, wall_time
from tests.support.users import User

pytestmark = pytest.mark.long

PEERS = ["uv", "micromamba", "pip"]


class InstallBench:
    """A user, and one server that has the payload for each installer."""

    def __init__(self, folder, files):
        self.files = files
        publisher = Publisher(folder / "publisher", program=QPKG_RELEASE)
        archive = write_archive(publisher.registry / "demo.qpkg", files)
        publisher.qpkg("sign", archive, "--key", publisher.key)
        publisher.publish(archive)
        write_wheel(publisher.registry / "simple", files)
        write_conda_package(publisher.registry / "channel", files)
        self.nginx = Nginx(folder / "nginx", publisher.registry)
        self.url = url = f"{self.nginx.http}/kernels"
        self.user = user = User(folder / "user", QPKG_PORTABLE).make_venv()
        user.variables["MAMBA_ROOT_PREFIX"] = user.folder / "home/.cache/mamba"
        user.trust(publisher, url=url)
        write(user.venv / "conda-meta/history", "")
        self.empty = shutil.copytree(user.venv, folder / "empty", symlinks=True)
        index = ("--index-url", f"{url}/simple", "demo")
        conda = ("--prefix", user.venv, "--override-channels", "--channel", f"{url}/channel")
        pip = (sys.executable, "-m", "pip", "install", "--disable-pip-version-check")
        self.commands = {
            "qpkg": (*user.program, "install", "demo"),
            "uv": (CACHE / "tools/bin/uv", "pip", "install", *index),
            "micromamba": (CACHE / "micromamba/bin/micromamba", "install", "-qy", *conda, "demo"),
            "pip": (*pip, "--prefix", user.venv, *index),
        }

    def clear(self):
        for folder in (".venv", "home/.cache", "home/.local"):
            shutil.rmtree(self.user.folder / folder, ignore_errors=True)
        shutil.copytree(self.empty, self.user.venv, symlinks=True)
        os.sync()

    def pipe(self):
        start = time.perf_counter()
        curl = ["curl", "-s", "--noproxy", "*", f"{self.url}/demo.qpkg"]
        download = subprocess.Popen(curl, stdout=subprocess.PIPE)
        unzstd = subprocess.Popen(["zstd", "-d"], stdin=download.stdout, stdout=subprocess.PIPE)
        subprocess.run(["tar", "-x"], stdin=unzstd.stdout, cwd=self.user.venv, check=True)
        assert download.wait() == unzstd.wait() == 0
        return time.perf_counter() - start

    def assert_installed(self):
        (module,) = self.user.venv.glob("**/demo/__init__.py")
        folder, files = module.parents[1], self.files
        assert [name for name in files if (folder / name).read_bytes() != files[name]] == []

    def rival(self, install, then_syncs):
        def run():
            self.clear()
            seconds, start = install(), time.perf_counter()
            os.sync()
            seconds += then_syncs * (time.perf_counter() - start)
            self.assert_installed()
            return seconds

        return run

    def compare_installers(self, title, goal, rounds, then_syncs):
        installs = {name: wall_time(self.user, *words) for name, words in self.commands.items()}
        installs["curl | zstd | tar"] = self.pipe
        rivals = {name: self.rival(install, then_syncs) for name, install in installs.items()}
        medians = compare(title + ", then sync" * then_syncs, rivals, rounds)
        peer = min(PEERS, key=medians.get)
        print(
            f"  qpkg takes {medians['qpkg'] / medians[peer]:.2f} times {peer} (the goal is {goal})"
        )


@pytest.fixture
def bench_for(tmp_path):
    benches = []
    yield lambda files: benches.append(InstallBench(tmp_path, files)) or benches[0]
    for bench in benches:
        bench.nginx.stop()
    shutil.rmtree(tmp_path)


def test_a_small_library(bench_for):
    bench = bench_for(cuda_libraries(1_400_000))
    bench.compare_installers("1.4 MB", 0.7, rounds=51, then_syncs=False)
    user = bench.user
    bench.clear()
    user.run(*bench.commands["qpkg"])
    bench.nginx.requests()
    rivals = {
        "true": wall_time(user, shutil.which("true")),
        "install, with nothing to do": wall_time(
            user, *bench.commands["qpkg"], says="Already installed"
        ),
        "list": wall_time(user, *user.program, "list", says="^demo +1 +any"),
    }
    compare("Installed already (the goal is 10 ms)", rivals, rounds=101)
    assert bench.nginx.requests() == []
    bench.assert_installed()


def test_large_libraries(bench_for):
    bench = bench_for(cuda_libraries(300_000_000))
    bench.compare_installers("300 MB", 1.25, rounds=7, then_syncs=False)
    bench.compare_installers("300 MB", 0.8, rounds=7, then_syncs=True)
    bench.clear()
    memory = peak_memory(bench.user, *bench.commands["qpkg"])
    print(f"  qpkg's memory: {memory:.0f} MB (the goal is 64)")
    assert memory < 64
    bench.assert_installed()


def test_many_small_files(bench_for):
    bench_for(small_files(5000)).compare_installers("5,000 files", 1, rounds=7, then_syncs=True)
