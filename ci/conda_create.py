"""conda_create.py CACHE PREFIX SPEC...: makes a conda-forge environment with no conda installed.

rattler is the conda project's own client, as a library.
"""

import asyncio
import sys
from pathlib import Path

import rattler


async def create(cache, prefix, *specs):
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=Path(cache, "index")),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=Path(cache, "packages"), show_progress=False)


if __name__ == "__main__":
    asyncio.run(create(*sys.argv[1:]))
