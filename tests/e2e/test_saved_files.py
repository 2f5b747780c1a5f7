"""Recipes, profiles, locks and keys, as editors, git and PowerShell save them."""

import json
from pathlib import Path

import pytest

from tests.support.files import write

pytestmark = pytest.mark.slow

HARMLESS = {
    "BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last newline": lambda text: text.rstrip(),
    "blank lines": lambda text: f"\n{text}\n \n",
    "all at once": lambda text: "\ufeff" + text.rstrip().replace("\n", " \r\n"),
}
UTF_16 = {
    "PowerShell's": lambda text: b"\xff\xfe" + text.replace("\n", "\r\n").encode("utf-16-le"),
    "big-endian": lambda text: b"\xfe\xff" + text.encode("utf-16-be"),
}
NOT_JSON = [
    (lambda text: text.encode("utf-16")[:-1], "is damaged or cut short"),
    (lambda text: f"\ud800{text}".encode("utf-16", "surrogatepass"), "is damaged or cut short"),
    (lambda text: text.rstrip()[:-1].rstrip() + ",\r\n}", "no comma after the last item"),
    (lambda text: "// mine\n" + text, "line 1, column 1: JSON has no comments"),
    (lambda text: text.replace("{", "{ /* mine */", 1), "JSON has no comments"),
    (lambda text: text.replace("\n", "\n# mine\n", 1), "line 2, column 1: JSON has no comments"),
    (lambda text: text.replace('"format"', "'format'", 1), "straight double quotes"),
    (
        lambda text: text.replace("format", "formát", 1).encode("cp1252", "replace"),
        "save the file as UTF-8",
    ),
]
NOT_A_KEY = [
    (lambda text: "# mine\n" + text, "the only comment may be"),
    *((save, "the file is UTF-16") for save in UTF_16.values()),
]


class Kind:
    """A clean file, and how to use a copy of it: `use(path, code)` gives a result to compare."""

    def __init__(self, clean, use):
        self.text = clean.read_text().rstrip() + "\n"
        self.path = clean.with_name(f"José's 文件 {clean.name}")
        self.use = use

    def saved(self, save, code=0):
        return self.use(write(self.path, save(self.text)), code)


def recipe(user, publisher):
    def use(path, code):
        done = publisher.qpkg("build", path, "--prefix", "none", "--json", code=code)
        return (
            done.stderr
            if code
            else (publisher.folder / json.loads(done.stdout)["path"]).read_bytes()
        )

    path = publisher.recipe("demo")
    return Kind(write(path, path.read_text().replace("The demo", "José's 文件 🙂")), use)


def profile(user, publisher):
    def use(path, code):
        done = user.qpkg("host", "--host", path, "--json", code=code)
        return done.stderr if code else done.stdout

    user.qpkg("host", "-o", "host.json")
    return Kind(user.folder / "host.json", use)


def lock(user, publisher):
    def use(path, code):
        done = user.qpkg("sync", "--lock", path, "--dry-run", "--json", code=code)
        return done.stderr if code else json.loads(done.stdout)["added"]

    publisher.release("demo")
    user.qpkg("lock", "demo")
    return Kind(user.folder / "qpkg.lock", use)


def registries(user, publisher):
    def use(path, code):
        listing.write_bytes(path.read_bytes())
        done = user.qpkg("registry", "list", code=code)
        return done.stderr.replace(listing.name, path.name) if code else done.stdout

    (listing,) = user.folder.rglob("registries.json")
    return Kind(listing, use)


def public_key(user, publisher):
    def use(path, code):
        done = user.qpkg("install", archive, "--signer", path, "--dry-run", "--json", code=code)
        return done.stderr if code else json.loads(done.stdout)["added"]

    archive = publisher.build("demo")
    return Kind(publisher.public_key, use)


def secret_key(user, publisher):
    def use(path, code):
        done = publisher.qpkg("sign", archive, "--key", path, code=code)
        return done.stderr if code else Path(f"{archive}.minisig").read_text().splitlines()[1]

    archive = publisher.build("demo")
    return Kind(publisher.key, use)


@pytest.mark.parametrize("make", [recipe, profile, lock, registries, public_key, secret_key])
def test_a_saved_file_reads_as_a_clean_one_or_the_cause_is_named(user, publisher, make):
    kind = make(user, publisher)
    clean = kind.saved(str)
    assert clean
    is_json = kind.text.startswith("{")
    for name, save in (HARMLESS | UTF_16 if is_json else HARMLESS).items():
        assert kind.saved(save) == clean, name
    faults = [
        (lambda text: text.encode("utf-16-le"), "the file is UTF-16"),
        (lambda text: "", "the file is empty"),
    ]
    for save, cause in faults + (NOT_JSON if is_json else NOT_A_KEY):
        said = kind.saved(save, code=1)
        assert cause in said and kind.path.name in said


def test_a_root_may_be_saved_as_utf_16_but_not_served_so(new_user, publisher):
    root = publisher.registry / "metadata/1.root.json"
    saved = write(new_user.folder / "root.json", root.read_text().encode("utf-16"))
    added = new_user.json("registry", "add", "main", publisher.registry, "--root", saved)
    assert added["fingerprint"] == publisher.fingerprint
    write(root, saved.read_bytes())
    add = ("registry", "add", "other", publisher.registry, "--fingerprint", publisher.fingerprint)
    assert "UTF-16" in new_user.refused(4, *add)


@pytest.mark.parametrize("save", UTF_16.values(), ids=UTF_16)
def test_a_profile_in_utf_16_is_saved_over(new_user, save):
    path = write(new_user.folder / "host.json", save(new_user.qpkg("host", "--json").stdout))
    new_user.qpkg("host", "-o", path, "--set", "glibc=2.17")
    assert json.loads(path.read_text())["glibc"] == "2.17"
