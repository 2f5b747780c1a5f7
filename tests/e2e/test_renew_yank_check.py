"""`repo renew`, `yank` and `check`."""

import hashlib

import pytest

from tests.support.archives import archive_with
from tests.support.files import contents_of, flip_byte
from tests.support.forged_registry import ForgedRegistry
from tests.support.publisher import Publisher
from tests.support.registries import names_in, read_with_python_tuf, refused_repo, repo

pytestmark = pytest.mark.slow


def problems(publisher, code, *options):
    found = publisher.json("repo", "check", publisher.registry, *options, code=code)["problems"]
    return {problem["subject"].split(" (")[0]: problem["cause"] for problem in found}


def test_renew_revives_an_expired_registry_and_keeps_to_its_lifetime(user, publisher):
    publisher.release("demo")
    repo(publisher, "renew", "--key", publisher.key, "--expires", "7")
    assert problems(publisher, 0, "--lasts", "6") == {}
    assert list(problems(publisher, 4, "--lasts", "8")) == ["timestamp", "snapshot", "targets"]
    user.shift_clock("+8d")
    publisher.shift_clock("+8d")
    assert "expired" in user.refused(4, "install", "demo")
    assert "repo renew --key" in problems(publisher, 4)["timestamp"]
    repo(publisher, "renew", "--key", publisher.key)
    user.qpkg("install", "demo")
    assert "timestamp" in problems(publisher, 4, "--lasts", "8")


def test_only_the_root_key_renews_the_root(user, publisher):
    publisher.release("demo")
    publisher.shift_clock("+3600d")
    assert "warning: its root lasts" in repo(publisher, "renew", "--key", publisher.key).stderr
    user.shift_clock("+3700d")
    publisher.shift_clock("+3700d")
    assert "renew --root-key" in refused_repo(publisher, 4, "renew", "--key", publisher.key)
    renewed = publisher.json("repo", "renew", publisher.registry, "--root-key", publisher.root_key)
    assert (renewed["root_version"], renewed["fingerprint"]) == (2, publisher.fingerprint)
    user.qpkg("install", "demo")


@pytest.mark.parametrize(
    ("pattern", "old", "new"),
    [
        ("metadata/1.root.json", '"expires": "2', '"expires": "3'),
        ("metadata/timestamp.json", '"expires": "2', '"expires": "3'),
        ("metadata/2.snapshot.json", '"expires": "2', '"expires": "3'),
        ("metadata/2.targets.json", '"packages":["*"]', '"packages":["a"]'),
        ("targets/*.catalogue.json", '"demo"', '"evil"'),
        ("targets/packages/*", '"1.0"', '"9.0"'),
    ],
)
def test_renew_refuses_what_was_tampered_with(publisher, pattern, old, new):
    publisher.release("demo")
    (path,) = [path for path in publisher.registry.glob(pattern) if old in path.read_text()]
    path.write_text(path.read_text().replace(old, new, 1))
    for keys in (("--key", publisher.key), ("--root-key", publisher.root_key)):
        assert "cannot be trusted" in refused_repo(publisher, 4, "renew", *keys)
    repo(publisher, "check", code=4)


def test_renew_refuses_newer_targets_that_a_stranger_signed(publisher, tmp_path):
    forged = ForgedRegistry(publisher)
    forged.save("targets", ForgedRegistry(Publisher(tmp_path / "other")).online)
    assert "`2.targets.json` cannot" in refused_repo(publisher, 4, "renew", "--key", publisher.key)


def test_a_yanked_version_is_taken_only_when_it_is_named(user, publisher):
    for version in ("1.0", "2.0"):
        publisher.release("demo", version)
    reason = 'rounds "½" the wrong way'
    yank = ("yank", "Demo==2", "--key", publisher.key)
    assert "Yanked demo 2.0" in repo(publisher, *yank, "--reason", reason).stderr
    index = read_with_python_tuf(publisher.registry, "packages/demo.json")
    assert [build.get("yanked") for build in index["builds"]] == [None, reason]
    assert user.json("search", "demo")[0]["version"] == "1.0"
    assert reason in user.qpkg("install", "demo").stderr
    assert user.installed() == {"demo": "1.0"}

    publisher.release("demo", "1.1")
    assert user.json("search", "demo")[0]["version"] == "1.1"
    user.qpkg("install", "demo==2.0")
    assert user.installed() == {"demo": "2.0"}
    repo(publisher, *yank, "--undo")
    assert not any("yanked" in build for build in ForgedRegistry(publisher).index("demo")["builds"])
    assert user.json("search", "demo")[0]["version"] == "2.0"


