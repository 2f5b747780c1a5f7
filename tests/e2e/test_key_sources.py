"""Keys from the environment, as people paste them into a CI's secrets."""

import pytest

FORMS = {
    "as it is": lambda text: text,
    "no last newline": str.strip,
    "from Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "the key's line alone": lambda text: text.splitlines()[1],
    "joined by a form": lambda text: "\ufeff" + text.replace("\n", " "),
    "indented": lambda text: "\n  " + text.replace("\n", "\n  "),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_key_reads_alike_from_a_variable_and_a_file(publisher, form):
    text = FORMS[form](publisher.key.read_text())
    archive = publisher.folder / "any.qpkg"
    (publisher.folder / "saved.key").write_bytes(text.encode())
    for source in ("env:SECRET", "saved.key"):
        archive.write_text(source)
        publisher.qpkg("sign", archive, "--key", source, SECRET=text)
        publisher.run("minisign", "-V", "-p", publisher.public_key, "-m", archive)


@pytest.mark.slow
def test_each_variable_has_its_own_password(publisher):
    publisher.qpkg("keygen", "vault", QPKG_KEY_PASSWORD="open sesame")
    init = ("repo", "init", "second", "--key", "env:ONLINE", "--root-key", "env:ROOT")
    keys = {
        "ONLINE": publisher.key.read_text(),
        "ROOT": (publisher.folder / "vault.key").read_text(),
    }
    assert "set ROOT_PASSWORD" in publisher.qpkg(*init, code=1, **keys).stderr
    publisher.qpkg(*init, **keys, ROOT_PASSWORD="\ufeffopen sesame\r\n", QPKG_KEY_PASSWORD="other")


def test_a_missing_or_misplaced_secret_is_explained_and_never_shown(publisher):
    text = publisher.key.read_text()
    line = text.splitlines()[1]
    renew = ("repo", "renew", publisher.registry, "--key")
    assert "`SECRET` is not set" in publisher.qpkg(*renew, "env:SECRET", code=1, SECRET="").stderr
    said = publisher.qpkg(*renew, "env:SECRET", code=1, SECRET=text[:-20]).stderr
    assert "not a secret key" in said and line[:40] not in said
    rotate = ("repo", "rotate", publisher.registry, "--key", publisher.key)
    for command in (renew, (*rotate, "--new-key"), (*rotate, "--builder")):
        for secret in (text, line, f"env:{text}"):
            assert line[:40] not in publisher.qpkg(*command, secret, code=2).stderr


@pytest.mark.slow
def test_another_programs_key_or_signature_is_called_that(publisher):
    archive = publisher.build("demo")
    for command in (
        "ssh-keygen -q -t ed25519 -N made-up -f ssh",
        "ssh-keygen -q -t ecdsa -N made-up -f ecdsa",
        "openssl genpkey -algorithm ed25519 -out pem",
        "openssl pkey -in pem -pubout -out pem.pub",
    ):
        publisher.run(*command.split())
    for name in ("ssh", "pem"):
        said = publisher.qpkg("sign", archive, "--key", name, code=1).stderr
        assert (
            "it is a private key in PEM, and qpkg takes only minisign's Ed25519 secret keys" in said
        )
    install = ("install", archive, "--prefix", "plain", "--signer")
    for name, title in {"ssh": "an SSH", "ecdsa": "an SSH", "pem": "key in PEM"}.items():
        said = publisher.qpkg(*install, f"{name}.pub", code=1).stderr
        assert title in said and "only minisign's Ed25519 public keys" in said
    publisher.run("ssh-keygen", "-p", "-P", "made-up", "-N", "", "-f", "ssh")
    publisher.run("ssh-keygen", "-Y", "sign", "-n", "file", "-f", "ssh", archive)
    archive.with_name(f"{archive.name}.sig").replace(f"{archive}.minisig")
    said = publisher.qpkg(*install, publisher.public_key, code=4).stderr
    assert "it is an SSH signature" in said
