"""A package of many large builds. Its index is written without qpkg, and its archives are made up.

None of those builds fits a machine without torch, so a test installs one that it has published.
"""

import hashlib
import itertools
import json
import subprocess

from tests.support.archives import digest_of
from tests.support.files import write
from tests.support.forged_registry import ForgedRegistry
from tests.support.sample_builds import LINUX

TORCHES = [f"2.{minor}" for minor in range(4, 14)]
PYTHONS = [f"cp3{minor}" for minor in range(10, 15)]
TOOLKITS = ["11.8", "12.6", "13.0"]
CHUNK_SIZE = 1 << 20


def made_up_digests(seed, count):
    text = hashlib.shake_256(seed.encode()).hexdigest(32 * count)
    return [text[at : at + 64] for at in range(0, len(text), 64)]


def made_up_builds(name, version, size=300_000_000):
    """The 150 entries of one version, as format 1 has them."""
    for torch, python, toolkit in itertools.product(TORCHES, PYTHONS, TOOLKITS):
        label = f"linux-{LINUX['arch']}-cu{toolkit[:2]}-torch{torch}-{python}"
        digest, signature, *chunks = made_up_digests(version + label, 2 - size // -CHUNK_SIZE)
        cuda = {"toolkit": toolkit, "sm": ["80", "86", "89", "90"], "ptx": ["90"]}
        needs = {**LINUX, "glibc": "2.28", "glibcxx": "3.4.25", "python_abi": python}
        needs.update(torch=torch, torch_cxx11_abi=True, torch_cuda=toolkit, cuda=cuda)
        yield {
            "version": version,
            "build": label,
            "revision": 0,
            "requires": needs,
            "depends": {},
            "provides": {"modules": [name], "jit": []},
            "size": size,
            "digest": digest,
            "chunk_size": CHUNK_SIZE,
            "chunks": chunks,
            "signature_digest": signature,
        }


def profiles():
    """Fifty machines, each of which needs another of those builds."""
    for torch, python in itertools.product(TORCHES, PYTHONS):
        facts = {"format": 1, **LINUX, "glibc": "2.35", "glibcxx": "3.4.30", "python_abi": python}
        facts.update(torch=f"{torch}.0+cu126", torch_cxx11_abi=True, torch_cuda="12.6")
        yield f"{torch}-{python}", {**facts, "cuda_driver": "12.6", "gpus": ["8.0"]}


def add_unsplit(publisher, name, versions, **options):
    """Adds them to the package's index, as 0.1 would have."""
    forged = ForgedRegistry(publisher)
    index = forged.index(name)
    for version in versions:
        index["builds"] += made_up_builds(name, version, **options)
    forged.put_index(name, index)


def shard_path(registry, name, entry):
    return registry / f"targets/shards/{entry['digest']}.{name}.json.zst"


def zstd(data, *options):
    return subprocess.run(["zstd", "-q", *options], input=data, capture_output=True, check=True)


def write_shard(registry, name, builds, **summary):
    """Gives its entry for the index."""
    data = zstd(json.dumps({"format": 2, "name": name, "builds": builds}).encode()).stdout
    entry = {"version": builds[0]["version"], "digest": digest_of(data), "size": len(data)}
    write(shard_path(registry, name, entry), data)
    return {**entry, "builds": len(builds), **summary}


def read_shard(registry, name, entry):
    data = shard_path(registry, name, entry).read_bytes()
    assert (digest_of(data), len(data)) == (entry["digest"], entry["size"])
    return json.loads(zstd(data, "-d").stdout)["builds"]


def chunk_list(build):
    return "".join(f"{chunk}\n" for chunk in build["chunks"]).encode()


def add_split(publisher, name, versions):
    """Adds older versions to an index of shards, with an empty file for each that a build has."""
    forged = ForgedRegistry(publisher)
    index = forged.index(name)
    for version in versions:
        builds = list(made_up_builds(name, version))
        for build in builds:
            build["chunks_digest"] = digest_of(chunk_list(build))
            del build["chunks"]
            for suffix in ("", ".chunks", ".minisig"):
                (publisher.registry / f"archives/{build['digest']}.qpkg{suffix}").touch()
        majors = [toolkit[:2] for toolkit in TOOLKITS]
        index["shards"].append(write_shard(publisher.registry, name, builds, cuda=majors))
    forged.put_index(name, index)
