"""Packages of real sizes, and of ten times those: cold, into a second venv, and after a kill."""

import hashlib
import itertools
import json
import random
import shutil
import subprocess
import tarfile
import time
import zipfile

import pytest

from tests.bench.payloads import cuda_libraries
from tests.support.commands import make_venv
from tests.support.disk_use import package_cache, stored_size
from tests.support.files import write
from tests.support.nginx import Nginx
from tests.support.paths import CACHE, QPKG_PORTABLE, QPKG_RELEASE
from tests.support.publisher import Publisher
from tests.support.servers import await_true
from tests.support.timing import compare, peak_memory, wall_time
from tests.support.users import User

pytestmark = pytest.mark.long

MB = 1_000_000
# qpkg runs within these. The cap is on its data segment, which has its threads' stacks too.
MEMORY_CAP, SECONDS_CAP = 128 * MB, 300


def digest_of_pieces(pieces):
    digest = hashlib.blake2b(digest_size=32)
    for piece in pieces:
        digest.update(piece)
    return digest.hexdigest()


def library_files(size):
    """Torch's CUDA libraries, as often as it takes. Each path has a function that reads it."""
    libraries = cuda_libraries(300 * MB)
    return {
        name.replace(".so", f"{copy}.so"): lambda data=data: data
        for copy in range(size // (300 * MB))
        for name, data in libraries.items()
    }


def random_files(size):
    """They cannot be compressed, so the archive has that size too."""
    return {
        f"demo/{seed}.bin": lambda seed=seed: random.Random(seed).randbytes(100 * MB)
        for seed in range(size // (100 * MB))
    }


def write_archive(path, files):
    """With one file in memory at a time."""
    listed = [
        {"path": f"python/{name}", "size": len(data), "digest": digest_of_pieces([data])}
        for name, data in ((name, read()) for name, read in files.items())
    ]
    manifest = {"format": 1, "name": "demo", "version": "1", "build": "any", "files": listed}
    members = {"manifest.json": json.dumps(manifest).encode}
    members.update({f"python/{name}": read for name, read in files.items()})
    command = ["zstd", "-q", "-12", "-T2", "--no-check", "-o", path]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as zstd:
        for name, read in members.items():
            member, data = tarfile.TarInfo(name), read()
            member.size = len(data)
            zstd.stdin.writelines([member.tobuf(), data, bytes(-len(data) % tarfile.BLOCKSIZE)])
        zstd.stdin.write(bytes(2 * tarfile.BLOCKSIZE))
    assert zstd.returncode == 0
    return {each["path"].removeprefix("python/"): each["digest"] for each in listed}


def write_wheel(folder, files):
    """In a simple index. uv does not read a RECORD's digests."""
    about = {
        "METADATA": "Metadata-Version: 2.1\nName: demo\nVersion: 1\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "RECORD": "".join(f"{name},,\n" for name in files),
    }
    path = write(folder / "demo/demo-1-py3-none-any.whl")
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as wheel:
        for name, read in files.items():
            wheel.writestr(name, read())
        for name, text in about.items():
            wheel.writestr(f"demo-1.dist-info/{name}", text)
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    write(folder / "demo/index.html", f'<a href="{path.name}#sha256={digest}">{path.name}</a>')


class LargeBench:
    def __init__(self, folder, files):
        self.publisher = publisher = Publisher(folder / "publisher", program=QPKG_RELEASE)
        archive = publisher.folder / "demo.qpkg"
        self.digests = write_archive(archive, files)
        self.archive_size = archive.stat().st_size
        publisher.qpkg("sign", archive, "--key", publisher.key)
        publisher.publish(archive)
        archive.unlink()
        self.nginx = Nginx(folder / "nginx", publisher.registry)
        url = f"{self.nginx.http}/kernels"
        self.user = User(folder / "user", QPKG_PORTABLE).trust(publisher, url=url)
        self.user.patience = SECONDS_CAP
        caps = (shutil.which("prlimit"), f"--data={MEMORY_CAP}", f"--cpu={SECONDS_CAP}")
        uv = (shutil.which("prlimit"), f"--cpu={SECONDS_CAP}", CACHE / "tools/bin/uv")
        self.commands = {
            "qpkg": (*caps, QPKG_PORTABLE, "install", "demo"),
            "uv": (*uv, "pip", "install", "--index-url", f"{url}/simple", "demo"),
        }
        self.empty = make_venv(folder / "empty")
        self.numbers = itertools.count()

    def new_venv(self):
        venv = self.user.folder / f"venvs/{next(self.numbers)}"
        return shutil.copytree(self.empty, venv, symlinks=True)

    def clear(self):
        for name in ("venvs", "home/.cache", "home/.local"):
            shutil.rmtree(self.user.folder / name, ignore_errors=True)

    def install(self, tool, venv):
        subprocess.run(["sync"], check=True)
        return wall_time(self.user, *self.commands[tool], "--python", venv)()

    def assert_installed(self, venv):
        (folder,) = venv.glob("lib/**/demo")
        found = {name: (folder.parent / name).read_bytes for name in self.digests}
        assert {name: digest_of_pieces([read()]) for name, read in found.items()} == self.digests

    def archive_bytes_sent(self):
        return sum(int(size) for path, _, size, *_ in self.nginx.log() if path.endswith(".qpkg"))


@pytest.fixture
def bench_for(tmp_path):
    benches = []

    def make(make_files, size, copies):
        if shutil.disk_usage(tmp_path).free < copies * size:
            pytest.skip(f"the disk has no room for {copies * size // MB} MB")
        benches.append(LargeBench(tmp_path, make_files(size)))
        return benches[0]

    yield make
    for bench in benches:
        bench.nginx.stop()
    shutil.rmtree(tmp_path)


def report(title, rivals, rounds, goal):
    medians = compare(title, rivals, rounds)
    print(f"  qpkg takes {medians['qpkg'] / medians['uv']:.2f} times uv{goal}")


def compare_cold(bench, size, rounds):
    def rival(tool):
        def run():
            bench.clear()
            seconds = bench.install(tool, venv := bench.new_venv())
            bench.assert_installed(venv)
            return seconds

        return run

    rivals = {tool: rival(tool) for tool in bench.commands}
    report(f"{size // MB} MB, cold", rivals, rounds, " (the goal is 0.7)")
    bench.clear()
    memory = peak_memory(bench.user, *bench.commands["qpkg"], "--python", bench.new_venv())
    print(f"  qpkg's memory: {memory:.0f} MB")


def compare_second(bench, size, rounds):
    def rival(tool, deletes):
        def run():
            seconds = bench.install(tool, venv := bench.new_venv())
            if deletes:
                shutil.rmtree(venv)
            return seconds

        return run

    bench.archive_bytes_sent()
    rivals = {tool: rival(tool, False) for tool in bench.commands}
    report(f"{size // MB} MB, into a further venv", rivals, rounds, " (the goal is 1)")
    rivals = {tool: rival(tool, True) for tool in bench.commands}
    report("The same, after a venv that had it is deleted", rivals, rounds, "")
    bench.install("qpkg", venv := bench.new_venv())
    bench.assert_installed(venv)
    assert bench.archive_bytes_sent() == 0
    stores = bench.user.folder.glob("venvs/*/lib/*/site-packages/_qpkg")
    assert stored_size(package_cache(bench.user), *stores) < 1.02 * size


@pytest.mark.parametrize("size, rounds", [(300 * MB, 9), (3000 * MB, 3)], ids=["300MB", "3GB"])
def test_cold_and_then_into_further_venvs(bench_for, size, rounds):
    bench = bench_for(library_files, size, copies=5)
    write_wheel(bench.publisher.registry / "simple", library_files(size))
    compare_cold(bench, size, rounds)
    compare_second(bench, size, rounds)


@pytest.mark.parametrize("size", [1000 * MB, 10_000 * MB], ids=["1GB", "10GB"])
def test_an_install_that_is_killed_at_85_percent(bench_for, size):
    bench = bench_for(random_files, size, copies=3.5)
    user, venv = bench.user, bench.new_venv()

    def fetched():
        return sum(path.stat().st_size for path in package_cache(user).glob("*.part"))

    start = time.perf_counter()
    killed = user.start(*bench.commands["qpkg"], "--python", venv)
    await_true(lambda: fetched() >= 0.85 * size, killed, SECONDS_CAP)
    killed.kill()
    killed.communicate()
    first, kept, sent = time.perf_counter() - start, fetched(), bench.archive_bytes_sent()
    start = time.perf_counter()
    memory = peak_memory(user, *bench.commands["qpkg"], "--python", venv)
    second, rest = time.perf_counter() - start, bench.archive_bytes_sent()
    print(f"\n{size // MB} MB, killed after {first:.1f} s with {kept // MB} MB kept")
    print(f"  {sent // MB} MB had been sent; the rest took {rest // MB} MB, {second:.1f} s")
    print(f"  qpkg's memory: {memory:.0f} MB")
    assert 0 < rest <= bench.archive_size - kept + 2**20
    bench.assert_installed(venv)
    assert stored_size(package_cache(user), venv / "lib") < 1.02 * size
