"""A registry's worth of builds for three machines, made with no compiler."""

import json
import os

from tests.support.archives import archive_with, digest_of
from tests.support.files import write

LINUX = {"os": "linux", "arch": os.uname().machine}
WINDOWS = {"os": "windows", "arch": "x86_64"}
CUDA = {"cuda": {"toolkit": "12.4", "sm": ["80"]}}
NEEDS = {"any": {}, "linux": LINUX, "windows": WINDOWS, "linux-cuda": {**LINUX, **CUDA}}
HOSTS = {
    "server": LINUX,
    "laptop": WINDOWS,
    "cluster": {**LINUX, "cuda_driver": "12.4", "gpus": ["8.0"]},
}


def host_file(user, name):
    return write(user.folder / f"{name}.json", json.dumps({"format": 1, **HOSTS[name]})).name


def make_archive(publisher, name, version, build, size=0, **manifest):
    files = {f"python/{name}.py": f"build = '{version} {build}'".encode()}
    if size:
        files["weights"] = os.urandom(size)
    manifest = {"requires": NEEDS[build], "provides": {"modules": [name]}, **manifest}
    made = archive_with(
        publisher, files, files.items(), name=name, version=version, build=build, **manifest
    )
    path = made.with_name(f"{name}-{version}-{build}.qpkg")
    os.rename(f"{made}.minisig", f"{path}.minisig")
    return made.rename(path)


def publish(publisher, *titles, **options):
    """Publishes `NAME VERSION BUILD`s, and gives each one's path within the registry."""
    made = {title: make_archive(publisher, *title.split(), **options) for title in titles}
    publisher.publish(*made.values())
    return {title: f"archives/{digest_of(path.read_bytes())}.qpkg" for title, path in made.items()}


def publish_samples(publisher):
    """`conv` needs `base<2`, and `other` stands apart."""
    convs = [
        f"conv {version} {build}"
        for version in "12"
        for build in ("linux", "windows", "linux-cuda")
    ]
    return {
        **publish(publisher, "base 1 any", "base 2 any", "other 1 linux"),
        **publish(publisher, *convs, depends={"base": "<2"}),
    }


def titles_in(folder, paths):
    return {title for title, path in paths.items() if (folder / path).exists()}
