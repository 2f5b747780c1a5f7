"""Where sources come from, what a registry keeps of them, and building again from that."""

import hashlib
import http.server
import io
import json
import os
import re
import shutil
import tarfile
import threading
from functools import partial

import pytest

from tests.support.archives import files_in, files_in_tar, manifest_of, sources_of
from tests.support.files import flip_byte, write
from tests.support.maintainer import CELL_VARIABLES
from tests.support.paths import PROJECT
from tests.support.users import User

pytestmark = pytest.mark.slow

CELL = "linux-x86_64-cpu"
LIBRARY = {"name": "one", "into": "lib", "sources": ["src/*.c"], "include": ["include"]}
FILES = {
    "src/oné.c": '\ufeff#include <api.h>\r\n#include "../private.h"\r\nint one = ONE;\r\n',
    "include/api.h": '#ifdef _WIN32\n  # include "on windows.h"\n#endif\n',
    "include/on windows.h": "",
    "private.h": "#define ONE 1\n",
}


def c_recipe(maintainer, files=FILES, source=(), **keys):
    source = {"private": False, **dict(source)}
    return maintainer.write_recipe("c", files, source=source, **{"libraries": [LIBRARY], **keys})


def published_sources(archive):
    return files_in_tar(sources_of(archive).read_bytes())


@pytest.fixture
def serve(tmp_path):
    """Packs files as GitHub does, and gives the `source` that names them."""
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "www")
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()

    def pack(files, links=()):
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz") as tar:
            for path, text in files.items():
                tar.add(write(tmp_path / "packed", text), f"demo-1.0/{path}")
            for path, target in links:
                link = tarfile.TarInfo(f"demo-1.0/{path}")
                link.type, link.linkname = tarfile.SYMTYPE, str(target)
                tar.addfile(link)
        write(tmp_path / "www/v1.0.tar.gz", packed.getvalue())
        url = f"http://127.0.0.1:{server.server_port}/v1.0.tar.gz"
        return {"url": url, "sha256": hashlib.sha256(packed.getvalue()).hexdigest()}

    yield pack
    server.shutdown()
    server.server_close()


def test_only_what_the_build_reads_is_kept_and_the_manifest_names_it(maintainer):
    recipe = c_recipe(
        maintainer, {**FILES, "notes.txt": "", "include/unused.h": "", "t/t.py": ""}, test="t/t.py"
    )
    archive = maintainer.make(recipe)["path"]
    assert set(published_sources(archive)) == {*FILES, "recipe.json", "t/t.py"}
    digest = hashlib.blake2b(sources_of(archive).read_bytes(), digest_size=32).hexdigest()
    assert manifest_of(archive)["sources_digest"] == digest


def test_a_long_name_is_kept_and_restored(maintainer, user):
    path = f"src/{'gemm_' * 30}.c"
    archive = maintainer.make(c_recipe(maintainer, {path: "int one;"}))["path"]
    maintainer.publish(archive)
    assert path in published_sources(archive)
    assert user.json("build", "demo==1.0", **CELL_VARIABLES)["reproduces"] == "main"


def test_a_header_behind_a_macro_has_to_be_named(maintainer):
    files = {"src/one.c": '#define NAME "hidden.h"\n#include NAME\n', "src/hidden.h": "int one;"}
    said = maintainer.qpkg("build", c_recipe(maintainer, files), code=1).stderr
    assert "hidden.h" in said and "`source.files`" in said
    (maintainer.folder / "demo/src/circle").symlink_to("..")
    archive = maintainer.make(c_recipe(maintainer, files, source={"files": ["**/*.h"]}))["path"]
    assert set(published_sources(archive)) == {*files, "recipe.json"}


def test_a_file_outside_the_sources_and_a_secret_key_are_refused(maintainer):
    write(maintainer.folder / "above.h", "")
    recipe = c_recipe(maintainer, {"src/one.c": '#include "../../above.h"\n'})
    said = maintainer.qpkg("build", recipe, code=1).stderr
    assert "above.h` lies outside" in said and "`source.path`" in said
    recipe = c_recipe(maintainer, {"src/one.c": "int one;"}, source={"files": ["*"]})
    shutil.copy(maintainer.key, recipe)
    assert "online.key` holds a secret key" in maintainer.qpkg("build", recipe, code=1).stderr


def test_a_cell_ignores_the_builder_s_variables_folder_and_clock(maintainer, tmp_path):
    source = 'const char *made = __DATE__ " " __TIME__ " " __FILE__;\n'
    check = "import os; assert 'STRAY' not in os.environ"
    library = {**LIBRARY, "flags": ["-Wno-date-time"]}
    recipe = c_recipe(
        maintainer, {"src/one.c": source, "t.py": check}, libraries=[library], test="t.py"
    )
    first = maintainer.make(recipe, "--cell", CELL)
    moved = shutil.copytree(recipe, tmp_path / "moved/away")
    os.utime(moved / "src/one.c", (0, 0))
    stray = {
        "STRAY": "1",
        "CC": "false",
        "TZ": "Asia/Tokyo",
        "SOURCE_DATE_EPOCH": "1",
        "TMPDIR": moved.parent,
    }
    second = maintainer.make(moved, "--cell", CELL, "--out", "again", **stray)
    assert second["tested"] and first["path"].read_bytes() == second["path"].read_bytes()
    assert b"Jan  1 1980 00:00:00 ./src/one.c" in files_in(first["path"])["lib/libone.so"]


