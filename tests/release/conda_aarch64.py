"""conda_aarch64.py CACHE PREFIX SPEC...: makes a conda-forge environment for aarch64 Linux."""

import asyncio
import sys
from pathlib import Path

import rattler


async def create(cache, prefix, *specs):
    system = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        )
        for name, version in [("__unix", "0"), ("__linux", "4.18"), ("__glibc", "2.17")]
    ]
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=Path(cache, "index")),
        platforms=["linux-aarch64", "noarch"],
        virtual_packages=system,
    )
    await rattler.install(
        records,
        prefix,
        cache_dir=Path(cache, "packages"),
        platform=rattler.Subdir("linux-aarch64"),
        execute_link_scripts=False,
        show_progress=False,
    )


if __name__ == "__main__":
    asyncio.run(create(*sys.argv[1:]))
