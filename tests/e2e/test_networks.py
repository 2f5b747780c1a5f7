"""Proxies, certificates, credentials, fallbacks, and servers that misbehave."""

import base64
import os
import shutil
import subprocess

import pytest

from tests.support import faulty_server as ways
from tests.support.faulty_server import cut, status, whole
from tests.support.files import flip_byte, write
from tests.support.nginx import LOGIN, TOKEN
from tests.support.paths import QPKG_RELEASE
from tests.support.sample_builds import publish
from tests.support.servers import await_true, free_ports, is_listening

pytestmark = pytest.mark.slow

SIZE = 3_500_000


def adding(publisher, *words):
    return ("registry", "add", "main", *words, "--fingerprint", publisher.fingerprint)


@pytest.fixture
def big(publisher):
    (path,) = publish(publisher, "big 1 any", size=SIZE).values()
    return path


@pytest.fixture
def proxy(tmp_path):
    """tinyproxy's address, which wants `me:pr0xy`, and its log."""
    (port,) = free_ports(1)
    log = tmp_path / "proxy.log"
    settings = f"Port {port}\nListen 127.0.0.1\nBasicAuth me pr0xy\nLogLevel Connect\n"
    with log.open("w") as output:
        process = subprocess.Popen(
            ["tinyproxy", "-d", "-c", write(tmp_path / "proxy.conf", settings)], stdout=output
        )
    await_true(lambda: is_listening(port), process)
    yield f"127.0.0.1:{port}", log
    process.kill()
    process.wait()


@pytest.mark.parametrize(
    "scheme, variable, request_line",
    [
        ("http", "http_proxy", "GET http://127.0.0.1"),
        ("http", "HTTP_PROXY", "GET http://127.0.0.1"),
        ("https", "HTTPS_PROXY", "CONNECT 127.0.0.1"),
        ("https", "all_proxy", "CONNECT 127.0.0.1"),
    ],
)
def test_the_proxy_variables_are_followed(
    new_user, publisher, big, nginx, proxy, scheme, variable, request_line
):
    address, log = proxy
    add = adding(publisher, f"{getattr(nginx, scheme)}/kernels", "--ca", nginx.certificate)
    new_user.qpkg(*add, **{variable: f"http://{address}", "NO_PROXY": "127.0.0.1"})
    assert request_line not in log.read_text()
    said = new_user.refused(5, "install", "big", **{variable: f"http://{address}"})
    assert "407" in said and "USER:PASSWORD" in said
    log_size = len(log.read_text())
    new_user.qpkg("install", "big", **{variable: f"http://me:pr0xy@{address}"})
    assert request_line in log.read_text()[log_size:]


@pytest.mark.parametrize(
    "url", ["http://me:pr0xy@127.0.0.1:1", "odd://me:pr0xy@127.0.0.1:1", "http://me:pr0xy@[x"]
)
def test_a_proxys_password_is_never_shown(new_user, publisher, nginx, url):
    said = new_user.refused(5, *adding(publisher, f"{nginx.http}/kernels"), "-v", http_proxy=url)
    assert "could not fetch" in said and "pr0xy" not in said


def test_a_private_authority_is_named_by_a_variable_or_for_one_registry(
    new_user, publisher, big, nginx
):
    url = f"{nginx.https}/kernels"
    for variable in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        new_user.qpkg(*adding(publisher, url), **{variable: nginx.certificate})
    assert "`--ca FILE`" in new_user.refused(5, "install", "big")
    assert "in PEM" in new_user.refused(5, "install", "big", SSL_CERT_FILE=publisher.public_key)
    new_user.qpkg(
        *adding(publisher, url, "--ca", os.path.relpath(nginx.certificate, new_user.folder))
    )
    new_user.qpkg("install", "big")
    new_user.qpkg("mirror", "main", "mirror")
    new_user.refused(5, "registry", "add", "second", url, "--fingerprint", publisher.fingerprint)


def test_no_hop_of_a_redirect_falls_to_http_and_a_loop_ends(new_user, publisher, nginx):
    new_user.variables["SSL_CERT_FILE"] = nginx.certificate
    assert "which is not HTTPS" in new_user.refused(
        5, *adding(publisher, f"{nginx.http}/up-and-down")
    )
    assert [path.split("/")[1] for path in nginx.requests()] == ["up-and-down", "downgrade"]
    assert "redirects more than 10 times" in new_user.refused(
        5, *adding(publisher, f"{nginx.http}/round")
    )


