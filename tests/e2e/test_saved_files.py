"""Recipes, profiles, locks and keys, as editors, git and PowerShell save them."""

import json
from pathlib import Path

import pytest
from world import write

pytestmark = pytest.mark.slow

HARMLESS = {
    "BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last newline": lambda text: text.rstrip(),
    "blank lines": lambda text: f"\n{text}\n \n",
    "all at once": lambda text: "\ufeff" + text.rstrip().replace("\n", " \r\n"),
}
UTF_16 = [
    lambda text: b"\xff\xfe" + text.replace("\n", "\r\n").encode("utf-16-le"),
    lambda text: b"\xfe\xff" + text.encode("utf-16-be"),
    lambda text: text.encode("utf-16-le"),
]
NOT_JSON = [
    (lambda text: text.rstrip()[:-1].rstrip() + ",\r\n}", "no comma after the last item"),
    (lambda text: "// mine\n" + text, "line 1, column 1: JSON has no comments"),
    (lambda text: text.replace("{", "{ /* mine */", 1), "JSON has no comments"),
    (lambda text: text.replace("\n", "\n# mine\n", 1), "line 2, column 1: JSON has no comments"),
    (lambda text: text.replace('"format"', "'format'", 1), "straight double quotes"),
    (lambda text: text.replace("format", "formát", 1).encode("cp1252"), "save the file as UTF-8"),
]
NOT_A_KEY = [(lambda text: "# mine\n" + text, "the only comment may be")]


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

    return Kind(publisher.recipe("demo"), use)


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


@pytest.mark.parametrize("make", [recipe, profile, lock, public_key, secret_key])
def test_a_saved_file_reads_as_a_clean_one_or_the_cause_is_named(user, publisher, make):
    kind = make(user, publisher)
    clean = kind.saved(str)
    assert clean
    for name, save in HARMLESS.items():
        assert kind.saved(save) == clean, name
    faults = [(save, "the file is UTF-16") for save in UTF_16]
    faults.append((lambda text: "", "the file is empty"))
    for save, cause in faults + (NOT_JSON if kind.text.startswith("{") else NOT_A_KEY):
        said = kind.saved(save, code=1)
        assert cause in said and kind.path.name in said
