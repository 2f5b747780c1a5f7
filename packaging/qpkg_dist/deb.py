"""A Debian package of an installed qpkg."""

from __future__ import annotations

import hashlib
from pathlib import Path
from string import Template

from . import project
from .tree import MOMENT, File, Tree, as_tar_gz, gzipped, moved
from .wheel import LICENSES


def _laid_out_for_debian(installed: Tree) -> Tree:
    tree = dict(installed)
    tree["share/man/man1/qpkg.1.gz"] = File(gzipped(tree.pop("share/man/man1/qpkg.1").contents))
    tree["share/zsh/vendor-completions/_qpkg"] = tree.pop("share/zsh/site-functions/_qpkg")
    # Images that leave out documentation keep this one file, so it holds every licence.
    licenses = moved(installed, LICENSES, "").items()
    tree["share/doc/qpkg/copyright"] = File(
        b"\n".join(f"==== {name}\n\n".encode() + file.contents for name, file in licenses)
    )
    return {f"usr/{path}": file for path, file in tree.items() if not path.startswith(LICENSES)}


def _control_files(data: Tree, architecture: str) -> Tree:
    control = Template((project.ROOT / "packaging/debian/control").read_text("utf-8")).substitute(
        version=project.version(),
        architecture=architecture,
        kibibytes=sum(len(file.contents) // 1024 + 1 for file in data.values()),
    )
    sums = (f"{hashlib.md5(file.contents).hexdigest()}  {path}\n" for path, file in data.items())
    return {"control": File(control.encode()), "md5sums": File("".join(sums).encode())}


def _ar_member(name: str, contents: bytes) -> bytes:
    header = f"{name:16}{MOMENT:<12}{0:<6}{0:<6}{100644:<8}{len(contents):<10}`\n"
    return header.encode() + contents + b"\n" * (len(contents) % 2)


def write_deb(installed: Tree, architecture: str, folder: Path) -> Path:
    data = _laid_out_for_debian(installed)
    path = folder / f"qpkg_{project.version()}_{architecture}.deb"
    path.write_bytes(
        b"!<arch>\n"
        + _ar_member("debian-binary", b"2.0\n")
        + _ar_member("control.tar.gz", as_tar_gz(_control_files(data, architecture)))
        + _ar_member("data.tar.gz", as_tar_gz(data))
    )
    return path
