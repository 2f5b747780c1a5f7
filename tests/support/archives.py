"""Writes and reads package archives with tarfile and zstd, so without qpkg."""

import hashlib
import io
import json
import subprocess
import tarfile

from tests.support.files import write


def digest_of(data):
    return hashlib.blake2b(data, digest_size=32).hexdigest()


def archive_with(publisher, listed, members, **manifest):
    """A signed archive whose manifest lists the files `listed`, and which holds `members`."""
    files = [
        {"path": p, "size": len(data), "digest": digest_of(data)} for p, data in listed.items()
    ]
    manifest = {
        "format": 1,
        "name": "odd",
        "version": "1",
        "build": "any",
        "files": files,
        **manifest,
    }
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as tar:
        for name, data in [("manifest.json", json.dumps(manifest).encode()), *members]:
            member = tarfile.TarInfo(name)
            if isinstance(data, bytes):
                member.size = len(data)
            else:
                member.type, member.linkname = data
            tar.addfile(member, io.BytesIO(data) if isinstance(data, bytes) else None)
    packed = subprocess.run(
        ["zstd", "-q"], input=stream.getvalue(), capture_output=True, check=True
    )
    path = write(publisher.folder / "odd.qpkg", packed.stdout)
    publisher.run("minisign", "-S", "-s", publisher.key, "-m", path)
    return path


def files_in(archive):
    tar = subprocess.run(["zstd", "-dc", archive], check=True, stdout=subprocess.PIPE).stdout
    return files_in_tar(tar)


def files_in_tar(tar):
    with tarfile.open(fileobj=io.BytesIO(tar)) as opened:
        return {member.name: opened.extractfile(member).read() for member in opened}


def manifest_of(archive):
    return json.loads(files_in(archive)["manifest.json"])


def sources_of(archive):
    return archive.with_name(f"{archive.name}.sources.tar")
