"""Proxies on Windows: the user's Internet Options, and logins through SSPI.

Every setting here has `<-loopback>`, without which the tests' servers would be reached directly.
None turns on automatic detection, which would ask the real network.
"""

import pytest

from tests.support.faulty_server import FaultyServer
from tests.support.files import write
from tests.support.sample_builds import publish

METHODS = {"http": "GET", "https": "CONNECT"}


@pytest.fixture
def ask(machine, bare_user, publisher, nginx, squid):
    """Adds the registry at that URL, and gives the methods that squid has passed on."""

    def add(url, **options):
        trust = ("--ca", nginx.certificate, "--fingerprint", publisher.fingerprint)
        squid.log()
        result = bare_user.qpkg("registry", "add", "main", f"{url}/kernels", *trust, **options)
        add.said = result.stderr
        return squid.passed()

    yield add
    machine.set_proxy()


@pytest.fixture
def address(squid):
    return f"127.0.0.1:{squid.ports['open']}"


def test_the_setting_applies_unless_a_variable_is_set(machine, ask, nginx, address):
    machine.set_proxy(address, "<-loopback>")
    assert ask(nginx.http) == {"GET"} and ask(nginx.https) == {"CONNECT"}
    assert ask(nginx.http, no_proxy="127.0.0.1") == set()
    assert ask(nginx.http, https_proxy="http://127.0.0.1:1") == set()
    machine.set_proxy("127.0.0.1:1", "<-loopback>")
    assert ask(nginx.http, http_proxy=f"http://{address}") == {"GET"}
    ask(nginx.http, code=5)
    assert "Windows' proxy setting names the proxy http://127.0.0.1:1" in ask.said


def test_schemes_and_the_bypass_list_count(machine, ask, nginx, address):
    machine.set_proxy(f"https={address};ftp=127.0.0.1:1", "<-loopback>")
    assert ask(nginx.http) == set() and ask(nginx.https) == {"CONNECT"}
    machine.set_proxy(address, "<-loopback>;127.*.2;<local>")
    assert ask(nginx.http) == {"GET"}
    for host in ("127.0.0.2", "localhost"):
        assert ask(nginx.http.replace("127.0.0.1", host)) == set()
    machine.set_proxy(address)
    assert ask(nginx.http) == set()


@pytest.fixture
def script_server(tmp_path, address):
    script = f"""function FindProxyForURL(url, host) {{
        return host == "127.0.0.1" && url.indexOf("kernels") < 0 ? "PROXY {address}" : "DIRECT";
    }}"""
    server = FaultyServer(write(tmp_path / "www/proxy.pac", script).parent)
    yield server
    server.stop()


def test_a_script_chooses_the_proxy_and_offline_fetches_none(
    machine, bare_user, publisher, ask, nginx, address, script_server
):
    publish(publisher, "demo 1 any")
    machine.set_proxy("127.0.0.1:1", "<-loopback>", f"{script_server.url}/proxy.pac")
    assert ask(nginx.http.replace("127.0.0.1", "127.0.0.2")) == set()
    assert ask(nginx.https) == {"CONNECT"}
    script_server.asked.clear()
    assert "`--offline` forbids" in bare_user.refused(5, "mirror", "main", "copy", "--offline")
    assert script_server.asked == []
    machine.set_proxy(address, "<-loopback>", f"{script_server.url}/absent.pac")
    assert ask(nginx.http) == {"GET"}
    assert ask.said.count("going on without the script") == 1


@pytest.mark.parametrize("scheme", METHODS)
@pytest.mark.parametrize("offer", ["basic", "ntlm", "negotiate,ntlm,basic"])
def test_a_password_passes(bare_user, publisher, nginx, squid, offer, scheme):
    """Wine has no Digest."""
    bare_user.variables.update(squid.variables(offer), **squid.without_ticket())
    url = f"{getattr(nginx, scheme)}/kernels"
    squid.log()
    bare_user.trust(publisher, url=url, options=["--ca", nginx.certificate])
    assert squid.passed() == {METHODS[scheme]}


# Wine has no domain to log in to. It takes the user's login from the Credential Manager.
LOG_IN = """
import ctypes, struct
texts = [ctypes.create_unicode_buffer(text) for text in ("localhost", "pr0xy", "OFFICE\\\\me")]
host, password, user = map(ctypes.addressof, texts)
credential = struct.pack("IIPPQIPIIPPP", 0, 2, host, 0, 0, 10, password, 1, 0, 0, 0, user)
assert ctypes.windll.advapi32.CredWriteW(credential, 0)
"""


def test_the_logged_in_user_passes_with_no_password(
    machine, bare_user, python311, ask, nginx, squid
):
    machine.set_proxy(f"localhost:{squid.ports['ntlm']}", "<-loopback>")
    bare_user.evaluate(LOG_IN, python311)
    assert ask(nginx.http) == {"GET"} and ask(nginx.https) == {"CONNECT"}
