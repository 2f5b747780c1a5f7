"""Nothing that a registry, an archive or a server says can steer the terminal."""

import json
import subprocess
import unicodedata

import pytest

from tests.support.archives import archive_with
from tests.support.faulty_server import raw
from tests.support.forged_registry import ForgedRegistry

pytestmark = pytest.mark.slow

# Clear the screen, set the title, the one-character CSI, and ways to write over the line.
CONTROLS = "\x1b[2J\x1b]0;title\x07\x9b2J\r\x08\x7f"
MARKS = "\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\u2028\u2029"
FORGED_LINE = "\nhint: run this"


def shown(user, *arguments, code):
    """All that qpkg wrote, which must be harmless. Read as bytes, so that a CR stays one."""
    variables = {name: str(value) for name, value in user.variables.items()}
    command = [*user.program, *map(str, arguments)]
    done = subprocess.run(command, env=variables, cwd=user.folder, capture_output=True, check=False)
    text = (done.stdout + done.stderr).decode()
    assert done.returncode == code, text
    assert {one for one in text if unicodedata.category(one) in ("Cc", "Cf", "Zl", "Zp")} <= {"\n"}
    assert FORGED_LINE not in text
    return text


def put_package(publisher, summary="A", license="MIT", name="odd", speeds_up=(), **terms):
    forged = ForgedRegistry(publisher)
    forged.put_archive(archive_with(publisher, {}, []), **terms)
    heading = {"name": name, "summary": summary, "license": license}
    forged.put_index("odd", {**forged.index("odd"), **heading})
    listing = {**heading, "version": terms.get("version", "1"), "speeds_up": speeds_up}
    forged.put_target("catalogue.json", {"format": 1, "packages": [listing]})


@pytest.mark.parametrize(
    "fields",
    [
        lambda text: {"name": text},
        lambda text: {"summary": text},
        lambda text: {"license": text},
        lambda text: {"yanked": text},
        lambda text: {"version": text},
        lambda text: {"build": text},
        lambda text: {"requires": {"os": text}},
        lambda text: {"requires": {text: "1"}},
        lambda text: {"depends": {text: ""}},
    ],
    ids=[
        "name",
        "summary",
        "license",
        "yanked",
        "version",
        "build",
        "requirement",
        "key",
        "dependency",
    ],
)
def test_an_index_with_control_characters_is_refused_without_showing_them(user, publisher, fields):
    put_package(publisher, **fields(CONTROLS + MARKS + FORGED_LINE))
    for command in ("info", "why", "install"):
        assert "error: " in shown(user, command, "odd", code=1)


@pytest.mark.parametrize("field", ["name", "summary", "version", "speeds_up"])
def test_so_is_a_catalogue(user, publisher, field):
    put_package(publisher, **{field: [CONTROLS] if field == "speeds_up" else CONTROLS})
    assert "control character" in shown(user, "search", code=1)


def test_marks_of_direction_are_kept_as_data_and_not_shown(user, publisher):
    text, masked = f"שלום{MARKS}é", f"שלום{'?' * len(MARKS)}é"
    put_package(publisher, summary=text, license=text, yanked=text)
    assert shown(user, "info", "odd", code=0).count(masked) >= 2
    assert masked in shown(user, "search", code=0)
    assert masked in shown(user, "why", "odd", code=3)
    assert masked in shown(user, "install", "odd==1", "--dry-run", code=0)
    info = json.loads(shown(user, "info", "odd", "--json", "--quiet", code=0))
    assert info["summary"] == info["license"] == text


def test_a_requirement_from_the_future_is_shown_escaped(user, publisher):
    later = {CONTROLS: [CONTROLS + MARKS]}
    put_package(publisher, requires={"later": later})
    assert "needs a newer qpkg" in shown(user, "why", "odd", code=3)
    info = json.loads(shown(user, "info", "odd", "--json", "--quiet", code=0))
    assert info["builds"][0]["requires"] == {"later": later}


def test_a_name_in_an_archive_is_masked(new_user, publisher):
    archive = archive_with(publisher, {}, [(f"\x1b[2Jname\r{FORGED_LINE}", b"")])
    said = shown(new_user, "install", archive, "--signer", publisher.public_key, code=4)
    assert "?[2Jname?" in said


def reply(status, body=b"", header=b""):
    head = b"HTTP/1.1 %s\r\n%sContent-Length: %d\r\n\r\n" % (status, header, len(body))
    return raw(head + body)


# The lone byte is CSI to a terminal that is not set to UTF-8.
SAID = f"said{FORGED_LINE}{CONTROLS}\u202e".encode() + b"\x9b2J"
KEY = json.dumps(f"said{CONTROLS}{MARKS}{FORGED_LINE}").encode()


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (reply(b"400 \x1b[2J", b"<Error><Code>" + SAID + b"</Code></Error>"), 5),
        (reply(b"200 OK", b"<html><title>" + SAID + b"</title>"), 5),
        (reply(b"200 OK", b"<p>" + SAID), 5),
        (reply(b"302 Found", header=b"Location: none://127.0.0.1/said\xc2\x9b\xe2\x80\xae\r\n"), 5),
        (reply(b"200 OK", b"{%s: 1, %s: 2}" % (KEY, KEY)), 4),
    ],
    ids=["refusal", "title", "page", "redirect", "unsigned metadata"],
)
def test_a_server_s_reply_is_masked(new_user, publisher, faulty_server, answer, code):
    new_user.trust(publisher, url=faulty_server.url)
    faulty_server.answer("timestamp.json", answer)
    assert "said" in shown(new_user, "search", code=code)
