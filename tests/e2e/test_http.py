"""Registries behind nginx."""

import os

import pytest

from tests.support.files import flip_byte


def test_installs_over_http_and_fetches_nothing_twice(new_user, publisher, nginx):
    noise = os.urandom(3_000_000)
    publisher.release("demo", files={"noise": noise})
    new_user.trust(publisher, url=f"{nginx.http}/kernels/")
    new_user.qpkg("install", "demo")
    (unpacked,) = new_user.store.glob("packages/*/python/noise")
    assert unpacked.read_bytes() == noise
    nginx.requests()
    new_user.qpkg("install", "demo")
    assert nginx.requests() == []
    new_user.qpkg("upgrade")
    assert nginx.requests() == ["/kernels/metadata/2.root.json", "/kernels/metadata/timestamp.json"]


def test_https_needs_a_trusted_certificate_and_never_falls_to_http(new_user, publisher, nginx):
    publisher.release("demo")
    add = ("registry", "add", "main", "--fingerprint", publisher.fingerprint)
    assert "SSL_CERT_FILE" in new_user.refused(5, *add, f"{nginx.https}/kernels")
    new_user.variables["SSL_CERT_FILE"] = nginx.certificate
    new_user.refused(5, *add, f"{nginx.https}/kernels", __CONDA_OPENSSL_CERT_FILE_SET=1)
    new_user.refused(5, *add, f"{nginx.https}/downgrade")
    assert nginx.requests() == ["/downgrade/metadata/1.root.json"]
    new_user.qpkg(*add, f"{nginx.https}/kernels")
    new_user.qpkg("install", "demo")
    assert new_user.installed() == {"demo": "1.0"}


@pytest.mark.slow
def test_each_fault_of_a_server_is_named(new_user, publisher, nginx):
    archive = publisher.release("demo")
    add = ("registry", "add", "main", "--fingerprint", publisher.fingerprint)
    assert "web page" in new_user.refused(5, *add, f"{nginx.http}/login")
    assert "HTTP 503" in new_user.refused(5, *add, f"{nginx.http}/broken")
    said = new_user.refused(2, *add, nginx.http.replace("//", "//me:secret@"))
    assert "password" in said and "secret" not in said
    new_user.trust(publisher, url=f"{nginx.http}/kernels")
    flip_byte(archive, 30)
    assert "does not match its signed digest" in new_user.refused(4, "install", "demo")
    archive.unlink()
    assert "HTTP 404" in new_user.refused(5, "install", "demo")
    nginx.stop()
    assert "could not read registry `main`" in new_user.refused(5, "install", "demo")
