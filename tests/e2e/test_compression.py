"""Servers that compress their answers."""

import gzip
import shutil
import zlib

import pytest

from tests.support import faulty_server as ways
from tests.support.faulty_server import cut, encoded, whole
from tests.support.files import contents_of, flip_byte
from tests.support.paths import QPKG_RELEASE
from tests.support.sample_builds import publish

pytestmark = pytest.mark.slow

SIZE = 3_500_000
CUT = 1_500_000


@pytest.fixture
def big(new_user, publisher):
    (path,) = publish(publisher, "big 1 any", size=SIZE).values()
    return path


def store_compressed(folder):
    for path in [path for path in folder.rglob("*") if path.is_file()]:
        path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes(), 1))
        path.unlink()


def test_nginx_that_stores_only_compressed_files_serves_a_registry(new_user, publisher, big, nginx):
    new_user.trust(publisher).qpkg("mirror", "main", "direct")
    store_compressed(publisher.registry)
    new_user.trust(publisher, url=f"{nginx.http}/compressed").qpkg("install", "big")
    new_user.qpkg("mirror", "main", "decoded")
    assert contents_of(new_user.folder / "decoded") == contents_of(new_user.folder / "direct")


def test_a_fallback_that_compresses_takes_over_within_an_archive(
    new_user, publisher, big, nginx, tmp_path
):
    damaged = shutil.copytree(publisher.registry, tmp_path / "damaged")
    flip_byte(damaged / big, 2_500_000)
    store_compressed(publisher.registry)
    new_user.trust(publisher, url=damaged, options=[f"{nginx.http}/compressed"])
    assert "chunk 3 of 4" in new_user.qpkg("install", "big").stderr


def test_a_server_is_asked_not_to_compress(new_user, publisher, big, faulty_server):
    def unless_asked(request):
        (whole if request.headers["Accept-Encoding"] == "identity" else encoded("br"))(request)

    faulty_server.answer("", unless_asked)
    new_user.trust(publisher, url=faulty_server.url).qpkg("install", "big")


def in_two_members(data):
    return gzip.compress(data[:100]) + gzip.compress(data[100:])


@pytest.mark.parametrize(
    "way",
    [
        encoded("X-GZip"),
        encoded("deflate", zlib.compress),
        encoded("gzip,aws-chunked", in_two_members),
        encoded("aws-chunked", bytes),
    ],
)
def test_each_spelling_is_read(new_user, publisher, big, faulty_server, way):
    faulty_server.answer("", way)
    new_user.trust(publisher, url=faulty_server.url).qpkg("install", "big")


def otherwise(data):
    return gzip.compress(data[:9]) + gzip.compress(data[9:])


@pytest.mark.parametrize(
    "script, ranges",
    [
        # An object in a bucket, whose ranges are of the compressed bytes.
        ([encoded(then=cut(800_000))], [0, 1, 1, 1, 1]),
        ([encoded(then=cut(CUT, length=False)), encoded()], [0, 1]),
        # A proxy, which compresses each whole answer.
        ([encoded(then=cut(CUT)), encoded(then=ways.ignoring_ranges)], [0, 1]),
        ([cut(CUT), encoded(then=ways.ignoring_ranges)], [0, 1]),
        ([encoded(then=cut(CUT)), ways.ignoring_ranges], [0, 1]),
        # A range that counts in other bytes than the first answer did.
        ([encoded(then=cut(CUT)), whole], [0, 1, 1]),
        ([cut(CUT), encoded()], [0, 1, 0]),
        ([encoded(then=cut(CUT)), encoded(encode=otherwise)], [0, 1, 1, 0]),
        ([encoded(then=cut(CUT)), ways.status(416), encoded()], [0, 1, 0]),
    ],
)
def test_a_compressed_download_that_breaks_is_resumed(
    new_user, publisher, big, faulty_server, script, ranges
):
    new_user.trust(publisher, url=faulty_server.url)
    faulty_server.answer(".qpkg", *script)
    new_user.qpkg("install", "big")
    assert [int(start > 0) for start, _ in faulty_server.asked] == ranges


def endless(piece):
    head = b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n"
    return ways.flood(ways.raw(head), gzip.compress(piece) * 100)


def with_a_changed_byte(data):
    return gzip.compress(bytes([data[0] ^ 1]) + data[1:])


def without_its_end(data):
    return gzip.compress(data)[:-9]


@pytest.mark.parametrize(
    "ending, way, code, cause",
    [
        ("timestamp.json", encoded("br"), 5, "`Content-Encoding: br`, and qpkg reads only gzip"),
        (".qpkg", encoded("zstd"), 5, "`Content-Encoding: zstd`, and qpkg reads only gzip"),
        (".qpkg", encoded(encode=bytes), 5, "`Content-Encoding: gzip`, and cannot be decoded"),
        (
            "timestamp.json",
            encoded(encode=without_its_end, then=ways.ignoring_ranges),
            5,
            "ends early",
        ),
        (".qpkg", endless(b""), 5, "far longer than what it holds"),
        ("timestamp.json", endless(bytes(1_000_000)), 4, "longer than the 16384 bytes"),
        (".qpkg", endless(bytes(1_000_000)), 4, "does not match its signed digest"),
        (".qpkg", encoded(encode=with_a_changed_byte), 4, "does not match its signed digest"),
    ],
)
def test_what_cannot_be_read_is_named_in_bounded_memory(
    new_user, publisher, big, faulty_server, ending, way, code, cause
):
    new_user.trust(publisher, url=faulty_server.url)
    faulty_server.answer(ending, way)
    new_user.program = [shutil.which("time"), "--format=%M", QPKG_RELEASE]
    said = new_user.refused(code, "install", "big")
    assert cause in said and int(said.split()[-1]) < 50_000
    assert not faulty_server.sent_until_deadline
