"""Other people's releases, as pip fetches them with the tester's own settings."""

import sys

from tests.support.commands import output_of

LINUX = ("manylinux_2_28_x86_64", "manylinux_2_27_x86_64", "manylinux_2_24_x86_64")
WINDOWS = ("win_amd64",)


def _pip(command, platforms, *arguments):
    target = ["--only-binary=:all:", "--python-version=3.11"]
    target += [f"--platform={platform}" for platform in platforms]
    output_of(sys.executable, "-m", "pip", command, "--no-deps", *target, *arguments)


def fetch_wheel(folder, release, platforms):
    _pip("download", platforms, "--dest", folder / release, release)
    (wheel,) = (folder / release).iterdir()
    return wheel


def unpack_releases(folder, releases, platforms):
    """Gives a folder for a venv to borrow."""
    _pip("install", platforms, "--no-compile", "--target", folder, *releases)
    return folder
