"""Keys, signatures and the publisher's side of a registry."""

import json
import shlex
import shutil
import stat

import jsonschema
import pytest
from securesystemslib.signer import CryptoSigner

from tests.support.archives import archive_with
from tests.support.files import flip_byte, write
from tests.support.forged_registry import ForgedRegistry
from tests.support.paths import PROJECT, QPKG_RELEASE
from tests.support.publisher import Publisher
from tests.support.registries import refused

pytestmark = pytest.mark.slow


def refused_publish(publisher, code, *archives):
    return refused(
        publisher, code, "publish", publisher.registry, *archives, "--key", publisher.key
    )


def test_minisign_accepts_a_signature_and_reads_whether_the_test_ran(publisher):
    recipe = publisher.recipe("demo", files={"check.py": "import demo"}, test="check.py")
    for environment, verdict in [("--prefix=none", "not-run"), ("--python=python3", "passed")]:
        archive = publisher.qpkg("build", recipe, environment).stdout.strip()
        publisher.qpkg("sign", archive, "--key", publisher.key)
        said = publisher.run("minisign", "-V", "-p", publisher.public_key, "-m", archive).stdout
        assert f"test:{verdict}" in said


def test_encrypted_keys_pass_between_minisign_and_qpkg(publisher):
    archive = publisher.build("demo")
    assert "--no-password" in publisher.qpkg("keygen", "ours", code=1).stderr
    publisher.qpkg("keygen", "ours", QPKG_KEY_PASSWORD="sesame")
    assert stat.S_IMODE((publisher.folder / "ours.key").stat().st_mode) == 0o600
    publisher.run("sh", "-c", 'echo sesame | minisign -S -s ours.key -m "$0"', archive)
    publisher.run("minisign", "-V", "-p", "ours.pub", "-m", archive)

    publisher.run("sh", "-c", "printf 'tahini\ntahini\n' | minisign -G -s theirs.key -p theirs.pub")
    sign = ("sign", archive, "--key", "theirs.key")
    assert "QPKG_KEY_PASSWORD" in publisher.qpkg(*sign, code=1).stderr
    assert "password" in publisher.qpkg(*sign, code=1, QPKG_KEY_PASSWORD="sesame").stderr
    publisher.qpkg(*sign, QPKG_KEY_PASSWORD="tahini")
    publisher.run("minisign", "-V", "-p", "theirs.pub", "-m", archive)


def test_a_key_is_never_overwritten_or_mistaken_for_its_other_half(publisher):
    before = publisher.key.read_bytes()
    assert "exists already" in publisher.qpkg("keygen", "online", "--no-password", code=1).stderr
    assert publisher.key.read_bytes() == before
    said = publisher.qpkg("publish", publisher.registry, "--key", publisher.public_key, code=1)
    assert "it is a public key" in said.stderr


def test_the_line_that_publish_prints_adds_the_registry(new_user, tmp_path):
    publisher = Publisher(tmp_path / "it's here")
    result = publisher.publish(publisher.build("demo"))
    assert "expires on" in result.stderr
    new_user.qpkg(*shlex.split(result.stdout)[1:])
    new_user.qpkg("install", "demo")
    assert new_user.installed() == {"demo": "1.0"}


def test_an_unknown_builder_is_refused_with_all_that_came_along(publisher):
    key, _ = publisher.keygen("intruder")
    archives = publisher.build("fine"), publisher.build("demo", key=key)
    assert "not a builder of this registry" in refused_publish(publisher, 4, *archives)


def test_a_builder_publishes_only_its_own_names(publisher, tmp_path):
    key, public = publisher.keygen("farm")
    site = Publisher(tmp_path / "site", "--builder", f"{public}=Fast_Conv,qtorch-*")
    site.publish(site.build("fast-conv", key=key), site.build("qtorch-extra", key=key))
    assert "but not `torch`" in refused_publish(site, 4, site.build("torch", key=key))
    assert "not a builder" in refused_publish(site, 4, site.build("fast-conv", "2"))


def test_a_changed_archive_or_a_wrong_digest_is_refused(publisher):
    archive = publisher.build("demo")
    flip_byte(archive, -1)
    assert "changed after it was signed" in refused_publish(publisher, 4, archive)
    archive = archive_with(publisher, {"a": b"1"}, [("a", b"2")])
    assert "does not match its digest" in refused_publish(publisher, 4, archive)


def test_what_is_published_never_changes(publisher):
    archive = publisher.build("demo")
    publisher.publish(archive)
    assert "Already published" in publisher.publish(archive).stderr
    other = publisher.build("demo", files={"demo.py": "changed = True"})
    assert "raise `version` or `revision`" in refused_publish(publisher, 1, other)
    assert len(ForgedRegistry(publisher).index("demo")["builds"]) == 1


def test_publish_does_not_bless_a_planted_index(publisher):
    publisher.release("demo")
    (index,) = publisher.registry.glob("targets/packages/*")
    index.write_text(index.read_text().replace('"1.0"', '"9.0"'))
    assert "signed length and hash" in refused_publish(publisher, 4, publisher.build("demo", "2"))


