"""What a `source.url` may hold. qpkg unpacks it alone: these builds have an empty PATH."""

import hashlib
import http.server
import io
import lzma
import os
import stat
import struct
import subprocess
import tarfile
import threading
import zipfile
from functools import partial

import pytest

from tests.support.archives import files_in
from tests.support.faulty_server import FaultyServer, cut, encoded
from tests.support.files import write

pytestmark = pytest.mark.slow

LINK, HARD = tarfile.SYMTYPE, tarfile.LNKTYPE


def tar_of(*entries, mode="w", **options):
    """Each entry is a name and its contents, or a name, a type and a link's target."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode, **options) as tar:
        for name, *rest in entries:
            entry, contents = tarfile.TarInfo(name), b""
            if len(rest) == 1:
                contents = rest[0]
            else:
                entry.type, entry.linkname = rest[0], str(rest[1])
            entry.size = len(contents)
            tar.addfile(entry, io.BytesIO(contents))
    return packed.getvalue()


def zip_of(*entries, compression=zipfile.ZIP_DEFLATED):
    """Each entry is a name, its contents, and perhaps a mode."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, contents, *mode in entries:
            entry = zipfile.ZipInfo(name)
            entry.external_attr = sum(mode) << 16
            archive.writestr(entry, contents, compression)
    return packed.getvalue()


@pytest.fixture
def recipe_of(maintainer, tmp_path):
    """Serves the bytes, and gives a recipe that packs the files that they hold."""
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "www")
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()

    def serve(download, patterns=("**/*",)):
        write(tmp_path / "www/download", download)
        url = f"http://127.0.0.1:{server.server_port}/download"
        source = {"url": url, "sha256": hashlib.sha256(download).hexdigest(), "private": False}
        return maintainer.write_recipe("python", source=source, files={"data": list(patterns)})

    yield serve
    server.shutdown()
    server.server_close()


def data_built(maintainer, recipe):
    files = files_in(maintainer.make(recipe, PATH="")["path"])
    return {path[len("data/") :]: files[path] for path in files if path.startswith("data/")}


@pytest.mark.parametrize("compression", ["", "gz", "bz2", "xz", "lzma", "zst"])
def test_each_compression_is_known_by_its_bytes(maintainer, recipe_of, compression):
    entry = ("demo-1.0/a", b"one" * 100_000)
    if compression == "zst":
        done = subprocess.run(["zstd"], input=tar_of(entry), capture_output=True, check=True)
        download = done.stdout
    elif compression == "lzma":
        download = lzma.compress(tar_of(entry), lzma.FORMAT_ALONE)
    else:
        download = tar_of(entry, mode=f"w:{compression}")
    assert data_built(maintainer, recipe_of(download)) == {"a": entry[1]}


@pytest.mark.parametrize("tar_format", [tarfile.PAX_FORMAT, tarfile.GNU_FORMAT])
def test_links_and_odd_entries_come_out_as_with_tar(maintainer, recipe_of, tar_format):
    long = "long_" * 30
    download = tar_of(
        ("./", tarfile.DIRTYPE, ""),
        ("./top/", tarfile.DIRTYPE, ""),
        ("./top/early", LINK, "real/a"),
        ("./top/real/a", b"replaced"),
        ("./top/real/a", b"a"),
        ("./top/real/a", HARD, "./top/real/a"),
        ("./top/hard", HARD, "./top/real/a"),
        ("./top/folder", LINK, "."),
        ("./top/folder", LINK, "nowhere"),
        ("./top/folder", LINK, "real"),
        ("./top/hard_to_link", HARD, "./top/early"),
        ("./top/was_link", LINK, "real/a"),
        ("./top/was_link", b"file"),
        ("./top/dangling", LINK, "nowhere"),
        ("./top/pipe", tarfile.FIFOTYPE, ""),
        ("./top/.unread/A::B", b""),
        ("./top/.unread/é 名", b"d"),
        ("./top/.unread/名", HARD, "./top/.unread/é 名"),
        ("./top/foreign", LINK, ".unread/名"),
        ("/top/absolute", b"b"),
        (f"./top/{long}", b"c"),
        format=tar_format,
    )
    assert data_built(maintainer, recipe_of(download, ["**/*", "folder/a"])) == {
        **dict.fromkeys(["early", "real/a", "hard", "hard_to_link", "folder/a"], b"a"),
        **{"was_link": b"file", "absolute": b"b", "foreign": b"d", long: b"c"},
    }


