"""A bucket's region, tokens, uploads in parts and through proxies, and old libcurls."""

import gzip
import json
import os
import re
import shutil
import subprocess
import tarfile
from hashlib import blake2b

import pytest

from tests.support.files import write
from tests.support.forged_registry import ForgedRegistry
from tests.support.paths import OLD_CURL, QPKG_RELEASE
from tests.support.relay import Relay, s3_error
from tests.support.sample_builds import publish

pytestmark = pytest.mark.slow

MIB = 1 << 20


@pytest.fixture
def relay(seaweed):
    server = Relay(seaweed.url)
    yield server
    server.stop()


@pytest.fixture
def bucket(user, publisher, seaweed, relay):
    """The user reaches it through the relay, with the rights of the shipped policy."""
    prefix = publisher.fingerprint[:16]
    user.variables.update(
        seaweed.add_writer(prefix), AWS_ENDPOINT_URL=relay.url, QPKG_S3_PART_MIB=5
    )
    return f"s3://kernels/{prefix}"


def region_of(request):
    return request.headers["Authorization"].split("/")[2]


@pytest.mark.parametrize(
    "status, code, in_header",
    [
        (301, "PermanentRedirect", True),
        (307, "TemporaryRedirect", True),
        (400, "AuthorizationHeaderMalformed", False),
    ],
)
def test_a_bucket_is_followed_to_its_region_and_to_no_host(
    user, publisher, bucket, relay, faulty_server, status, code, in_header
):
    fields = {"Endpoint": faulty_server.url, **({} if in_header else {"Region": "eu-west-1"})}
    headers = {"x-amz-bucket-region": "eu-west-1"} if in_header else {}
    location = {"Location": f"{faulty_server.url}/index.html"} if status == 307 else {}
    strays = []

    def step_in(request):
        if region_of(request) == "eu-west-1":
            return None
        strays.append(request.command)
        return status, {**headers, **location}, s3_error(code, **fields)

    relay.step_in = step_in
    publish(publisher, "demo 1 any")
    user.qpkg("mirror", "main", bucket)
    assert strays == ["GET"]
    user.trust(publisher, url=bucket).qpkg("install", "demo")
    assert faulty_server.asked == []


def test_a_bucket_that_keeps_moving_is_given_up(user, bucket, relay):
    def step_in(request):
        return 301, {"x-amz-bucket-region": f"{region_of(request)}0"}, s3_error("PermanentRedirect")

    relay.step_in = step_in
    assert "set AWS_REGION" in user.refused(5, "mirror", "main", bucket)
    assert len(relay.requests) == 4


@pytest.mark.parametrize(
    "status, code, cause, hint",
    [
        (400, "ExpiredToken", "AWS_SESSION_TOKEN have expired", "log in again"),
        (400, "InvalidToken", "does not belong to AWS_ACCESS_KEY_ID", "unset it"),
        (403, "RequestTimeTooSkewed", "clock differs", "set the clock"),
    ],
)
def test_an_expired_token_is_explained(user, publisher, bucket, relay, status, code, cause, hint):
    user.qpkg("mirror", "main", bucket)
    user.trust(publisher, url=bucket)
    relay.step_in = lambda _: (status, {}, s3_error(code, **{"Token-0": "t0ken"}))
    for command in (["install", "demo"], ["mirror", "main", f"{bucket}-copy"]):
        said = user.refused(5, *command, "-v", AWS_SESSION_TOKEN="t0ken")
        assert cause in said and f"hint: {hint}" in said and "t0ken" not in said


def test_a_libcurl_that_cannot_sign_is_named_and_reads_other_registries(
    user, publisher, bucket, relay, nginx
):
    publish(publisher, "demo 1 any")
    user.program = [QPKG_RELEASE]
    user.variables["LD_PRELOAD"] = OLD_CURL / "lib/libcurl.so.4"
    said = user.refused(5, "mirror", "main", bucket)
    assert "libcurl 7.81.0 is too old to sign" in said and "7.87" in said and not relay.requests
    user.trust(publisher, url=f"{nginx.http}/kernels").qpkg("install", "demo")


def test_objects_that_are_stored_compressed_are_read(user, publisher, seaweed, tmp_path):
    publish(publisher, "demo 1 any", size=100_000)
    for path in filter(os.path.isfile, publisher.registry.rglob("*")):
        packed = write(tmp_path / "packed", gzip.compress(path.read_bytes()))
        key = f"kernels/packed/{path.relative_to(publisher.registry)}"
        assert seaweed.put(key, f"@{packed}", "-H", "Content-Encoding: gzip")
    head = seaweed.get("kernels/packed/index.html", "-D", "-", "-o", os.devnull)
    assert "Content-Encoding: gzip" in head
    user.variables.update(seaweed.variables)
    user.trust(publisher, url="s3://kernels/packed").qpkg("install", "demo")


def steps_of(relay):
    """The requests of uploads in parts, without the uploads' ids."""
    queries = [(verb, path.partition("?")[2]) for verb, path in relay.requests if "?" in path]
    return [
        f"{verb} {re.sub('uploadId=.*', 'id', query)}" for verb, query in queries if verb != "GET"
    ]


def open_uploads(seaweed):
    listing = seaweed.get("kernels?uploads=")
    assert "ListMultipartUploadsResult" in listing
    return re.findall("<Key>(.*?)</Key>", listing)


@pytest.fixture
def big(publisher):
    (path,) = publish(publisher, "big 1 any", size=11 * MIB).values()
    return path


