"""Logging in to a proxy by each scheme. test_networks.py has Basic."""

import base64
import socketserver
import threading

import pytest

from tests.support.sample_builds import publish
from tests.support.squid import PROXY_PASSWORD, PROXY_USER

pytestmark = pytest.mark.slow

METHODS = {"http": "GET", "https": "CONNECT"}


def add(user, publisher, nginx, scheme="http", **options):
    url, trust = f"{getattr(nginx, scheme)}/kernels", ("--fingerprint", publisher.fingerprint)
    return user.qpkg("registry", "add", "main", url, "--ca", nginx.certificate, *trust, **options)


@pytest.mark.parametrize("scheme", METHODS)
@pytest.mark.parametrize("offer", ["digest", "ntlm", "negotiate,ntlm,basic"])
def test_a_password_passes(new_user, publisher, nginx, squid, offer, scheme):
    publish(publisher, "big 1 any", size=2_000_000)
    new_user.variables.update(squid.variables(offer), **squid.without_ticket())
    add(new_user, publisher, nginx, scheme)
    squid.log()
    new_user.qpkg("install", "big")
    assert squid.passed() == {METHODS[scheme]}


@pytest.mark.parametrize("scheme", METHODS)
def test_a_kerberos_ticket_passes(new_user, publisher, nginx, squid, scheme):
    new_user.variables.update(squid.variables("negotiate", login=""))
    said = add(new_user, publisher, nginx, scheme, code=5, **squid.without_ticket()).stderr
    assert "(HTTP 407), and offers Negotiate\n" in said and "kinit" in said
    squid.log()
    add(new_user, publisher, nginx, scheme, **squid.with_ticket())
    assert squid.passed() == {METHODS[scheme]}


@pytest.mark.parametrize("scheme", METHODS)
@pytest.mark.parametrize(
    "offer, login, words, hint",
    [
        (
            "negotiate,ntlm,basic",
            "",
            "wants a login (HTTP 407), and offers Negotiate, NTLM, Basic",
            "put",
        ),
        ("digest", "me:wr0ng", "refused the login (HTTP 407), and offers Digest", "check"),
        ("ntlm", "me:wr0ng", "refused the login (HTTP 407), and offers NTLM", "check"),
    ],
)
def test_a_refusal_names_the_schemes(
    new_user, publisher, nginx, squid, scheme, offer, login, words, hint
):
    new_user.variables.update(squid.variables(offer, login), **squid.without_ticket())
    said = add(new_user, publisher, nginx, scheme, code=5).stderr
    assert f"{words}\n" in said and f"hint: {hint} " in said and "USER:PASSWORD" in said
    assert f"{scheme}_proxy names the proxy http://localhost:" in said and "wr0ng" not in said


@pytest.fixture
def refusing_proxy():
    """Gives each request its `answer`, and keeps them in `heard`."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            server.heard += self.request.recv(65536).decode()
            reply = f"HTTP/1.1 {server.answer}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
            self.request.sendall(reply.encode())

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        server.heard = ""
        server.url = f"http://{PROXY_USER}:{PROXY_PASSWORD}@127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    "answer, words, sees_password",
    [
        ('407 No\r\nProxy-Authenticate: Bearer realm="a\\", Basic b", Odd', "Bearer, Odd\n", False),
        ("407 No\r\nProxy-Authenticate: NTLM", "offers NTLM\n", False),
        ("407 No\r\nproxy-authenticate: Odd, basic realm = x", "offers Odd, basic\n", True),
        ("407 No", "offers no scheme\n", True),
        ("403 No", "QPKG_PROXY_AUTH=basic", False),
    ],
)
def test_a_password_goes_in_the_clear_only_where_nothing_else_is_offered(
    new_user, publisher, nginx, refusing_proxy, answer, words, sees_password
):
    refusing_proxy.answer = answer
    said = add(new_user, publisher, nginx, "https", code=5, https_proxy=refusing_proxy.url).stderr
    password = base64.b64encode(f"{PROXY_USER}:{PROXY_PASSWORD}".encode()).decode()
    assert words in said and (password in refusing_proxy.heard) == sees_password


@pytest.mark.parametrize("scheme", METHODS)
def test_a_proxy_that_never_asks_gets_the_login_only_when_the_user_says_so(
    new_user, publisher, nginx, refusing_proxy, scheme
):
    refusing_proxy.answer = "403 No"
    variables = {f"{scheme}_proxy": refusing_proxy.url, "code": 5}
    assert "QPKG_PROXY_AUTH" in add(new_user, publisher, nginx, scheme, **variables).stderr
    assert "Proxy-Authorization" not in refusing_proxy.heard
    said = add(new_user, publisher, nginx, scheme, QPKG_PROXY_AUTH="basic", **variables).stderr
    assert "Proxy-Authorization: Basic" in refusing_proxy.heard and "QPKG_PROXY_AUTH" not in said
