"""conda_windows.py CACHE PREFIX SPEC...: makes a conda-forge environment for Windows, on Linux."""

import asyncio
import sys
from pathlib import Path

import rattler


async def create(cache, prefix, *specs):
    windows = rattler.GenericVirtualPackage(
        rattler.PackageName("__win"), rattler.Version("10"), rattler.BuildString("0")
    )
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=Path(cache, "index")),
        platforms=["win-64", "noarch"],
        virtual_packages=[windows],
    )
    await rattler.install(
        records,
        prefix,
        cache_dir=Path(cache, "packages"),
        platform=rattler.Subdir("win-64"),
        execute_link_scripts=False,
        show_progress=False,
    )


if __name__ == "__main__":
    asyncio.run(create(*sys.argv[1:]))