@pytest.mark.parametrize("middle", [b"middle", b""])
def test_a_sparse_file_keeps_its_holes(maintainer, recipe_of, tmp_path, middle):
    with open(tmp_path / "sparse", "wb") as file:
        file.seek(1 << 17)
        file.write(middle)
        file.truncate(1 << 18)
    done = subprocess.run(["tar", "-cS", "sparse"], cwd=tmp_path, capture_output=True, check=True)
    contents = (tmp_path / "sparse").read_bytes()
    assert data_built(maintainer, recipe_of(done.stdout)) == {"sparse": contents}


def test_nothing_outside_the_download_is_written_or_read(maintainer, recipe_of, tmp_path):
    mine = write(tmp_path / "mine/file", "mine")
    up = "../" * 30 + str(mine).lstrip("/")
    for entries, words in [
        ([(up, b"theirs")], "not inside it"),
        ([(up.replace("/", "\\"), b"theirs")], "not inside it"),
        ([("a", HARD, up)], "not inside it"),
        ([("a", HARD, mine)], "could not open"),
        ([("a", LINK, mine.parent), ("a/file", b"theirs")], "could not create the link"),
        ([("a", LINK, mine.parent), ("a/new", LINK, "file")], "could not create the link"),
        ([("a/new", LINK, "file"), ("a", LINK, mine.parent)], "could not create the link"),
        ([("a", LINK, mine.parent), ("b", HARD, "a/file")], "could not open"),
    ]:
        said = maintainer.qpkg("build", recipe_of(tar_of(*entries)), code=1, PATH="").stderr
        assert words in said
        assert list(mine.parent.iterdir()) == [mine] and mine.read_text() == "mine"


def test_a_download_that_is_too_large_or_no_whole_tar_is_refused(maintainer, recipe_of):
    huge = tarfile.TarInfo("huge")
    huge.size = (16 << 30) + 1
    for download, words in [
        (huge.tobuf(), "the limit of 16 GiB"),
        (tar_of(("a/" * 3000 + "b", b"")), "more than 4096 bytes"),
        (tar_of(("a", bytes(5000)))[:2000], "takes a tar"),
        (b"<html>" * 200, "takes a tar"),
        (b"", "takes a tar"),
    ]:
        assert words in maintainer.qpkg("build", recipe_of(download), code=1, PATH="").stderr


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_zip_is_taken_as_a_tar_is(maintainer, recipe_of, compression):
    download = zip_of(
        ("top/", b"", stat.S_IFDIR | 0o755),
        ("top/a", b"one" * 100_000),
        ("top/empty", b""),
        ("top/.unread/é 名", b"two", stat.S_IFREG | 0o755),
        ("top/link", ".unread/é 名", stat.S_IFLNK | 0o777),
        compression=compression,
    )
    files = {"a": b"one" * 100_000, "empty": b"", "link": b"two"}
    assert data_built(maintainer, recipe_of(download)) == files


def test_a_wheels_paths_start_at_its_top(maintainer, recipe_of):
    download = zip_of(("lib/a", b"a"), ("lib-1.0.dist-info/METADATA", b""))
    assert data_built(maintainer, recipe_of(download, ["lib/a"])) == {"a": b"a"}


