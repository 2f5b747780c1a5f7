"""conda_create.py CACHE PREFIX [PLATFORM] SPEC...: makes a conda-forge environment with no conda.

rattler is the conda project's own client, as a library.
"""

from __future__ import annotations

import asyncio
import os
import sys
from pathlib import Path

import rattler

# What stands in for the machine when the environment is for another one.
OTHER_PLATFORMS = {
    "win-64": {"__win": "10"},
    "linux-aarch64": {"__unix": "0", "__linux": "4.18", "__glibc": "2.17"},
}


def system_of(platform: str) -> list[rattler.GenericVirtualPackage]:
    return [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        )
        for name, version in OTHER_PLATFORMS[platform].items()
    ]


async def create(cache: str, prefix: str, *specs: str) -> None:
    platform = specs[0] if specs[0] in OTHER_PLATFORMS else None
    records = await rattler.solve(
        ["conda-forge"],
        specs[1:] if platform else specs,
        gateway=rattler.Gateway(cache_dir=Path(cache, "index")),
        platforms=[platform, "noarch"] if platform else None,
        virtual_packages=system_of(platform) if platform else rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        records,
        prefix,
        cache_dir=Path(cache, "packages"),
        platform=rattler.Subdir(platform) if platform else None,
        execute_link_scripts=False,
        show_progress=False,
    )


if __name__ == "__main__":
    asyncio.run(create(*sys.argv[1:]))
    # rattler's threads may still call into Python, and abort it if it is shutting down.
    os._exit(0)
