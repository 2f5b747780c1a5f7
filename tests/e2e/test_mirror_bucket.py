"""Mirrors in S3, with SeaweedFS standing for it, and the configurations under registry/."""

import shutil
import urllib.error
import urllib.request

import pytest

from tests.support.files import contents_of
from tests.support.registries import names_in
from tests.support.relay import Relay
from tests.support.sample_builds import make_archive, publish, publish_samples, titles_in
from tests.support.seaweed import shipped_policy
from tests.support.users import User


@pytest.fixture
def relay(seaweed):
    server = Relay(seaweed.url)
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
    paths = publish_samples(publisher)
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


class Deployer(User):
    """Has a machine of their own, with a copy of the publisher's registry."""

    def __init__(self, name, publisher, seaweed, url=None):
        super().__init__(publisher.folder.parent / name)
        self.publisher = publisher
        self.variables.update(seaweed.variables, AWS_ENDPOINT_URL=url or seaweed.url)
        self.copy = shutil.copytree(publisher.registry, self.folder / "copy")
        self.prefix = f"kernels/{publisher.fingerprint}"

    def publish(self, name):
        archive = make_archive(self.publisher, name, "1", "any")
        self.publisher.qpkg("publish", self.copy, archive, "--key", self.publisher.key)
        return self

    def mirror(self, *arguments, code=0):
        trust = ("--fingerprint", self.publisher.fingerprint)
        return self.qpkg("mirror", *arguments, *trust, code=code)

    def deploy(self, *options, code=0):
        return self.mirror(self.copy, f"s3://{self.prefix}", *options, code=code)

    def names_in_bucket(self):
        """Copying verifies all of it."""
        shutil.rmtree(self.folder / "restored", ignore_errors=True)
        self.mirror(f"s3://{self.prefix}", "restored")
        return names_in(self.folder / "restored")


@pytest.fixture
def rivals(publisher, seaweed, relay):
    """Both start from what the bucket holds. The first goes through the relay."""
    first = Deployer("first", publisher, seaweed, relay.url)
    second = Deployer("second", publisher, seaweed)
    second.deploy()
    return first.publish("a"), second.publish("b")


@pytest.mark.slow
@pytest.mark.parametrize("has_record", [True, False], ids=["recorded", "as 0.1.0 left it"])
def test_a_damaged_object_of_the_right_size_is_replaced(publisher, seaweed, relay, has_record):
    publisher.release("demo", source={"private": False})
    deployer = Deployer("deployer", publisher, seaweed, relay.url)
    deployer.deploy()
    assert has_record or seaweed.put(f"{deployer.prefix}/.qpkg-etags")
    patterns = ("archives/*.qpkg", "archives/*.minisig", "targets/sources/*")
    for (path,) in map(deployer.copy.glob, patterns):
        key = f"{deployer.prefix}/{path.relative_to(deployer.copy)}"
        assert seaweed.put(key, "x" * path.stat().st_size)
    assert "Copied 3 files" in deployer.deploy().stderr
    assert deployer.names_in_bucket() == ["demo"]
    relay.requests.clear()
    assert "Nothing is new" in deployer.deploy().stderr
    assert [path for verb, path in relay.requests if verb == "PUT" or "/archives/" in path] == []


@pytest.mark.slow
@pytest.mark.parametrize("is_updated", [False, True], ids=["same version", "new version"])
@pytest.mark.parametrize(
    "damage",
    [lambda text: "x" * len(text), lambda text: text.replace("d", "e", 1)],
    ids=["all", "one byte"],
)
def test_a_damaged_first_root_and_damaged_pages_are_replaced(
    publisher, seaweed, damage, is_updated
):
    deployer = Deployer("deployer", publisher, seaweed)
    deployer.deploy()
    paths = ("metadata/1.root.json", "index.html", "404.html")
    for path in paths:
        assert seaweed.put(f"{deployer.prefix}/{path}", damage((deployer.copy / path).read_text()))
    if is_updated:
        deployer.publish("a")
    assert "warning" not in deployer.deploy().stderr
    for path in paths:
        assert seaweed.get(f"{deployer.prefix}/{path}") == (deployer.copy / path).read_text()


