"""The x86-64 client needs nothing of a distribution but glibc, and takes what one offers."""

import functools
import http.server
import re
import shutil
import ssl
import threading

import pytest

from tests.release.artifacts import SYSTEM_PATH, emulator, with_mount
from tests.support.files import write
from tests.support.paths import PROJECT
from tests.support.timing import compare, wall_time

pytestmark = pytest.mark.long


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def https(publisher):
    """Serves the registry as `localhost`, under the certificate in `https.certificate`."""
    request = (
        "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=test -keyout tls.key -out tls.pem"
    )
    publisher.run("openssl", *request.split(), "-addext", "subjectAltName=DNS:localhost")
    handler = functools.partial(QuietHandler, directory=publisher.registry)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        server.certificate = publisher.folder / "tls.pem"
        server.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        server.tls.load_cert_chain(server.certificate, publisher.folder / "tls.key")
        server.socket = server.tls.wrap_socket(server.socket, server_side=True)
        server.url = f"https://localhost:{server.server_port}"
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def add_registry(user, publisher, url, **options):
    return user.qpkg(
        "registry", "add", "main", url, "--fingerprint", publisher.fingerprint, **options
    )


def use_own_etc(user):
    etc = write(user.folder / "etc/hosts", "127.0.0.1 localhost\n").parent
    user.program = [*with_mount("--bind", etc, "/etc"), *user.program]
    return etc


@pytest.mark.parametrize(
    "bundle",
    [
        pytest.param("ssl/certs/ca-certificates.crt", id="Debian"),
        pytest.param("pki/tls/certs/ca-bundle.crt", id="Red Hat 6"),
        pytest.param("pki/ca-trust/extracted/pem/tls-ca-bundle.pem", id="Red Hat"),
        pytest.param("ssl/ca-bundle.pem", id="SUSE"),
    ],
)
def test_the_system_s_certificates_are_found(user, publisher, https, bundle):
    """Among a real system's, some of which a TLS library may be unable to read."""
    etc = use_own_etc(user)
    with open("/etc/ssl/certs/ca-certificates.crt", "rb") as file:
        authorities = file.read()
    assert "certificate" in add_registry(user, publisher, https.url, code=5).stderr
    write(etc / bundle, authorities)
    assert "certificate" in add_registry(user, publisher, https.url, code=5).stderr
    write(etc / bundle, authorities + https.certificate.read_bytes())
    add_registry(user, publisher, https.url)


def test_a_certificate_for_another_name_is_refused(user, publisher, https):
    url = https.url.replace("localhost", "127.0.0.1")
    result = add_registry(user, publisher, url, code=5, SSL_CERT_FILE=https.certificate)
    assert "certificate" in result.stderr


@pytest.mark.parametrize("version", ["TLSv1_2", "TLSv1_3"])
def test_a_package_comes_over_each_version_of_tls(user, publisher, https, version):
    https.tls.minimum_version = https.tls.maximum_version = ssl.TLSVersion[version]
    user.variables["SSL_CERT_FILE"] = https.certificate
    publisher.release("demo")
    add_registry(user, publisher, https.url)
    user.qpkg("install", "demo")
    assert user.evaluate("import demo; print(demo.version)") == "1.0"


@pytest.mark.parametrize("offer", ["basic", "digest", "ntlm", "negotiate,ntlm,basic"])
def test_a_proxy_takes_its_login(user, publisher, https, squid, offer):
    user.variables.update(squid.variables(offer), SSL_CERT_FILE=https.certificate)
    squid.log()
    add_registry(user, publisher, https.url)
    assert squid.passed() == {"CONNECT"}


def test_it_says_that_it_lacks_negotiate(user, publisher, https, squid):
    result = add_registry(user, publisher, https.url, code=5, **squid.variables("negotiate"))
    assert "lacks Negotiate" in result.stderr


def test_the_cuda_driver_is_loaded(user):
    driver = user.folder / "libcuda.so.1"
    source = PROJECT / "tests/probe/mock_driver.c"
    user.run("cc", "-shared", "-fPIC", source, "-o", driver, PATH=SYSTEM_PATH)
    host = user.json("host", LD_LIBRARY_PATH=user.folder, MOCK_GPUS="86")
    assert (host["cuda_driver"], host["gpus"]) == ("12.4", ["8.6"])


@pytest.mark.parametrize(("processor", "has_avx2"), [("qemu64", False), ("max", True)])
def test_it_runs_on_glibc_2_17_with_the_simd_that_there_is(user, client, processor, has_avx2):
    log = user.folder / "instructions"
    user.program = [*emulator("x86_64", "-cpu", processor, "-d", "in_asm", "-D", log), client]
    user.qpkg("install", "qtorch-kernels", "--prefix", "plain")
    assert list(user.folder.glob("plain/**/libqk.so"))
    # BLAKE2b's additions, four at a time.
    assert bool(re.search(r"vpaddq.*ymm", log.read_text())) == has_avx2


def test_start_up_speed(user, client):
    rivals = {
        "true": wall_time(user, shutil.which("true")),
        "qpkg --version (the goal is 3 ms)": wall_time(user, client, "--version", says=r"^qpkg \d"),
    }
    compare("Starting the portable client", rivals, 200)
    assert user.qpkg("--version").stdout.startswith("qpkg ")
