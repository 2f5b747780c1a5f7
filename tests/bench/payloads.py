"""The same files as a qpkg archive, a wheel and a conda package, each packed as its tools do."""

import base64
import hashlib
import io
import json
import random
import subprocess
import tarfile
import zipfile

from tests.support.archives import digest_of
from tests.support.files import site_of, write
from tests.support.paths import CACHE

MODULE = {"demo/__init__.py": b"version = 1\n"}


def cuda_libraries(size):
    """The start of each of torch's CUDA libraries in turn, up to `size` bytes in all."""
    files = {}
    for stem in ("libcublas", "libnvrtc", "libcusparse", "libcusolver"):
        path = min(site_of(CACHE / "envs/newest").glob(f"nvidia/*/lib/{stem}.so.*"))
        if size:
            with path.open("rb") as library:
                files[f"demo/{stem}.so"] = data = library.read(size)
            size -= len(data)
    assert size == 0
    return {**MODULE, **files}


def small_files(count):
    """Pieces of torch's headers, of 4 kB on average, fifty to a folder."""
    headers = sorted(site_of(CACHE / "envs/newest").glob("torch/include/ATen/**/*.h"))
    text = io.BytesIO(b"".join(path.read_bytes() for path in headers) * 2)
    sizes = random.Random(1)
    names = (f"demo/include/{number // 50}/{number}.h" for number in range(count - len(MODULE)))
    return {**MODULE, **{name: text.read(sizes.randint(200, 7800)) for name in names}}


def tar_zst(files):
    """At the level that `qpkg build` takes."""
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as tar:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    command = ["zstd", "-q", "-12", "-T2", f"--stream-size={stream.tell()}", "--no-check"]
    return subprocess.run(command, input=stream.getvalue(), capture_output=True, check=True).stdout


def write_archive(path, files, name="demo"):
    files = {f"python/{path}": data for path, data in files.items()}
    listed = [{"path": p, "size": len(d), "digest": digest_of(d)} for p, d in files.items()]
    manifest = {"format": 1, "name": name, "version": "1", "build": "any", "files": listed}
    manifest["provides"] = {"modules": [name]}
    return write(path, tar_zst({"manifest.json": json.dumps(manifest).encode(), **files}))


def write_wheel(folder, files):
    """In a simple index."""

    def line(name, data):
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        return f"{name},sha256={digest},{len(data)}\n"

    about = "demo-1.dist-info"
    files = {
        **files,
        f"{about}/METADATA": b"Metadata-Version: 2.1\nName: demo\nVersion: 1\n",
        f"{about}/WHEEL": b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    record = "".join(line(*pair) for pair in files.items()) + f"{about}/RECORD,,\n"
    path = write(folder / "demo/demo-1-py3-none-any.whl", b"")
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as wheel:
        for name, data in {**files, f"{about}/RECORD": record}.items():
            wheel.writestr(name, data)
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    write(folder / "demo/index.html", f'<a href="{path.name}#sha256={digest}">{path.name}</a>')


def write_conda_package(folder, files):
    """In a channel."""
    index = {"name": "demo", "version": "1", "build": "0", "build_number": 0, "depends": []}
    index.update(subdir="noarch", noarch="generic")
    paths = [
        {
            "_path": name,
            "path_type": "hardlink",
            "sha256": hashlib.sha256(data).hexdigest(),
            "size_in_bytes": len(data),
        }
        for name, data in files.items()
    ]
    info = {"index": index, "paths": {"paths_version": 1, "paths": paths}}
    path = write(folder / "noarch/demo-1-0.conda", b"")
    with zipfile.ZipFile(path, "w") as package:
        package.writestr("metadata.json", '{"conda_pkg_format_version": 2}')
        package.writestr("pkg-demo-1-0.tar.zst", tar_zst(files))
        package.writestr(
            "info-demo-1-0.tar.zst",
            tar_zst({f"info/{name}.json": json.dumps(info[name]).encode() for name in info}),
        )
    index.update(size=path.stat().st_size, sha256=hashlib.sha256(path.read_bytes()).hexdigest())
    for subdir, packages in {"noarch": {path.name: index}, "linux-64": {}}.items():
        listing = {"info": {"subdir": subdir}, "packages": {}, "packages.conda": packages}
        write(folder / subdir / "repodata.json", json.dumps(listing))