@pytest.mark.slow
def test_an_edited_page_of_the_same_size_is_not_taken_for_damage(publisher, seaweed):
    deployer = Deployer("deployer", publisher, seaweed)
    deployer.deploy()
    mine = (deployer.copy / "404.html").read_text().replace("Not found", "Try again")
    assert seaweed.put(f"{deployer.prefix}/404.html", mine)
    assert "kept `404.html`" in deployer.deploy().stderr
    assert seaweed.get(f"{deployer.prefix}/404.html") == mine


@pytest.mark.slow
def test_neither_a_tar_nor_a_rotation_replaces_anothers_publish(rivals, publisher):
    first, second = rivals
    second.deploy()
    first.publish("c").mirror(first.copy, "copy.tar")
    assert "the build b 1" in first.mirror("copy.tar", f"s3://{first.prefix}", code=4).stderr
    keys = ("--root-key", publisher.root_key, "--new-key", publisher.keygen("next")[0])
    publisher.qpkg("repo", "rotate", first.copy, *keys)
    assert "a publish would be lost" in first.deploy(code=4).stderr
    assert second.names_in_bucket() == ["b"]


@pytest.mark.slow
def test_an_upload_that_is_damaged_on_the_way_is_refused(rivals, relay):
    first, _ = rivals
    relay.before_upload(".qpkg", lambda request: setattr(request, "body", request.body[::-1]))
    assert "BadDigest" in first.deploy(code=5).stderr
    first.deploy()
    assert first.names_in_bucket() == ["a"]


@pytest.mark.slow
@pytest.mark.parametrize("moment", [".qpkg", "targets.json", "snapshot.json", "timestamp.json"])
@pytest.mark.parametrize("is_ahead", [False, True], ids=["same version", "higher version"])
def test_of_two_deploys_at_once_one_fails_and_the_other_is_kept(rivals, relay, moment, is_ahead):
    first, second = rivals
    if is_ahead:
        first.publish("c")
    relay.before_upload(moment, lambda _: second.deploy())
    said = first.deploy(code=1).stderr
    assert "another run has written to the bucket" in said and "again on a new copy" in said
    assert second.names_in_bucket() == ["b"]
    said = first.deploy(code=4).stderr
    assert "a publish would be lost" in said and "again on a new copy" in said
    assert second.names_in_bucket() == ["b"]


@pytest.mark.slow
def test_a_deploy_whose_metadata_was_replaced_cannot_finish(rivals, relay, seaweed):
    first, second = rivals
    other_relay = Relay(seaweed.url)
    second.variables["AWS_ENDPOINT_URL"] = other_relay.url
    other_relay.before_upload("2.snapshot.json", lambda _: "refuse")
    relay.before_upload("timestamp.json", lambda _: second.deploy(code=5))
    try:
        first.deploy(code=1)
        assert first.names_in_bucket() == []
        second.deploy()
    finally:
        other_relay.stop()
    assert first.names_in_bucket() == ["b"]
    timestamp = (second.copy / "metadata/timestamp.json").read_text()
    assert seaweed.get(f"{second.prefix}/metadata/timestamp.json") == timestamp


@pytest.mark.slow
def test_a_rotation_that_loses_leaves_no_root_and_expect_refuses_it_later(rivals, relay, publisher):
    first, second = rivals
    keys = ("--root-key", publisher.root_key, "--new-key", publisher.keygen("next")[0])
    publisher.qpkg("repo", "rotate", first.copy, *keys)
    relay.before_upload("targets.json", lambda _: second.deploy())
    first.deploy(code=1)
    expect = ("--expect", publisher.registry / "metadata/timestamp.json")
    assert "no longer the one" in first.deploy(*expect, code=1).stderr
    assert second.names_in_bucket() == ["b"]


@pytest.mark.slow
def test_pruning_spares_other_peoples_objects_and_a_deploy_that_is_under_way(
    rivals, relay, publisher, seaweed
):
    first, _ = rivals
    pruner = Deployer("pruner", publisher, seaweed)
    keys = [f"{first.prefix}/{path}" for path in ("targets/a.csv", "metadata/a.json", "index.html")]
    assert all(seaweed.put(key, "mine") for key in keys)
    relay.before_upload("timestamp.json", lambda _: pruner.deploy("--prune"))
    first.deploy()
    assert first.names_in_bucket() == ["a"]
    assert [seaweed.get(key) for key in keys] == ["mine"] * 3