def test_a_download_is_checked_and_kept_so_that_its_server_can_go(
    maintainer, user, serve, tmp_path
):
    source = serve({f"kernel/{path}": text for path, text in FILES.items()})
    wrong = c_recipe(maintainer, {}, source={**source, "sha256": "0" * 64})
    assert source["sha256"] in maintainer.qpkg("build", wrong, code=4).stderr
    recipe = c_recipe(maintainer, {}, source={**source, "path": "kernel"})
    maintainer.publish(maintainer.make(recipe, "--cell", CELL)["path"])
    shutil.rmtree(tmp_path / "www")
    maintainer.qpkg("build", recipe)
    maintainer.qpkg("cache", "clean")
    assert source["url"] in maintainer.qpkg("build", recipe, code=5).stderr
    assert user.json("build", "demo==1.0", "--cell", CELL, **CELL_VARIABLES)["reproduces"] == "main"


def test_a_download_s_link_cannot_bring_in_a_file_of_the_builder_s(maintainer, serve):
    mine = write(maintainer.folder / "mine.c", "int mine;")
    recipe = c_recipe(maintainer, {}, source=serve({"README": ""}, [("src/one.c", mine)]))
    assert "leads out of the download" in maintainer.qpkg("build", recipe, code=1).stderr


def test_a_cmake_project_is_taken_whole_from_a_url(maintainer, serve):
    project = """cmake_minimum_required(VERSION 3.18)
project(demo C)
add_library(part STATIC deep/er/part.c)
add_library(one SHARED one.c)
target_compile_definitions(part PRIVATE WORD="${WORD}")
target_link_libraries(one PRIVATE part)
install(TARGETS one)
"""
    files = {
        "CMakeLists.txt": project,
        "deep/er/part.c": 'const char *word = WORD " " __FILE__;',
        "one.c": "extern const char *word; const char *one(void) { return word; }",
    }
    recipe = maintainer.write_recipe(
        "cmake", source=serve(files), cmake={"options": ["-DWORD=chosen"]}
    )
    first, second = (maintainer.make(recipe, "--cell", CELL, "--out", out)["path"] for out in "ab")
    assert re.search(
        rb"chosen (\./)?recipe/source/deep/er/part.c", files_in(first)["lib/libone.so"]
    )
    assert first.read_bytes() == second.read_bytes() and manifest_of(first)["toolchain"].startswith(
        "zig "
    )
    files["CMakeLists.txt"] = project.replace("install(TARGETS one)", "")
    recipe = maintainer.write_recipe("cmake", source=serve(files))
    assert "installs nothing" in maintainer.qpkg("build", recipe, code=1).stderr


def test_a_missing_cell_is_filled_from_the_registry_alone(maintainer, user):
    for path, text in FILES.items():
        write(maintainer.folder / "project" / path, text)
    write(maintainer.folder / "check.py", "")
    keys = {"source": {"path": "../project"}, "test": "../check.py", "cells": ["linux-*"]}
    recipe, arm = c_recipe(maintainer, {}, **keys), "linux-aarch64-cpu"
    maintainer.publish(maintainer.make(recipe, "--cell", CELL)["path"])
    direct = maintainer.make(recipe, "--cell", arm)["path"]
    shutil.rmtree(maintainer.folder / "project")

    filled = user.json(
        "build", "Demo==1.0.0", "--cell", arm, "--sign", maintainer.key, **CELL_VARIABLES
    )
    assert (
        "reproduces" not in filled
        and (user.folder / filled["path"]).read_bytes() == direct.read_bytes()
    )
    maintainer.publish(user.folder / filled["path"])
    assert maintainer.cells(recipe, "--missing-from", maintainer.registry) == []
    assert len(list(maintainer.registry.glob("targets/sources/*"))) == 1
    assert "no version 2" in user.refused(3, "build", "demo==2")
    assert "no package `dmeo`" in user.refused(3, "build", "dmeo==1.0")


def test_a_build_that_its_sources_do_not_give_is_found_out(maintainer, user):
    header = write(maintainer.folder / "unlisted/extra.h", "#define ONE 1\n")
    library = {**LIBRARY, "include": [str(header.parent)]}
    recipe = c_recipe(
        maintainer, {"src/one.c": "#include <extra.h>\nint one = ONE;\n"}, libraries=[library]
    )
    maintainer.publish(maintainer.make(recipe, "--cell", CELL)["path"])
    write(header, "#define ONE 2\n")
    said = user.refused(
        1, "build", "demo==1.0", "--cell", CELL, "--sign", maintainer.key, **CELL_VARIABLES
    )
    assert "does not reproduce" in said and "`lib/libone.so` differs" in said
    assert not list(user.folder.glob("dist/*.minisig"))