@pytest.mark.parametrize("with_targets", [False, True])
def test_publish_does_not_bless_a_planted_root(publisher, with_targets):
    forged, intruder = ForgedRegistry(publisher), CryptoSigner.generate_ed25519()
    forged.replace_keys(["root", "timestamp", "snapshot", "targets"], [intruder, *forged.online])
    forged.save("root", [intruder], version=1)
    if with_targets:
        forged.commit(targets=[intruder])
        forged.targets.signed.unrecognized_fields["qpkg"]["fingerprint"] = "0" * 64
        forged.save("targets", [intruder], version=1)
    said = refused_publish(publisher, 4, publisher.build("demo"))
    assert (
        "not signed by the key given" if with_targets else "not the one that its targets"
    ) in said


def test_an_old_timestamp_put_back_does_not_make_publish_lose_packages(user, publisher):
    timestamp = publisher.registry / "metadata/timestamp.json"
    older = timestamp.read_bytes()
    publisher.release("first")
    user.qpkg("search")
    timestamp.write_bytes(older)
    assert "`packages/first.json`" in publisher.publish(publisher.build("second")).stderr
    user.qpkg("install", "first", "second")
    assert sorted(user.installed()) == ["first", "second"]


def test_publishers_at_once_lose_nothing(user, publisher):
    names = ["a", "b", "c", "d"]
    command = (*publisher.program, "publish", publisher.registry, "--key", publisher.key)
    archives = [publisher.build(name) for name in names]
    processes = [publisher.start(*command, archive) for archive in archives]
    assert [(process.communicate(), process.returncode)[1] for process in processes] == [0] * 4
    assert [found["name"] for found in user.json("search", "--registry", "main")] == names


def test_repo_init_keeps_an_existing_registry_and_warns_of_a_single_key(publisher):
    init = ("repo", "init", "--key", publisher.key)
    assert "holds a registry already" in publisher.qpkg(*init, publisher.registry, code=1).stderr
    assert "--root-key" in publisher.qpkg(*init, "second", "--expires", "7").stderr
    assert "1 to 36500 days" in publisher.qpkg(*init, "third", "--expires", "0", code=2).stderr
    shutil.rmtree(publisher.registry)
    assert "qpkg repo init" in publisher.publish(code=1).stderr


def test_the_schemas_accept_what_qpkg_reads_and_writes(publisher):
    def validator(name):
        schema = json.loads((PROJECT / f"registry/schemas/{name}.schema.json").read_text())
        return jsonschema.Draft202012Validator(schema)

    publisher.release("demo", depends={"lib": ">=1"}, requires={"torch": "2.5"})
    cases = [json.loads(path.read_text()) for path in PROJECT.glob("tests/resolve/*.json")]
    examples = {
        "recipe": [json.loads(path.read_text()) for path in PROJECT.glob("recipes/*/recipe.json")],
        "profile": [publisher.json("host"), *(case["host"] for case in cases)],
        "index": [
            ForgedRegistry(publisher).index("demo"),
            *({"format": 1, "name": "demo", "builds": case["builds"]} for case in cases),
        ],
    }
    for name, documents in examples.items():
        for document in documents:
            validator(name).validate(document)
        assert not validator(name).is_valid({"format": 1})


def test_each_key_of_repo_init_can_publish_alone(publisher):
    second, _ = publisher.keygen("second")
    publisher.qpkg("repo", "init", "shared", "--key", publisher.key, "--key", second)
    for name, key in [("a", publisher.key), ("b", second)]:
        publisher.qpkg("publish", "shared", publisher.build(name), "--key", key)
    said = publisher.qpkg("publish", "shared", "--key", publisher.root_key, code=4).stderr
    assert "not signed by the key given" in said


def test_a_registry_restored_from_a_backup_is_pointed_out(user, publisher, tmp_path):
    backup = shutil.copytree(publisher.registry, tmp_path / "backup")
    publisher.release("lost")
    user.qpkg("search")
    shutil.rmtree(publisher.registry)
    backup.rename(publisher.registry)
    publisher.release("new")
    assert "two timestamps of one version" in user.refused(3, "install", "new")
    publisher.publish()
    user.qpkg("install", "new")


def test_publish_refuses_an_expired_root(publisher):
    publisher.shift_clock("+11y")
    assert "its root expired" in refused_publish(publisher, 4)


@pytest.mark.parametrize("page", ["index.html", "404.html"])
def test_init_writes_over_no_page(publisher, page):
    mine = write(publisher.folder / "site" / page, "mine")
    said = publisher.qpkg("repo", "init", "site", "--key", publisher.key, code=1).stderr
    assert page in said and mine.read_text() == "mine"
    assert not (mine.parent / "metadata").exists()


@pytest.mark.slow
def test_no_folder_is_listed_again_for_each_archive(publisher):
    def listings(*names):
        archives, log = [publisher.build(name) for name in names], publisher.folder / "calls"
        trace = ("strace", "-f", "-e", "trace=getdents64", "-o", log, QPKG_RELEASE)
        publisher.run(*trace, "publish", publisher.registry, *archives, "--key", publisher.key)
        return log.read_text().count("getdents64(")

    listings("first")
    assert listings("second") == listings("a", "b", "c", "d")