def test_a_tar_that_ends_with_a_zip_is_a_tar(maintainer, recipe_of):
    inner = zip_of(("inner", b"a"))
    assert data_built(maintainer, recipe_of(tar_of(("a.zip", inner)))) == {"a.zip": inner}


def test_a_zip_that_lies_or_leads_outside_is_refused(maintainer, recipe_of, tmp_path):
    mine = write(tmp_path / "mine/file", "mine")
    link = ("a", str(mine.parent), stat.S_IFLNK | 0o777)
    large = zip_of(("a", bytes(1 << 20)))
    stored = zip_of(("a", b"contents"), compression=zipfile.ZIP_STORED)
    for download, words in [
        (zip_of(("../" * 30 + str(mine).lstrip("/"), b"theirs")), "not inside it"),
        (zip_of(link, ("a/file", b"theirs")), "could not create the link"),
        (large.replace(struct.pack("<I", 1 << 20), struct.pack("<I", 9)), "larger than it says"),
        (stored.replace(b"contents", b"Contents"), "CRC"),
        (large[:-30], "a zip or a wheel"),
    ]:
        assert words in maintainer.qpkg("build", recipe_of(download), code=1, PATH="").stderr
        assert list(mine.parent.iterdir()) == [mine] and mine.read_text() == "mine"


def test_a_run_bit_changes_no_archive_of_the_other_kinds(maintainer, recipe_of):
    built = maintainer.make(recipe_of(zip_of(("a", b"a", stat.S_IFREG | 0o755))), PATH="")
    with tarfile.open(f"{built['path']}.sources.tar") as tar:
        assert {entry.mode for entry in tar} == {0o644}


@pytest.mark.parametrize(
    "name, mode, way, code",
    [
        pytest.param("a.tar.gz", "w:gz", encoded(encode=bytes), 0, id="gzip as its label"),
        pytest.param("a", "w:gz", encoded(encode=bytes, then=cut(200_000)), 0, id="and resumed"),
        pytest.param("a.tar.xz", "w:xz", encoded("xz", bytes), 0, id="xz as its label"),
        pytest.param("a.tar.gz", "w:gz", encoded(), 0, id="compressed twice"),
        pytest.param("a.tar", "w", encoded(), 0, id="compressed once"),
        pytest.param("a.tar.gz", "w:gz", encoded("br"), 5, id="unreadable"),
    ],
)
def test_a_digest_is_of_the_file_whatever_encoding_it_is_served_with(
    maintainer, tmp_path, name, mode, way, code
):
    contents = os.urandom(500_000)
    download = tar_of(("demo-1.0/a", contents), mode=mode)
    server = FaultyServer(write(tmp_path / "www" / name, download).parent)
    server.answer("", way)
    source = {"url": f"{server.url}/{name}", "sha256": hashlib.sha256(download).hexdigest()}
    recipe = maintainer.write_recipe("python", source=source, files={"data": ["a"]})
    try:
        if code:
            said = maintainer.qpkg("build", recipe, "--sign", maintainer.key, code=code).stderr
            assert "`Content-Encoding: br`" in said
        else:
            assert data_built(maintainer, recipe) == {"a": contents}
    finally:
        server.stop()


def test_a_tar_of_the_oldest_format_keeps_its_digest_under_a_gzip_label(maintainer, tmp_path):
    write(tmp_path / "www/demo-1.0/a", "a")
    maintainer.run(
        "tar", "--format=v7", "-C", tmp_path / "www", "-czf", tmp_path / "www/a.tgz", "demo-1.0"
    )
    digest = hashlib.sha256((tmp_path / "www/a.tgz").read_bytes()).hexdigest()
    server = FaultyServer(tmp_path / "www")
    server.answer("", encoded(encode=bytes))
    source = {"url": f"{server.url}/a.tgz", "sha256": digest}
    try:
        recipe = maintainer.write_recipe("python", source=source, files={"data": ["a"]})
        assert data_built(maintainer, recipe) == {"a": b"a"}
    finally:
        server.stop()
