"""Proxies, certificates, credentials, fallbacks, and servers that misbehave."""

import base64
import os
import shutil
import subprocess

import pytest
import unruly as ways
from nginx import LOGIN, TOKEN
from servers import await_true, free_ports, is_listening
from stock import publish
from unruly import cut, status, whole
from world import QPKG_RELEASE, flip_byte, write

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
    stranger, publisher, big, nginx, proxy, scheme, variable, request_line
):
    address, log = proxy
    add = adding(publisher, f"{getattr(nginx, scheme)}/kernels", "--ca", nginx.certificate)
    stranger.qpkg(*add, **{variable: f"http://{address}", "NO_PROXY": "127.0.0.1"})
    assert request_line not in log.read_text()
    said = stranger.refused(5, "install", "big", **{variable: f"http://{address}"})
    assert "407" in said and "USER:PASSWORD" in said
    log_size = len(log.read_text())
    stranger.qpkg("install", "big", **{variable: f"http://me:pr0xy@{address}"})
    assert request_line in log.read_text()[log_size:]


@pytest.mark.parametrize(
    "url", ["http://me:pr0xy@127.0.0.1:1", "odd://me:pr0xy@127.0.0.1:1", "http://me:pr0xy@[x"]
)
def test_a_proxys_password_is_never_shown(stranger, publisher, nginx, url):
    said = stranger.refused(5, *adding(publisher, f"{nginx.http}/kernels"), "-v", http_proxy=url)
    assert "could not fetch" in said and "pr0xy" not in said


def test_a_private_authority_is_named_by_a_variable_or_for_one_registry(
    stranger, publisher, big, nginx
):
    url = f"{nginx.https}/kernels"
    for variable in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        stranger.qpkg(*adding(publisher, url), **{variable: nginx.certificate})
    assert "`--ca FILE`" in stranger.refused(5, "install", "big")
    assert "in PEM" in stranger.refused(5, "install", "big", SSL_CERT_FILE=publisher.public_key)
    stranger.qpkg(
        *adding(publisher, url, "--ca", os.path.relpath(nginx.certificate, stranger.folder))
    )
    stranger.qpkg("install", "big")
    stranger.qpkg("mirror", "main", "mirror")
    stranger.refused(5, "registry", "add", "second", url, "--fingerprint", publisher.fingerprint)


def test_no_hop_of_a_redirect_falls_to_http_and_a_loop_ends(stranger, publisher, nginx):
    stranger.variables["SSL_CERT_FILE"] = nginx.certificate
    assert "which is not HTTPS" in stranger.refused(
        5, *adding(publisher, f"{nginx.http}/up-and-down")
    )
    assert [path.split("/")[1] for path in nginx.requests()] == ["up-and-down", "downgrade"]
    assert "redirects more than 10 times" in stranger.refused(
        5, *adding(publisher, f"{nginx.http}/round")
    )


def test_a_token_is_sent_and_never_shown_or_stored(stranger, publisher, big, nginx):
    stranger.variables["SSL_CERT_FILE"] = nginx.certificate
    url = f"{nginx.https}/moved"
    assert "--token-env" in stranger.refused(5, *adding(publisher, url))
    said = [stranger.refused(2, *adding(publisher, url, "--token-env", TOKEN))]
    said.append(
        stranger.qpkg(
            *adding(publisher, url, "--token-env", "LAB"), "-v", LAB=f"{TOKEN}\r\n"
        ).stderr
    )
    assert "set LAB to your token" in stranger.refused(5, "install", "big")
    said.append(stranger.refused(5, "install", "big", "-v", LAB=f"wrong-{TOKEN}"))
    assert "check the token in LAB" in said[-1]
    said.append(stranger.refused(2, "install", "big", LAB=f"{TOKEN}\nX-Other: header"))
    for command in (
        "install big",
        "mirror main mirror",
        "lock",
        "registry list",
        "registry list --json",
    ):
        result = stranger.qpkg(*command.split(), "-v", LAB=TOKEN)
        said += [result.stdout, result.stderr]
    assert TOKEN not in "".join(said)
    assert not [
        path
        for path in stranger.folder.rglob("*")
        if path.is_file() and TOKEN.encode() in path.read_bytes()
    ]


@pytest.mark.parametrize("name, variable", [("home/.netrc", None), ("logins", "NETRC")])
def test_netrc_gives_the_login(stranger, publisher, big, nginx, name, variable):
    add = adding(publisher, f"{nginx.https}/basic", "--ca", nginx.certificate)
    assert ".netrc" in stranger.refused(5, *add)
    entry = "machine 127.0.0.1\r\nlogin {}\r\npassword {}\r\n".format(*LOGIN.split(":"))
    stranger.variables[variable or "UNUSED"] = write(stranger.folder / name, entry)
    stranger.qpkg(*add)
    stranger.qpkg("install", "big")
    assert nginx.log()[-1][4] == f"Basic {base64.b64encode(LOGIN.encode()).decode()}"


def credentials_by_server(nginx):
    return {(server, credentials.split()[0]) for *_, server, credentials in nginx.log()}