def test_a_token_is_sent_and_never_shown_or_stored(new_user, publisher, big, nginx):
    new_user.variables["SSL_CERT_FILE"] = nginx.certificate
    url = f"{nginx.https}/moved"
    assert "--token-env" in new_user.refused(5, *adding(publisher, url))
    said = [new_user.refused(2, *adding(publisher, url, "--token-env", TOKEN))]
    said.append(
        new_user.qpkg(
            *adding(publisher, url, "--token-env", "LAB"), "-v", LAB=f"{TOKEN}\r\n"
        ).stderr
    )
    assert "set LAB to your token" in new_user.refused(5, "install", "big")
    said.append(new_user.refused(5, "install", "big", "-v", LAB=f"wrong-{TOKEN}"))
    assert "check the token in LAB" in said[-1]
    said.append(new_user.refused(2, "install", "big", LAB=f"{TOKEN}\nX-Other: header"))
    for command in (
        "install big",
        "mirror main mirror",
        "lock",
        "registry list",
        "registry list --json",
    ):
        result = new_user.qpkg(*command.split(), "-v", LAB=TOKEN)
        said += [result.stdout, result.stderr]
    assert TOKEN not in "".join(said)
    assert not [
        path
        for path in new_user.folder.rglob("*")
        if path.is_file() and TOKEN.encode() in path.read_bytes()
    ]


@pytest.mark.parametrize("name, variable", [("home/.netrc", None), ("logins", "NETRC")])
def test_netrc_gives_the_login(new_user, publisher, big, nginx, name, variable):
    add = adding(publisher, f"{nginx.https}/basic", "--ca", nginx.certificate)
    assert ".netrc" in new_user.refused(5, *add)
    entry = "machine 127.0.0.1\r\nlogin {}\r\npassword {}\r\n".format(*LOGIN.split(":"))
    new_user.variables[variable or "UNUSED"] = write(new_user.folder / name, entry)
    new_user.qpkg(*add)
    new_user.qpkg("install", "big")
    assert nginx.log()[-1][4] == f"Basic {base64.b64encode(LOGIN.encode()).decode()}"


def credentials_by_server(nginx):
    return {(server, credentials.split()[0]) for *_, server, credentials in nginx.log()}


def test_credentials_follow_no_redirect_or_fallback_to_another_host(
    new_user, publisher, big, nginx
):
    new_user.variables.update(SSL_CERT_FILE=nginx.certificate, LAB=TOKEN)
    new_user.qpkg(*adding(publisher, f"{nginx.https}/elsewhere", "--token-env", "LAB"))
    new_user.qpkg("mirror", "main", "mirror")
    assert credentials_by_server(nginx) == {("127.0.0.1", "Bearer"), ("127.0.0.2", "-")}
    other = nginx.https.replace("127.0.0.1", "127.0.0.2")
    new_user.qpkg(
        *adding(publisher, f"{nginx.https}/absent", f"{other}/kernels", "--token-env", "LAB")
    )
    assert credentials_by_server(nginx) == {("127.0.0.1", "Bearer"), ("127.0.0.2", "-")}
    write(new_user.folder / "home/.netrc", "default login me password mine")
    new_user.qpkg(*adding(publisher, f"{nginx.https}/elsewhere"))
    assert credentials_by_server(nginx) == {("127.0.0.1", "Basic"), ("127.0.0.2", "-")}
    (publisher.registry / big).unlink()
    said = new_user.refused(5, "install", "big")
    assert "127.0.0.2" in said and "sesame" not in said


def test_a_url_that_is_down_lags_or_is_damaged_fails_over(new_user, publisher, nginx, tmp_path):
    lagging, served = tmp_path / "lagging", f"{nginx.http}/kernels"
    shutil.copytree(publisher.registry, lagging)
    (big,) = publish(publisher, "big 1 any", size=SIZE).values()
    new_user.trust(publisher)
    said = new_user.qpkg(*adding(publisher, "http://127.0.0.1:1", lagging, served)).stderr
    assert said.count("warning:") == 2 and f"a rollback; trying {served}" in said
    assert new_user.json("registry", "list")[0]["fallbacks"] == [str(lagging), served]
    flip_byte(write(lagging / big, (publisher.registry / big).read_bytes()), 2_500_000)
    nginx.log()
    assert "chunk 3 of 4" in new_user.qpkg("install", "big").stderr
    ((_, code, sent, *_),) = [line for line in nginx.log() if "/archives/" in line[0]]
    assert code == "206" and int(sent) < SIZE - 2_000_000
    assert new_user.json("mirror", "main", "mirror")["archives"] == 1
    nginx.stop()
    said = new_user.refused(4, "upgrade")
    assert "rollback" in said and all(
        f"\n  {url}: " in said for url in ("http://127.0.0.1:1", lagging, served)
    )


