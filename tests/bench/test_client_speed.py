"""Probing and resolving, beside starting the program and nothing else."""

import io
import itertools
import json
import re
import tarfile

import pytest

from tests.support.files import write
from tests.support.paths import QPKG_PORTABLE, QPKG_RELEASE
from tests.support.publisher import Publisher
from tests.support.timing import compare, wall_time
from tests.support.users import User

pytestmark = pytest.mark.long


def manifests(host):
    """5,000 builds: 25 versions, each for 2 systems, 5 torches, 5 Pythons and 4 backends."""
    torch_minor = int(host["torch"].split(".")[1])
    for version, system, minor, python, cuda in itertools.product(
        range(25), ["linux", "windows"], range(5), range(10, 15), [None, "11.8", "12.9", "13.0"]
    ):
        torch = f"2.{torch_minor - minor}"
        requires = {"os": system, "arch": "x86_64", "python_abi": f"cp3{python}", "torch": torch}
        requires.update({"glibc": "2.28", "glibcxx": "3.4.22", "torch_cxx11_abi": True})
        if cuda:
            requires["torch_cuda"] = cuda[:2]
            requires["cuda"] = {"toolkit": cuda, "sm": ["75", "80", "86", "90"], "ptx": ["90"]}
        backend = f"cuda{cuda[:2]}" if cuda else "cpu"
        jit = {"name": "conv", "module": "conv", "fingerprints": [f"v1:{version:064}"]}
        yield {
            "format": 1,
            "name": "conv",
            "version": f"1.{version}",
            "build": f"{system}-x86_64-torch{torch}-cp3{python}-{backend}",
            "requires": requires,
            "provides": {"modules": ["conv"], "jit": [jit]},
            "files": [],
        }


def publish_many(publisher, host):
    names = []
    for number, manifest in enumerate(manifests(host)):
        data, stream = json.dumps(manifest).encode(), io.BytesIO()
        with tarfile.open(fileobj=stream, mode="w") as tar:
            member = tarfile.TarInfo("manifest.json")
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
        names.append(write(publisher.folder / str(number), stream.getvalue()).name)
    publisher.run("zstd", "-q", "--rm", *names)
    archives = [
        (publisher.folder / f"{n}.zst").rename(publisher.folder / f"{n}.qpkg").name for n in names
    ]
    publisher.qpkg("sign", *archives, "--key", publisher.key)
    publisher.publish(*archives)


def test_probing_and_resolving(tmp_path):
    user = User(tmp_path / "user", QPKG_RELEASE).make_venv().use_torch("newest")
    publisher = Publisher(tmp_path / "publisher", program=QPKG_RELEASE)
    host = user.json("host")
    publish_many(publisher, host)
    answer = user.trust(publisher).json("why", "conv")
    assert answer["chosen"]["version"] == "1.24" and len(answer["rejected"]) == 4999
    build = re.escape(answer["chosen"]["build"])
    # Each command, and a pattern of its right answer.
    commands = {
        "--version": ("--version", r"^qpkg \d"),
        "host": ("host", rf"\n +torch +{re.escape(host['torch'])}\n"),
        "install --dry-run, among 5,000 builds": (
            "install conv --dry-run",
            rf"Would install 1 package\n \+ conv 1\.24 \({build}\b",
        ),
        "why, among 5,000 builds": ("why conv", rf"^ \+ 1\.24 +{build} +is taken"),
    }
    clients = {"the portable client": QPKG_PORTABLE, "the plain build": QPKG_RELEASE}
    for client, program in clients.items():
        rivals = {
            name: wall_time(user, program, *words.split(), says=says)
            for name, (words, says) in commands.items()
        }
        compare(client, rivals, rounds=51)
