"""A password in a URL is never printed, wherever the URL comes in."""

import json

import pytest

from tests.support.faulty_server import raw
from tests.support.files import write
from tests.support.nginx import LOGIN
from tests.support.users import User

pytestmark = pytest.mark.slow

# Each starts and ends with a mark that no message has for another reason.
ODD = ["", "/", "?", "#", "@", " ", "@zqzq/", ":", "=", "://", "`", "%", "ü", "z" * 900]
PASSWORDS = [*(f"zqzq{middle}xjxj" for middle in ODD), "1/xjxj"]
# Where libcurl takes no part of the login for a host, so that only loopback is asked.
SENT = [password for password in PASSWORDS if "@zqzq" not in password and password[0] != "1"]


def url_with(password, place="127.0.0.1:1/kernels"):
    return f"http://me:{password}@{place}"


def said_by(user, *arguments, code=None, **variables):
    done = user.qpkg(*arguments, code=code, **variables)
    said = done.stdout + done.stderr
    assert "zqzq" not in said and "xjxj" not in said, (arguments, said)
    return said


@pytest.mark.parametrize(
    "line",
    [
        "registry add main URL",
        "registry add URL main",
        "registry add main . --fingerprint URL",
        "registry remove URL",
        "mirror URL out",
        "install URL",
        "install -- URL",
        "install demo --registry=URL",
        "install demo --index-url=URL",
        "install demo -iURL",
        "host --host URL",
        "list URL",
        "help URL",
        "URL",
    ],
)
def test_in_an_argument(tmp_path, line):
    urls = [*map(url_with, PASSWORDS), "me:zqzq/xjxj@127.0.0.1", "HTTPS:/me:zqzq@127.0.0.1"]
    urls += ["u:zqzq@127.0.0.1:1", "u:zqzq@127.0.0.1", "u:/zqzq@127.0.0.1:1", ":zqzq@127.0.0.1"]
    for url in urls:
        words = [word.replace("URL", url) for word in line.split()]
        said = said_by(User(tmp_path), *words, code=2)
        assert "~/.netrc" in said or "there is no option `--index-url`" in said


def test_an_at_sign_in_a_path_is_no_login(new_user, publisher, faulty_server):
    (publisher.registry / "a@b").symlink_to(".")
    new_user.trust(publisher, url=f"{faulty_server.url}/a@b")
    assert f"{faulty_server.url}/a@b" in new_user.qpkg("registry", "list").stdout


def address_set(path, url):
    document = json.loads(path.read_text())
    document["registries"][0].update(url=url, fallbacks=[url])
    write(path, json.dumps(document))


def test_in_the_list_of_registries(user, publisher, nginx):
    publisher.release("demo")
    (listing,) = user.folder.rglob("registries.json")
    for password in SENT:
        address_set(listing, url_with(password))
        for command in ("registry list", "registry list --json", "install demo -v", "doctor"):
            said_by(user, *command.split())
    url = f"{nginx.http}/basic"
    with_login = url.replace("//", f"//{LOGIN}@")
    address_set(listing, with_login)
    user.trust(publisher, "other").qpkg("lock", "demo", "--registry", "main")
    assert json.loads(listing.read_text())["registries"][0]["url"] == with_login
    lock = (user.folder / "qpkg.lock").read_text()
    assert url in lock and LOGIN not in lock


@pytest.mark.parametrize("folder", ["k@v1", "a:b@c"])
def test_a_stored_url_with_an_at_sign_in_its_path_opens(user, publisher, faulty_server, folder):
    publisher.release("demo")
    (publisher.registry / folder).symlink_to(".")
    # libcurl takes any name under `localhost` for loopback, and asks no resolver.
    url = f"{faulty_server.url.replace('127.0.0.1', 'reg.localhost')}/{folder}"
    (listing,) = user.folder.rglob("registries.json")
    address_set(listing, url)
    assert url.replace("@", "%40") in user.qpkg("registry", "list").stdout
    user.qpkg("lock", "demo")
    lock = user.folder / "qpkg.lock"
    assert json.loads(lock.read_text())["registries"][0]["url"] == url
    user.trust(publisher, "other")
    assert user.json("registry", "list")[0]["url"] == url
    assert url in listing.read_text()
    other = User(user.folder.with_name("other")).make_venv()
    other.qpkg("sync", "--lock", lock)
    assert other.installed() == {"demo": "1.0"}


def test_a_masked_url_gets_into_no_lock(user, publisher):
    publisher.release("demo")
    (listing,) = user.folder.rglob("registries.json")
    document = json.loads(listing.read_text())
    document["registries"][0]["fallbacks"] = [url_with("zqzq", "127.0.0.1:1/k@v1")]
    write(listing, json.dumps(document))
    assert "~/.netrc" in said_by(user, "lock", "demo", code=1)
    assert not (user.folder / "qpkg.lock").exists()


def test_a_path_with_a_drive_is_no_login(tmp_path):
    for path in ("C:/me@work/host.json", "C:\\me@work\\host.json"):
        assert "~/.netrc" not in said_by(User(tmp_path), "host", "--host", path, code=1)


def test_in_a_lock(user, publisher):
    publisher.release("demo")
    user.qpkg("lock", "demo")
    lock = user.folder / "qpkg.lock"
    other = User(user.folder.with_name("other")).make_venv()
    # In a stored URL, digits between the `:` and a `/` are a port.
    for password in (each for each in PASSWORDS if not each.startswith("1/")):
        address_set(lock, url_with(password))
        assert "~/.netrc" in said_by(other, "sync", "-v", "--lock", lock, code=1)
        for command in ("sync -v --json", "lock -v --json"):
            address_set(lock, url_with(password))
            said_by(user, *command.split())


def test_in_a_recipe(publisher):
    for password in PASSWORDS:
        recipe = publisher.recipe("demo", source={"url": url_with(password), "sha256": "0" * 64})
        assert "~/.netrc" in said_by(publisher, "build", recipe, "--prefix", "none", code=1)


def test_in_a_proxy_or_an_endpoint(new_user, publisher):
    add = ("registry", "add", "main", "-v", "--fingerprint", publisher.fingerprint)
    keys = {"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "key"}
    for password in [*SENT, "zqzq@127.0.0.1:1/xjxj"]:
        url = url_with(password, "127.0.0.1:1")
        said = said_by(new_user, *add, "http://127.0.0.1:1", code=5, http_proxy=url)
        assert ("%2F" in said) == any(mark in password for mark in "/?#")
        said_by(new_user, *add, "s3://bucket", code=5, AWS_ENDPOINT_URL=url, **keys)


def test_in_a_redirect(new_user, publisher, faulty_server):
    add = (
        "registry",
        "add",
        "main",
        faulty_server.url,
        "-v",
        "--fingerprint",
        publisher.fingerprint,
    )
    for password in SENT:
        for url in (url_with(password), url_with(password).replace("http", "ftp")):
            reply = f"HTTP/1.1 302 Found\r\nLocation: {url}\r\nContent-Length: 0\r\n\r\n"
            faulty_server.answer("root.json", raw(reply.encode()))
            said_by(new_user, *add, code=5)


def test_in_what_a_build_runs(publisher):
    library = {"name": "demo", "into": "lib", "sources": ["a.c"]}
    library["flags"] = [f"-DFROM={url_with('zqzq/xjxj')}"]
    recipe = publisher.recipe("demo", files={"a.c": "int a = FROM;"}, libraries=[library])
    assert "://***@" in said_by(publisher, "build", recipe, "--prefix", "none", "-v", code=1)
