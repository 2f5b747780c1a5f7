"""Mirrors in S3, with SeaweedFS standing for it, and the configurations under registry/."""

import urllib.error
import urllib.request

import pytest
from seaweed import Seaweed, shipped_policy
from stock import publish, stock, titles_in
from world import User, contents_of


@pytest.fixture(scope="module")
def seaweed(tmp_path_factory):
    server = Seaweed(tmp_path_factory.mktemp("seaweed"))
    yield server
    server.stop()


def ask(url):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(url) as reply:
            return reply.status, reply.headers["Cache-Control"], reply.headers.get_content_type()
    except urllib.error.HTTPError as refusal:
        return refusal.code, refusal.headers["Cache-Control"], None


def check_headers(url, archive):
    forever = "public, max-age=31536000, immutable"
    assert ask(f"{url}/{archive}") == (200, forever, "application/octet-stream")
    assert ask(f"{url}/metadata/1.root.json") == (200, forever, "application/json")
    assert ask(f"{url}/metadata/timestamp.json") == (200, "no-cache", "application/json")
    assert ask(f"{url}/index.html") == (200, "no-cache", "text/html")


def test_the_nginx_configuration_lets_only_what_never_changes_be_cached(publisher, nginx):
    (archive,) = publish(publisher, "demo 1 any").values()
    url = f"{nginx.http}/kernels"
    check_headers(url, archive)
    assert ask(f"{url}/") == (200, "no-cache", "text/html")
    assert ask(f"{url}/metadata/2.root.json") == ask(f"{url}/.lock") == (404, "no-cache", None)


@pytest.mark.slow
def test_the_shipped_policies_let_a_writer_mirror_and_anyone_install(
    user, publisher, seaweed, tmp_path
):
    paths = stock(publisher)
    writer = seaweed.writer
    user.qpkg("mirror", "main", "s3://kernels/site", **writer)
    assert "HTTP 403" in user.refused(5, "mirror", "main", "s3://kernels/apart", **writer)
    url = f"{seaweed.url}/kernels/site"
    assert ask(f"{url}/index.html")[0] == 403
    assert seaweed.put("kernels?policy=", shipped_policy("readers", "kernels", "site"))
    check_headers(url, paths["base 1 any"])
    node = User(tmp_path / "node").make_venv().trust(publisher, url=url)
    node.qpkg("install", "conv")
    assert node.installed() == {"base": "1", "conv": "2"}
    narrowed = ("mirror", "main", "s3://kernels/site", "--package", "other", "--prune")
    assert user.json(*narrowed, **writer)["pruned_files"] >= 16
    assert ask(f"{url}/{paths['base 1 any']}")[0] == 404


@pytest.mark.slow
def test_a_private_bucket_is_updated_read_and_mirrored_onward(user, publisher, seaweed):
    bucket = "s3://kernels/private/registry"
    user.variables.update(seaweed.variables)
    paths = publish(publisher, "big 1 any", size=3_000_000)
    user.qpkg("mirror", "main", bucket)
    assert user.json("mirror", "main", bucket)["copied_files"] == 0
    paths.update(publish(publisher, "small 1+cu126 any"))
    assert 0 < user.json("mirror", "main", bucket, "--prune")["copied_size"] < 100_000
    user.qpkg("mirror", bucket, "onward", "--fingerprint", publisher.fingerprint)
    user.qpkg("mirror", "main", "direct")
    onward, direct = (contents_of(user.folder / name) for name in ("onward", "direct"))
    assert onward == direct
    assert titles_in(user.folder / "onward", paths) == set(paths)
    user.trust(publisher, url=bucket).qpkg("install", "big")


@pytest.mark.slow
def test_a_bucket_of_more_than_a_page_of_files_is_listed_whole(user, publisher, seaweed):
    publish(publisher, *(f"p{number} 1 any" for number in range(340)))
    assert (
        user.json("mirror", "main", "s3://kernels/many", **seaweed.variables)["copied_files"] > 1000
    )
    assert (
        user.json("mirror", "main", "s3://kernels/many", **seaweed.variables)["copied_files"] == 0
    )


@pytest.mark.slow
def test_what_a_bucket_refuses_is_named_and_no_secret_is_shown(user, seaweed):
    wrong = {**seaweed.variables, "AWS_SECRET_ACCESS_KEY": "not-the-secret"}
    said = user.refused(5, "mirror", "main", "s3://kernels/x", "-v", **wrong)
    assert (
        "SignatureDoesNotMatch" in said
        and "AWS_SECRET_ACCESS_KEY" in said
        and "not-the-secret" not in said
    )
    assert "NoSuchBucket" in user.refused(5, "mirror", "main", "s3://absent/x", **seaweed.variables)
    assert "s3://BUCKET/PREFIX" in user.refused(
        2, "mirror", "main", "s3://kernels/a+b", **seaweed.variables
    )