@pytest.mark.parametrize(
    "command", ["install absent", "install big", "why big", "info big", "search", "lock big"]
)
def test_a_network_fault_is_never_an_absent_package(
    new_user, publisher, big, faulty_server, command
):
    new_user.trust(publisher, url=faulty_server.url)
    faulty_server.answer(
        "catalogue.json"
        if command == "search"
        else "timestamp.json"
        if "absent" in command
        else "big.json",
        status(400),
    )
    said = new_user.refused(5, *command.split())
    assert "HTTP 400" in said and "no build" not in said and "no package" not in said


@pytest.mark.parametrize("ending", ["timestamp.json", "snapshot.json", "big.json", ".qpkg"])
@pytest.mark.parametrize("padding", [0, 100_000])
def test_a_login_page_is_named_wherever_it_stands_in_for_a_file(
    new_user, publisher, faulty_server, ending, padding
):
    new_user.trust(publisher, url=faulty_server.url)
    publish(publisher, "big 1 any")
    page = b"\r\n<!DOCTYPE html><title>Guest\n login</title>" + b" " * padding
    faulty_server.answer(ending, ways.raw(b"HTTP/1.1 200 OK\r\n\r\n" + page))
    for command in ("install big", "mirror main mirror"):
        said = new_user.refused(5, *command.split())
        assert (
            "answered with a web page" in said
            and "its title is `Guest login`" in said
            and "signature" not in said
        )


@pytest.mark.parametrize(
    "script, starts",
    [
        ([cut(1_500_000), whole], [0, 1_500_000]),
        ([cut(1_500_000, length=False), whole], [0, 1_500_000]),
        ([cut(600_000)], list(range(0, SIZE, 600_000))),
        ([cut(1_500_000), ways.ignoring_ranges], [0, 1_500_000]),
        ([cut(1_500_000), status(503), status(429), whole], [0, *[1_500_000] * 3]),
        ([status(500), status(502), ways.raw(b""), whole], [0] * 4),
        ([status(503, "Mon, 01 Jan 2001 00:00:00 GMT"), whole], [0, 0]),
        ([ways.silent, whole], [0, 0]),
    ],
)
def test_a_download_that_breaks_is_resumed(new_user, publisher, big, faulty_server, script, starts):
    new_user.trust(publisher, url=faulty_server.url)
    faulty_server.answer(".qpkg", *script)
    new_user.qpkg("install", "big", QPKG_HTTP_TIMEOUT=2 if ways.silent in script else 20)
    assert [start for start, _ in faulty_server.asked] == starts
    assert new_user.json("doctor") == []


def test_retry_after_is_waited_for(new_user, publisher, big, faulty_server):
    new_user.trust(publisher, url=faulty_server.url)
    faulty_server.answer("timestamp.json", status(429, 2), whole)
    assert "HTTP 429; trying again in 2.0 s" in new_user.qpkg("install", "big").stderr
    (_, refused), (_, served) = faulty_server.asked
    assert served - refused >= 2


@pytest.mark.parametrize("command", ["install big", "mirror main mirror"])
@pytest.mark.parametrize(
    "ending, way, code, cause, most_requests",
    [
        (".qpkg", status(503), 5, "HTTP 503", 4),
        (".qpkg", status(429, 86400), 5, "left alone for 86400 seconds", 1),
        (".qpkg", cut(1000), 5, "bytes remaining", 4),
        (".qpkg", cut(1_500_000, ranges=False), 5, "bytes remaining", 4),
        (".qpkg", cut(1_500_000, ranges=False, length=False), 4, "shorter than its signed size", 2),
        (".qpkg", ways.endless, 4, "longer than its signed size", 1),
        (".qpkg", ways.endless_headers, 5, "headers", 1),
        (".qpkg", ways.endless_refusal, 5, "HTTP 503", 4),
        (".qpkg", ways.endless_redirect, 5, "HTTP 302", 1),
        ("timestamp.json", ways.endless, 4, "longer than the 16384 bytes", 1),
        ("big.json", ways.endless, 4, "big.json` is longer", 1),
        (".qpkg", ways.dripping, 5, "QPKG_HTTP_TIMEOUT", 2),
        ("timestamp.json", ways.silent, 5, "QPKG_HTTP_TIMEOUT", 2),
    ],
)
def test_a_server_that_keeps_misbehaving_is_given_up_in_bounded_memory(
    new_user, publisher, big, faulty_server, command, ending, way, code, cause, most_requests
):
    new_user.trust(publisher, url=faulty_server.url)
    faulty_server.answer(ending, way)
    new_user.program = [shutil.which("time"), "--format=%M", QPKG_RELEASE]
    said = new_user.refused(
        code, *command.split(), QPKG_HTTP_TIMEOUT=2 if "TIMEOUT" in cause else 20
    )
    assert cause in said and int(said.split()[-1]) < 50_000
    assert len(faulty_server.asked) <= most_requests and not faulty_server.sent_until_deadline
