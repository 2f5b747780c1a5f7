"""`repo rotate`: keys, thresholds and builders, as qpkg and python-tuf then see them."""

import shutil

import pytest
from securesystemslib.signer import CryptoSigner

from tests.support.forged_registry import ForgedRegistry, signer_of
from tests.support.publisher import Publisher
from tests.support.registries import names_in, refused, refused_repo, repo

pytestmark = pytest.mark.slow


def rotate_both(publisher, name):
    (key, _), (root_key, _) = publisher.keygen(f"online-{name}"), publisher.keygen(f"root-{name}")
    old = ("--key", publisher.key, "--root-key", publisher.root_key)
    repo(publisher, "rotate", *old, "--new-key", key, "--new-root-key", root_key)
    publisher.key, publisher.root_key = key, root_key


def key_id(publisher, name):
    return (publisher.folder / f"{name}.pub").read_text().splitlines()[0].split()[-1]


def test_a_client_that_last_looked_before_two_root_rotations_still_updates(user, publisher):
    publisher.release("demo")
    user.qpkg("install", "demo")
    first = publisher.key
    rotate_both(publisher, "2")
    rotate_both(publisher, "3")
    publisher.release("demo", "2.0")
    user.qpkg("upgrade")
    assert user.installed() == {"demo": "2.0"}
    assert names_in(publisher.registry) == ["demo"]
    assert ForgedRegistry(publisher).root.signed.version == 3
    repo(publisher, "check", "--fingerprint", publisher.fingerprint)

    assert "was given 0" in refused_repo(publisher, 4, "renew", "--key", first)
    assert "current root keys" in refused_repo(publisher, 4, "renew", "--root-key", "root.key")
    ForgedRegistry(publisher).commit(timestamp=[signer_of(first)])
    assert "trusted timestamp keys" in user.refused(4, "upgrade")


def test_a_root_key_is_replaced_with_no_online_key_in_hand(user, publisher):
    key, _ = publisher.keygen("next")
    timestamp = (publisher.registry / "metadata/timestamp.json").read_bytes()
    repo(publisher, "rotate", "--root-key", publisher.root_key, "--new-root-key", key)
    assert (publisher.registry / "metadata/timestamp.json").read_bytes() == timestamp
    publisher.release("demo")
    user.qpkg("install", "demo")
    assert ForgedRegistry(publisher).root.signed.roles["root"].keyids == [
        signer_of(key).public_key.keyid
    ]


def test_a_lost_online_key_is_replaced_and_builds_no_more(user, publisher):
    publisher.release("old")
    stale = publisher.build("stale")
    publisher.key, _ = publisher.keygen("next")
    said = repo(publisher, "rotate", "--root-key", publisher.root_key, "--new-key", publisher.key)
    assert f"old online key {key_id(publisher, 'online')} was a builder too" in said.stderr
    assert "not a builder" in publisher.publish(stale, code=4).stderr
    publisher.release("new")
    user.qpkg("install", "old", "new")
    assert names_in(publisher.registry) == ["new", "old"]
    roles = ForgedRegistry(publisher).root.signed.roles
    assert roles["targets"].keyids == [signer_of(publisher.key).public_key.keyid]
    repo(publisher, "check")


