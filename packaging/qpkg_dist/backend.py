"""The PEP 517 backend: `pip install` of the sources is the plain CMake build, made into a wheel."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Dict, List, Optional, Union

from . import project
from .tree import File, as_tar_gz, moved, read_file, read_tree
from .wheel import write_wheel

Settings = Optional[Dict[str, Union[str, List[str]]]]

# All that the build reads.
SOURCE_FILES = ["CMakeLists.txt", "LICENSE", "pyproject.toml"]
SOURCE_FOLDERS = ["ci", "cmake", "kernels", "packaging", "recipes", "registry", "src"]

NOT_ON_WINDOWS = """error: qpkg is not built from its sources on Windows
hint: install the win_amd64 wheel of a release, which needs no compiler"""
NEEDS = """error: CMake could not prepare the build of qpkg
hint: a release's wheel needs nothing. The sources need a C compiler, pkg-config, and the headers
of libcurl, libarchive, libsodium, cJSON, SQLite and zlib:
  apt install build-essential pkg-config libcurl4-openssl-dev libarchive-dev libsodium-dev \\
      libcjson-dev libsqlite3-dev zlib1g-dev git
  brew install pkgconf libarchive libsodium cjson"""


def _cmake(*arguments: str | Path, failure: str = "error: the build of qpkg failed") -> None:
    if subprocess.call(["cmake", *arguments]) != 0:
        sys.exit(failure)


def get_requires_for_build_wheel(config_settings: Settings = None) -> list[str]:
    if sys.platform == "win32":
        sys.exit(NOT_ON_WINDOWS)
    return [] if shutil.which("cmake") else ["cmake"]


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    """Each setting is a CMake variable, as in `pip install -C QPKG_CELLS=cpu`."""
    options = [f"-D{name}={value}" for name, value in (config_settings or {}).items()]
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(os.cpu_count() or 1)
    with tempfile.TemporaryDirectory() as scratch:
        build, prefix = Path(scratch, "build"), Path(scratch, "prefix")
        _cmake("-S", project.ROOT, "-B", build, *options, failure=NEEDS)
        _cmake("--build", build, "--parallel", jobs)
        _cmake("--install", build, "--prefix", prefix)
        installed = read_tree(prefix)
    platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
    if platform.startswith("macosx_"):
        # Python may be universal, and built for a point release; a tag here is neither.
        major = max(int(platform.split("_")[1]), 11)
        platform = f"macosx_{major}_0_{os.uname().machine}"
    return write_wheel(installed, [platform], Path(wheel_directory)).name


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    tree = {path: read_file(project.ROOT / path) for path in SOURCE_FILES}
    for folder in SOURCE_FOLDERS:
        tree.update(moved(read_tree(project.ROOT / folder), "", f"{folder}/"))
    tree["PKG-INFO"] = File(project.metadata(["LICENSE"]))
    stem = f"qpkg-{project.version()}"
    Path(sdist_directory, f"{stem}.tar.gz").write_bytes(as_tar_gz(moved(tree, "", f"{stem}/")))
    return f"{stem}.tar.gz"