def test_sources_that_are_missing_or_changed_are_not_published_or_built(maintainer, user):
    archive = maintainer.make(c_recipe(maintainer))["path"]
    sources, good = sources_of(archive), sources_of(archive).read_bytes()
    flip_byte(sources, 600)
    assert "not what the archive was built from" in maintainer.publish(archive, code=4).stderr
    sources.unlink()
    assert "are missing" in maintainer.publish(archive, code=1).stderr
    assert not list(maintainer.registry.glob("archives/*"))
    write(sources, good)
    maintainer.publish(archive)
    (target,) = maintainer.registry.glob("targets/sources/*")
    flip_byte(target, 600)
    assert "could not get the sources" in user.refused(4, "build", "demo==1.0")


@pytest.mark.parametrize("source", ["unsaid", "private", "downloaded"])
def test_sources_stay_with_their_owner_unless_the_recipe_asks(maintainer, user, serve, source):
    maintainer.make(c_recipe(maintainer))
    said = {"unsaid": {}, "private": {"private": True}, "downloaded": serve(FILES)}[source]
    archive = maintainer.make(maintainer.write_recipe("c", libraries=[LIBRARY], source=said))[
        "path"
    ]
    maintainer.publish(archive)
    assert not sources_of(archive).exists() and "sources_digest" not in manifest_of(archive)
    assert not (maintainer.registry / "targets/sources").exists()
    assert "does not keep them" in user.refused(1, "build", "demo==1.0")


@pytest.mark.parametrize("kind", ["c", "python", "torch-extension", "cmake"])
def test_no_template_asks_to_be_published(maintainer, kind):
    maintainer.qpkg("new", "demo", "--kind", kind)
    assert "private" not in (maintainer.folder / "recipes/demo/recipe.json").read_text()


def test_our_own_recipes_ask_to_be_published():
    recipes = [json.loads(path.read_text()) for path in PROJECT.glob("recipes/*/recipe.json")]
    own = [recipe for recipe in recipes if "pypi" not in recipe["source"]]
    assert {recipe["source"].get("private") for recipe in own} == {False}


def test_sources_that_format_1_kept_unasked_reproduce_but_go_no_further(maintainer, tmp_path):
    old = PROJECT / "tests/format1/registry"
    user = User(tmp_path / "rebuilder")
    (known,) = json.loads((old.parent / "home/registries.json").read_text())["registries"]
    user.qpkg("registry", "add", "old", old, "--fingerprint", known["fingerprint"])
    built = user.json("build", "demo==2.0", "--prefix", "none", "--sign", maintainer.key)
    archive = user.folder / built["path"]
    assert built["reproduces"] == "old" and "recipe.json" in published_sources(archive)
    assert '"private": false' in maintainer.publish(archive).stderr
    assert list(maintainer.registry.glob("archives/*"))
    assert not (maintainer.registry / "targets/sources").exists()


def test_the_credentials_of_a_download_are_neither_published_nor_printed(
    maintainer, user, serve, tmp_path
):
    source = serve(FILES)
    plain = source["url"]
    source["url"] = plain.replace("//", "//me:hunter2@")
    said = maintainer.qpkg("build", c_recipe(maintainer, {}, source=source), code=1).stderr
    assert "~/.netrc" in said and "hunter" not in said
    source["url"] = f"{plain}?token=hunter3"
    archive = maintainer.make(c_recipe(maintainer, {}, source=source), "--cell", CELL)["path"]
    maintainer.publish(archive)
    (target,) = maintainer.registry.glob("targets/sources/*")
    assert b"hunter" not in target.read_bytes() and plain.encode() in target.read_bytes()
    assert user.json("build", "demo==1.0", "--cell", CELL, **CELL_VARIABLES)["reproduces"] == "main"
    shutil.rmtree(tmp_path / "www")
    maintainer.qpkg("cache", "clean")
    said = maintainer.qpkg("-v", "build", "demo", code=5).stderr
    assert plain in said and "hunter" not in said


@pytest.mark.parametrize("login", ["me:hunter2", "hunter2", "me:1hun/ter#2"])
def test_a_password_that_the_build_needs_keeps_the_recipe_private(maintainer, login):
    library = {**LIBRARY, "flags": [f'-DDATA="https://{login}@127.0.0.1/data"']}
    said = maintainer.qpkg("build", c_recipe(maintainer, libraries=[library]), code=1).stderr
    assert "would be published with the password" in said and "hun" not in said
    recipe = c_recipe(maintainer, libraries=[library], source={"private": True})
    said = maintainer.qpkg("-v", "build", recipe).stderr
    assert "127.0.0.1/data" in said and "hun" not in said


def test_a_url_without_a_password_may_be_published(maintainer):
    urls = ["https://127.0.0.1:8080/a@v1", "ssh://git@127.0.0.1/a", "https://127.0.0.1/@me"]
    library = {**LIBRARY, "flags": [f'-DURL{i}="{url}"' for i, url in enumerate(urls)]}
    assert "recipe.json" in published_sources(
        maintainer.make(c_recipe(maintainer, libraries=[library]))["path"]
    )
