"""A recipe's sources and its test, on Windows."""

import json

import pytest

from tests.support.archives import files_in
from tests.support.files import write
from tests.support.package_index import sha256_of, wheel_of


@pytest.mark.long
def test_a_wheel_from_pips_settings_is_patched_and_tested_as_installed(new_user):
    name, wheel = wheel_of("lib", "1.0", {"lib/é 名.txt": "", "lib/demo.py": "word = 'old'\r\n"})
    write(new_user.folder / "links" / name, wheel)
    write(new_user.venv / "pip.ini", "[global]\r\nno-index = true\r\nfind-links = links\r\n")
    source = {"pypi": "lib==1.0", "sha256": sha256_of(wheel), "patches": ["word.patch"]}
    recipe = {"format": 1, "name": "demo", "version": "1", "summary": "A demo", "kind": "python"}
    recipe.update(source=source, files={"python": ["lib/*.py"]}, test="test.py")
    recipe.update(provides={"modules": ["demo"]}, test_requires=["lib"])
    patch = "--- a/lib/demo.py\n+++ b/lib/demo.py\n@@ -1 +1 @@\n-word = 'old'\n+word = 'new'\n"
    write(new_user.folder / "demo/recipe.json", json.dumps(recipe))
    write(new_user.folder / "demo/word.patch", patch)
    write(
        new_user.folder / "demo/test.py", "import demo, lib.demo\nassert demo.word != lib.demo.word"
    )
    built = new_user.json("build", "demo")
    assert built["tested"]
    assert files_in(new_user.folder / built["path"])["python/demo.py"] == b"word = 'new'\r\n"