def test_a_large_file_is_uploaded_in_parts(user, publisher, bucket, relay, seaweed, big):
    faults = {
        "partNumber=2": (503, {}, s3_error("SlowDown")),
        "?uploadId": (200, {}, s3_error("InternalError")),
    }
    relay.step_in = lambda request: next(
        (faults.pop(mark) for mark in list(faults) if mark in request.path), None
    )
    user.qpkg("mirror", "main", bucket)
    parts = [f"PUT partNumber={number}&id" for number in (1, 2, 2, 3)]
    assert steps_of(relay) == ["POST uploads=", *parts, "POST id", "POST id"]
    assert "immutable" in seaweed.get(f"{bucket[5:]}/{big}", "-D", "-", "-o", os.devnull)
    relay.requests.clear()
    assert user.json("mirror", "main", bucket)["copied_files"] == 0
    assert [path for _, path in relay.requests if "/archives/" in path] == []
    user.trust(publisher, url=bucket).qpkg("install", "big")


def damage(request):
    request.body = request.body[::-1]


@pytest.mark.parametrize(
    "mark, action, cause",
    [
        ("partNumber=2", damage, "BadDigest"),
        ("?uploadId", lambda _: (200, {}, s3_error("InvalidPart")), "join the parts (InvalidPart)"),
    ],
)
def test_an_upload_that_fails_leaves_no_parts(
    user, bucket, relay, seaweed, big, mark, action, cause
):
    relay.step_in = lambda request: (
        action(request) if mark in request.path and request.command != "DELETE" else None
    )
    said = user.refused(5, "mirror", "main", bucket)
    assert cause in said and "may stay" not in said and steps_of(relay)[-1] == "DELETE id"
    key = f"{bucket.removeprefix('s3://kernels/')}/{big}"
    assert key not in open_uploads(seaweed) and seaweed.get(f"kernels/{key}") == ""
    relay.step_in = lambda request: "refuse" if "uploadId" in request.path else None
    assert "its parts may stay" in user.refused(5, "mirror", "main", bucket)
    assert key in open_uploads(seaweed)


def test_metadata_in_parts_replaces_no_other_runs(user, publisher, bucket, relay, seaweed):
    forged = ForgedRegistry(publisher)
    forged.targets.signed.unrecognized_fields["padding"] = "x" * 6 * MIB
    forged.commit()
    key = f"{bucket[5:]}/metadata/2.targets.json"

    def step_in(request):
        assert "partNumber=2" not in request.path or seaweed.put(key, "theirs")

    relay.step_in = step_in
    assert "another run has written" in user.refused(1, "mirror", "main", bucket)
    assert seaweed.get(key) == "theirs" and steps_of(relay)[-2:] == ["POST id", "DELETE id"]


def test_the_size_of_a_part_must_be_one_that_s3_takes(user, bucket):
    assert "takes 5 to 5120" in user.refused(2, "mirror", "main", bucket, QPKG_S3_PART_MIB=4)


@pytest.mark.parametrize("offer", ["digest", "ntlm", "negotiate"])
def test_uploads_pass_a_proxy(user, publisher, bucket, seaweed, squid, big, offer):
    variables = squid.variables(offer) if offer != "negotiate" else squid.variables(offer, "")
    user.variables.update(variables, **squid.with_ticket(), AWS_ENDPOINT_URL=seaweed.url)
    squid.log()
    user.qpkg("mirror", "main", bucket)
    assert squid.passed() == {"GET", "PUT", "POST"}
    user.trust(publisher, url=bucket).qpkg("install", "big")


class Noise:
    """A file that zstd cannot shorten, of which no two mebibytes are alike."""

    def __init__(self, pool, mebibytes):
        starts = (number * (MIB + 4099) % (63 * MIB) for number in range(mebibytes))
        self.pieces = (pool[start : start + MIB] for start in starts)

    def read(self, size):
        assert size == MIB
        return next(self.pieces)


def publish_noise(publisher, mebibytes):
    pool = os.urandom(64 * MIB)
    digest = blake2b(digest_size=32)
    for piece in Noise(pool, mebibytes).pieces:
        digest.update(piece)
    member = tarfile.TarInfo("weights")
    member.size = mebibytes * MIB
    files = [{"path": member.name, "size": member.size, "digest": digest.hexdigest()}]
    manifest = publisher.folder / "manifest.json"
    manifest.write_text(
        json.dumps({"format": 1, "name": "huge", "version": "1", "build": "any", "files": files})
    )
    archive = publisher.folder / "huge-1-any.qpkg"
    zstd = subprocess.Popen(["zstd", "-q", "-1", "-o", archive], stdin=subprocess.PIPE)
    with zstd, tarfile.open(fileobj=zstd.stdin, mode="w|", bufsize=MIB, copybufsize=MIB) as tar:
        tar.add(manifest, manifest.name)
        tar.addfile(member, Noise(pool, mebibytes))
    publisher.qpkg("sign", archive, "--key", publisher.key)
    publisher.publish(archive)
    archive.unlink()


@pytest.mark.long
def test_a_file_of_over_5_gib_is_uploaded_in_parts(user, publisher, seaweed):
    """It takes 16 GB of disk."""
    bucket = "s3://kernels/huge"
    user.program = publisher.program = [QPKG_RELEASE]
    user.patience = publisher.patience = 1200
    publish_noise(publisher, 5200)
    user.variables.update(seaweed.add_writer("huge"))
    try:
        user.program = [shutil.which("time"), "--format=%M", QPKG_RELEASE]
        assert int(user.qpkg("mirror", "main", bucket).stderr.split()[-1]) < 100_000
        assert re.search(r"archives/\w+\.qpkg \w+-41\n", seaweed.get(f"{bucket[5:]}/.qpkg-etags"))
        # Without the record, `mirror` reads the archive back and checks each chunk.
        assert seaweed.put(f"{bucket[5:]}/.qpkg-etags")
        assert user.json("mirror", "main", bucket)["copied_files"] == 0
    finally:
        shutil.rmtree(publisher.registry)