def test_credentials_follow_no_redirect_or_fallback_to_another_host(
    stranger, publisher, big, nginx
):
    stranger.variables.update(SSL_CERT_FILE=nginx.certificate, LAB=TOKEN)
    stranger.qpkg(*adding(publisher, f"{nginx.https}/elsewhere", "--token-env", "LAB"))
    stranger.qpkg("mirror", "main", "mirror")
    assert credentials_by_server(nginx) == {("127.0.0.1", "Bearer"), ("127.0.0.2", "-")}
    other = nginx.https.replace("127.0.0.1", "127.0.0.2")
    stranger.qpkg(
        *adding(publisher, f"{nginx.https}/absent", f"{other}/kernels", "--token-env", "LAB")
    )
    assert credentials_by_server(nginx) == {("127.0.0.1", "Bearer"), ("127.0.0.2", "-")}
    write(stranger.folder / "home/.netrc", "default login me password mine")
    stranger.qpkg(*adding(publisher, f"{nginx.https}/elsewhere"))
    assert credentials_by_server(nginx) == {("127.0.0.1", "Basic"), ("127.0.0.2", "-")}
    (publisher.registry / big).unlink()
    said = stranger.refused(5, "install", "big")
    assert "127.0.0.2" in said and "sesame" not in said


def test_a_url_that_is_down_lags_or_is_damaged_fails_over(stranger, publisher, nginx, tmp_path):
    lagging, served = tmp_path / "lagging", f"{nginx.http}/kernels"
    shutil.copytree(publisher.registry, lagging)
    (big,) = publish(publisher, "big 1 any", size=SIZE).values()
    stranger.trust(publisher)
    said = stranger.qpkg(*adding(publisher, "http://127.0.0.1:1", lagging, served)).stderr
    assert said.count("warning:") == 2 and f"a rollback; trying {served}" in said
    assert stranger.json("registry", "list")[0]["fallbacks"] == [str(lagging), served]
    flip_byte(write(lagging / big, (publisher.registry / big).read_bytes()), 2_500_000)
    nginx.log()
    assert "chunk 3 of 4" in stranger.qpkg("install", "big").stderr
    ((_, code, sent, *_),) = [line for line in nginx.log() if "/archives/" in line[0]]
    assert code == "206" and int(sent) < SIZE - 2_000_000
    assert stranger.json("mirror", "main", "mirror")["archives"] == 1
    nginx.stop()
    said = stranger.refused(4, "upgrade")
    assert "rollback" in said and all(
        f"\n  {url}: " in said for url in ("http://127.0.0.1:1", lagging, served)
    )


@pytest.mark.parametrize(
    "command", ["install absent", "install big", "why big", "info big", "search", "lock big"]
)
def test_a_network_fault_is_never_an_absent_package(stranger, publisher, big, unruly, command):
    stranger.trust(publisher, url=unruly.url)
    unruly.answer(
        "catalogue.json"
        if command == "search"
        else "timestamp.json"
        if "absent" in command
        else "big.json",
        status(400),
    )
    said = stranger.refused(5, *command.split())
    assert "HTTP 400" in said and "no build" not in said and "no package" not in said


@pytest.mark.parametrize("ending", ["timestamp.json", "snapshot.json", "big.json", ".qpkg"])
@pytest.mark.parametrize("padding", [0, 100_000])
def test_a_login_page_is_named_wherever_it_stands_in_for_a_file(
    stranger, publisher, unruly, ending, padding
):
    stranger.trust(publisher, url=unruly.url)
    publish(publisher, "big 1 any")
    page = b"\r\n<!DOCTYPE html><title>Guest\n login</title>" + b" " * padding
    unruly.answer(ending, ways.raw(b"HTTP/1.1 200 OK\r\n\r\n" + page))
    for command in ("install big", "mirror main mirror"):
        said = stranger.refused(5, *command.split())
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
def test_a_download_that_breaks_is_resumed(stranger, publisher, big, unruly, script, starts):
    stranger.trust(publisher, url=unruly.url)
    unruly.answer(".qpkg", *script)
    stranger.qpkg("install", "big", QPKG_HTTP_TIMEOUT=2 if ways.silent in script else 20)
    assert [start for start, _ in unruly.asked] == starts
    assert stranger.json("doctor") == []


def test_retry_after_is_waited_for(stranger, publisher, big, unruly):
    stranger.trust(publisher, url=unruly.url)
    unruly.answer("timestamp.json", status(429, 2), whole)
    assert "HTTP 429; trying again in 2.0 s" in stranger.qpkg("install", "big").stderr
    (_, refused), (_, served) = unruly.asked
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
    stranger, publisher, big, unruly, command, ending, way, code, cause, most_requests
):
    stranger.trust(publisher, url=unruly.url)
    unruly.answer(ending, way)
    stranger.program = [shutil.which("time"), "--format=%M", QPKG_RELEASE]
    said = stranger.refused(
        code, *command.split(), QPKG_HTTP_TIMEOUT=2 if "TIMEOUT" in cause else 20
    )
    assert cause in said and int(said.split()[-1]) < 50_000
    assert len(unruly.asked) <= most_requests and not unruly.was_heard_out