def test_thresholds_bind_publishers_and_clients(user, publisher):
    (second, _), (second_root, _) = publisher.keygen("second"), publisher.keygen("second-root")
    keys = ("--key", publisher.key, "--key", second)
    result = publisher.json(
        *("repo", "rotate", publisher.registry, "--root-key", publisher.root_key),
        *("--new-key", publisher.key, "--new-key", second, "--threshold", "2"),
        *("--new-root-key", "root.pub", "--new-root-key", second_root, "--root-threshold", "2"),
    )
    assert (result["root"]["threshold"], result["online"]["threshold"]) == (2, 2)
    archive = publisher.build("demo")
    twice = ("--key", publisher.key, "--key", publisher.key)
    said = refused(publisher, 4, "publish", publisher.registry, archive, *twice)
    assert "needs 2 of its online keys to sign, and was given 1" in said
    publisher.qpkg("publish", publisher.registry, archive, *keys)
    user.qpkg("install", "demo")
    assert names_in(publisher.registry) == ["demo"]

    lower = ("rotate", *keys, "--threshold", "1", "--root-key", publisher.root_key)
    assert "needs 2 of the current root keys" in refused_repo(publisher, 4, *lower)
    repo(publisher, *lower, "--root-key", second_root)
    publisher.release("demo", "2")
    user.qpkg("upgrade")
    assert user.installed() == {"demo": "2"}


@pytest.mark.parametrize(
    ("code", "arguments", "cause"),
    [
        (2, "--key online.key", "not told what to change"),
        (2, "--new-key next.key", "needs `--key KEY`, `--root-key KEY` or both"),
        (2, "--root-key root.key --builder next.pub", "needs `--key KEY`"),
        (2, "--root-key root.key --threshold 2", "2 online keys would have to sign"),
        (2, "--root-key root.key --root-threshold 0", "takes 1 to 64"),
        (2, "--root-key root.key --new-key next.key --new-key next.pub --threshold 2", "be 1"),
        (4, "--key online.key --new-key next.key", "give `--root-key`"),
        (4, "--key online.key --new-root-key next.key", "give `--root-key`"),
        (4, "--key online.key --root-key root.key --new-key next.pub", "not their `.pub`"),
        (4, "--root-key root.key --new-root-key next.pub", "give `--new-root-key`"),
        (4, "--root-key next.key --new-key next.key", "not signed by the key given"),
        (4, "--root-key root.key --key next.key --new-root-key next.key", "was given 0"),
        (1, "--key online.key --remove-builder next.pub", "is not a builder"),
        (1, "--root-key root.key --new-key next.key --retire-builder root.pub", "is not a builder"),
        (1, "--root-key root.key --new-key missing.key", "missing.key"),
    ],
)
def test_a_rotation_that_cannot_work_changes_nothing(publisher, code, arguments, cause):
    publisher.keygen("next")
    assert cause in refused_repo(publisher, code, "rotate", *arguments.split())


def test_one_key_for_both_roles_rotates_itself_and_is_told_what_it_keeps(publisher):
    publisher.keygen("next")
    publisher.qpkg("repo", "init", "single", "--key", publisher.key)
    rotate = ("repo", "rotate", "single", "--key", publisher.key)
    assert "still a root key" in publisher.qpkg(*rotate, "--new-key", "next.key").stderr
    renew = ("repo", "renew", "single", "--root-key")
    publisher.qpkg(*renew, publisher.key)
    publisher.qpkg(*renew, "next.key", code=4)


def test_a_key_added_by_its_public_half_names_the_registry_that_it_means(publisher, tmp_path):
    key, public = publisher.keygen("colleague")
    keys = ("--new-key", publisher.key, "--new-key", public)
    repo(publisher, "rotate", "--root-key", publisher.root_key, *keys)
    renew = ("renew", "--key", key)
    assert "`--fingerprint HEX`" in refused_repo(publisher, 4, *renew)
    wrong = ("--fingerprint", Publisher(tmp_path / "other").fingerprint)
    assert "does not have the fingerprint" in refused_repo(publisher, 4, *renew, *wrong)
    repo(publisher, *renew, "--fingerprint", publisher.fingerprint.upper())
    repo(publisher, *renew)
    publisher.publish()