def test_a_yank_is_narrowed_to_builds_and_revisions(publisher):
    for build, revision in [("linux-cpu", 0), ("windows-cpu", 0), ("windows-cpu", 1)]:
        publisher.publish(archive_with(publisher, {}, [], build=build, revision=revision))
    narrow = ("--build", "windows-*", "--revision", "1", "--key", publisher.key)
    (build,) = publisher.json("repo", "yank", publisher.registry, "odd>=1", *narrow)["builds"]
    assert (build["build"], build["revision"]) == ("windows-cpu", 1)
    marks = [build.get("yanked") for build in ForgedRegistry(publisher).index("odd")["builds"]]
    assert marks == [None, None, "withdrawn"]


@pytest.mark.parametrize(
    ("code", "arguments", "cause"),
    [
        (2, ["demo"], "needs a version"),
        (2, ["demo==one"], "one"),
        (2, ["demo==1", "--reason", "two\nlines"], "one line"),
        (2, ["demo==1", "--reason", "\udcff"], "UTF-8"),
        (2, ["demo==1", "--reason", "x", "--undo"], "takes no `--reason`"),
        (2, ["demo==1", "--fingerprint", "abc"], "64 hex digits"),
        (3, ["dmeo==1"], "did you mean `demo`?"),
        (3, ["demo==2"], "it has 1.0"),
        (3, ["demo==1", "--build", "*", "--build", "widnows-*"], "(revision 0)"),
    ],
    ids=ascii,
)
def test_a_wrong_yank_changes_nothing(publisher, code, arguments, cause):
    publisher.release("demo")
    assert cause in refused_repo(publisher, code, "yank", *arguments, "--key", publisher.key)


def test_check_names_every_problem_and_writes_nothing(publisher):
    names = ["fine", "changed", "lost", "unsigned", "resigned", "unindexed"]
    archives = {name: publisher.release(name) for name in names}
    summary = publisher.json("repo", "check", publisher.registry)
    assert (summary["packages"], summary["builds"], summary["problems"]) == (6, 6, [])

    archives["lost"].unlink()
    assert list(problems(publisher, 5)) == ["lost 1.0"]
    flip_byte(archives["changed"], 20)
    archives["unsigned"].with_suffix(".qpkg.minisig").unlink()
    publisher.run("minisign", "-S", "-s", publisher.key, "-m", archives["resigned"])
    flip_byte(next(publisher.registry.glob("targets/packages/*.unindexed.json")), 20)
    (publisher.registry / ".lock").unlink()
    before = contents_of(publisher.registry)
    found = problems(publisher, 4)
    assert contents_of(publisher.registry) == before
    assert len(found) == 5
    assert "changed or damaged" in found["changed 1.0"]
    assert "not signed" in found["unsigned 1.0"]
    assert "not the signature that was published" in found["resigned 1.0"]
    assert "signed length and hash" in found["packages/unindexed.json"]


def test_check_holds_a_signed_index_to_its_archives_and_builders(publisher, tmp_path):
    publisher = Publisher(tmp_path / "site", "--builder", "online.pub=demo")
    archive = publisher.release("demo")
    forged = ForgedRegistry(publisher)
    index = forged.index("demo")
    forged.put_index("other", {**index, "name": "other"})
    found = problems(publisher, 4)
    assert "not a builder of `other`" in found["other 1.0"]
    assert "catalogue does not list it" in found["packages/other.json"]

    (entry,) = index["builds"]
    forged.put_index("demo", {**index, "builds": [{**entry, "version": "3"}]})
    assert "disagrees with the index" in problems(publisher, 4)["demo 3"]
    signature = archive.with_suffix(".qpkg.minisig")
    signature.write_text(signature.read_text().replace("not-run", "passed"))
    entry["signature_digest"] = hashlib.blake2b(signature.read_bytes(), digest_size=32).hexdigest()
    forged.put_index("demo", index)
    assert "signature does not hold" in problems(publisher, 4)["demo 1.0"]


def test_a_changed_page_is_pointed_out_and_written_again(publisher):
    publisher.release("demo")
    page = publisher.registry / "index.html"
    signed = page.read_text()
    assert "warning" not in repo(publisher, "check").stderr
    page.write_text(signed.replace(publisher.fingerprint, "0" * 64))
    assert "is not the page that was signed" in repo(publisher, "check").stderr
    repo(publisher, "renew", "--key", publisher.key)
    assert page.read_text() == signed and names_in(publisher.registry) == ["demo"]
