"""A private key of any usual format stops a build. What is public, or only names one, does not."""

import base64
import json
import os
import secrets
import subprocess

import pytest

from tests.support.files import write
from tests.support.maintainer import Maintainer

pytestmark = pytest.mark.slow

PASSWORD = "-passout pass:sesame"
SSH = "ssh-keygen -q -f ssh"
GPG = "gpg --batch --pinentry-mode loopback --passphrase ''"
MADE_FIRST = f"""
openssl genrsa -out rsa 2048; openssl genpkey -algorithm ed25519 -out ed
openssl ecparam -name prime256v1 -genkey -out ec
openssl req -new -x509 -key rsa -subj /CN=demo -out certificate
{SSH} -t ed25519 -N ''; {SSH}-locked -t rsa -N sesame
minisign -G -W -s mini -p mini.pub; signify-openbsd -G -n -s signify.sec -p signify.pub
puttygen -t ed25519 -o putty --new-passphrase /dev/null; age-keygen -o age
{GPG} --quick-generate-key demo ed25519; {GPG} --quick-generate-key large rsa2048
"""
# Each prints a file.
PRIVATE = [
    *(f"cat {name}" for name in ("rsa", "ed", "ec", "ssh", "ssh-locked")),
    *(f"cat {name}" for name in ("mini", "signify.sec", "putty", "age")),
    "cat certificate rsa",
    "tar -cf - certificate ssh.pub rsa",
    "openssl pkey -in ed -outform DER -out der; tar --format=pax -cf - certificate der",
    "tar -cf inner.tar mini; tar -cf - certificate inner.tar",
    "tail -1 mini",
    "echo KEY=$(tail -1 mini)",
    "sed 's/$/\\r/; s/^/  # /' ed",
    "iconv -t UTF-16 ed",
    "base64 -w0 ed",
    "openssl rsa -in rsa -traditional",
    f"openssl rsa -in rsa -traditional -aes256 {PASSWORD}",
    "openssl rsa -in rsa -traditional -outform DER",
    "openssl ec -in ec -outform DER",
    "openssl pkey -in ed -outform DER",
    "openssl pkey -in rsa -outform DER | base64 -w0",
    f"openssl pkcs8 -topk8 -in ec {PASSWORD}",
    f"openssl pkcs8 -topk8 -in ec -outform DER {PASSWORD}",
    f"openssl pkcs12 -export -inkey rsa -in certificate {PASSWORD}",
    "puttygen ssh-locked --old-passphrase <(echo sesame) -O private-sshcom -o /dev/stdout",
    f"{GPG} --export-secret-keys --armor demo",
    f"{GPG} --export-secret-keys demo",
    f"{GPG} --export-secret-keys large",
]
PUBLIC = [
    "cat certificate certificate ssh.pub ssh-locked.pub mini.pub signify.pub",
    "tar -cf - certificate ssh.pub mini.pub",
    "tar -cf whole.tar certificate ssh.pub; head -c 600 whole.tar",
    "openssl x509 -in certificate -outform DER",
    "openssl req -new -key rsa -subj /CN=demo -outform DER",
    "openssl pkey -in rsa -pubout",
    "openssl pkey -in ec -pubout -outform DER",
    "openssl rsa -in rsa -RSAPublicKey_out -outform DER",
    "openssl genpkey -genparam -algorithm DH -pkeyopt group:ffdhe2048",
    f"openssl pkcs12 -export -nokeys -in certificate {PASSWORD}",
    "minisign -S -s mini -m ed -x /dev/stdout",
    "puttygen putty -O public; age-keygen -y age",
    "gpg --export --armor",
    "gpg --export",
    "head -1 rsa; echo MIIEvQIBADANBg...; tail -1 rsa; cat certificate",
]
CODE = f"""
BEGIN, END = b"-----BEGIN OPENSSH PRIVATE KEY-----", b"-----END OPENSSH PRIVATE KEY-----"
if line.startswith("-----BEGIN RSA PRIVATE KEY-----") and digest == "{"0123456789abcdef" * 4}":
    KINDS = ["Private-Lines: ", "AGE-SECRET-KEY-1", "untrusted comment: minisign secret key"]
"""


@pytest.fixture(scope="module")
def owner(tmp_path_factory):
    owner = Maintainer(tmp_path_factory.mktemp("keys"))
    try:
        printed(owner, MADE_FIRST)
        yield owner
    finally:
        printed(owner, "gpgconf --kill gpg-agent")


def printed(owner, script):
    variables = {"PATH": os.environ["PATH"], "GNUPGHOME": str(owner.folder)}
    command = ["bash", "-eo", "pipefail", "-c", script]
    return subprocess.check_output(command, cwd=owner.folder, env=variables)


def build(owner, contents, code):
    recipe = owner.write_recipe("python", {"data": contents}, files={"share": ["*"]})
    return owner.qpkg("build", recipe, "--prefix", "none", code=code).stderr


@pytest.mark.parametrize("script", PRIVATE)
def test_a_private_key_is_refused(owner, script):
    assert "data` holds " in build(owner, printed(owner, script), 1)


@pytest.mark.parametrize("script", PUBLIC)
def test_what_is_public_is_packed(owner, script):
    contents = printed(owner, script)
    assert contents and "Built demo" in build(owner, contents, 0)


def test_a_key_in_json_is_refused(owner):
    account = {"type": "service_account", "private_key": (owner.folder / "rsa").read_text()}
    assert "in PEM" in build(owner, json.dumps(account), 1)
    web_key = {"kty": "OKP", "crv": "Ed25519", "x": secrets.token_urlsafe(32)}
    assert "Built demo" in build(owner, json.dumps(web_key), 0)
    web_key["d"] = secrets.token_urlsafe(32)
    assert "JSON web key" in build(owner, json.dumps({"keys": [web_key]}, indent=2), 1)


def test_code_that_names_the_markers_and_random_data_are_packed(owner):
    for contents in (CODE, base64.encodebytes(os.urandom(1 << 20)), os.urandom(1 << 20)):
        assert "Built demo" in build(owner, contents, 0)


def test_a_key_that_cmake_installs_from_elsewhere_is_refused(owner):
    project = f"""cmake_minimum_required(VERSION 3.18)
project(demo NONE)
install(FILES "{owner.folder}/ssh" DESTINATION share)
"""
    write(owner.folder / "project/CMakeLists.txt", project)
    recipe = owner.write_recipe("cmake", folder="project", source={"files": ["CMakeLists.txt"]})
    said = owner.qpkg("build", recipe, "--prefix", "none", "--out", "none", code=1).stderr
    assert "`share/ssh` holds a private key" in said and not (owner.folder / "none").exists()