def test_a_mirror_is_kept_as_the_original_is_by_any_of_its_keys(user, publisher):
    second, _ = publisher.keygen("second")
    publisher.release("demo")
    rotate_both(publisher, "2")
    keys = ("--new-key", publisher.key, "--new-key", second)
    repo(publisher, "rotate", "--root-key", publisher.root_key, *keys)
    publisher.publish()

    def move():
        copy = publisher.folder / "copy"
        publisher.qpkg("mirror", publisher.registry, copy, "--fingerprint", publisher.fingerprint)
        shutil.rmtree(publisher.registry)
        copy.rename(publisher.registry)
        assert len(list(publisher.registry.glob("metadata/*.targets.json"))) == 1
        assert "warning" not in repo(publisher, "check").stderr

    move()
    repo(publisher, "renew", "--key", second)
    move()
    publisher.release("demo", "2")
    move()
    repo(publisher, "yank", "demo==2", "--key", second)
    move()
    rotate_both(publisher, "3")
    move()
    user.qpkg("install", "demo")
    assert user.installed() == {"demo": "1.0"}


def test_a_root_planted_before_the_true_ones_is_not_blessed(publisher):
    rotate_both(publisher, "2")
    forged, intruder = ForgedRegistry(publisher), CryptoSigner.generate_ed25519()
    forged.root.sign(intruder, append=True)
    forged.root.to_file(publisher.registry / "metadata/2.root.json")
    forged.replace_keys(["root"], [intruder])
    forged.save("root", [intruder], version=1)
    for keys in (("--key", publisher.key), ("--root-key", publisher.root_key)):
        assert "not the one that its targets name" in refused_repo(publisher, 4, "renew", *keys)
    assert "not the one that its targets name" in refused_repo(publisher, 4, "check")


def test_a_whole_planted_registry_that_lists_our_keys_is_not_blessed(publisher, tmp_path):
    theirs = Publisher(tmp_path / "intruder")
    online = ("--new-key", theirs.key, "--new-key", publisher.public_key)
    root = ("--new-root-key", theirs.root_key, "--new-root-key", publisher.folder / "root.pub")
    repo(theirs, "rotate", "--root-key", theirs.root_key, *online, *root)
    shutil.rmtree(publisher.registry)
    theirs.registry.rename(publisher.registry)
    for verb, *arguments in [
        ("renew", "--key", publisher.key),
        ("renew", "--root-key", publisher.root_key),
        ("yank", "demo==1", "--key", publisher.key),
        ("rotate", "--key", publisher.key, "--builder", publisher.public_key),
    ]:
        assert "not signed by the key given" in refused_repo(publisher, 4, verb, *arguments)


def test_a_removed_builder_is_refused_and_its_builds_are_listed_until_yanked(publisher):
    key, public = publisher.keygen("lab")
    change = ("rotate", "--key", publisher.key)
    repo(publisher, *change, "--builder", f"{public}=lab-*")
    publisher.release("lab-conv", key=key)
    assert "but not `demo`" in publisher.publish(publisher.build("demo", key=key), code=4).stderr
    repo(publisher, *change, "--remove-builder", key_id(publisher, "lab").lower())
    later = ("publish", publisher.registry, publisher.build("lab-conv", "2", key=key))
    assert "not a builder" in refused(publisher, 4, *later, "--key", publisher.key)
    found = repo(publisher, "check", code=4).stdout
    assert found.startswith("lab-conv 1.0") and key_id(publisher, "lab") in found
    repo(publisher, "yank", "lab-conv==1.0", "--key", publisher.key)
    repo(publisher, "check")
    assert ForgedRegistry(publisher).root.signed.version == 1


@pytest.mark.parametrize("change", ["--retire-builder=online.pub", "--builder=online.pub=other"])
def test_what_a_retired_or_narrowed_builder_built_stands(publisher, change):
    publisher.release("demo")
    repo(publisher, "rotate", "--key", publisher.key, change)
    publisher.publish(publisher.build("demo", "2"), code=4)
    assert "could once publish *" in repo(publisher, "check").stderr
    said = repo(publisher, "rotate", "--key", publisher.key, "--remove-builder", "online.pub")
    assert "has no builder" in said.stderr
    repo(publisher, "check", code=4)
