"""`source.pypi`. qpkg reads the index itself: these builds have an empty PATH."""

import pytest

from tests.support.archives import files_in
from tests.support.files import write
from tests.support.package_index import PackageIndex, sdist_of, sha256_of, use_only, wheel_of

pytestmark = pytest.mark.slow

WHEEL = wheel_of("some-lib", "1.0", {"lib/kernel.c": "from the wheel"})
SDIST = sdist_of("Some-Lib", "1.0", {"lib/kernel.c": "from the sdist"})


@pytest.fixture
def index(maintainer):
    with PackageIndex() as index:
        use_only(maintainer, index)
        maintainer.variables["PATH"] = ""
        yield index


def recipe_for(maintainer, file=WHEEL, release="Some_Lib==1.0.0", **source):
    source = {"pypi": release, "sha256": sha256_of(file[1]), **source}
    return maintainer.write_recipe("python", source=source, files={"data": ["lib/*.c"]})


def kernel_built(maintainer, file=WHEEL, **variables):
    archive = maintainer.make(recipe_for(maintainer, file), **variables)["path"]
    maintainer.qpkg("cache", "clean")
    return files_in(archive)["data/kernel.c"].decode()


def refusal(maintainer, *arguments, **variables):
    done = maintainer.qpkg(
        "build", "-v", recipe_for(maintainer, *arguments), code=None, **variables
    )
    assert done.returncode
    return done.stderr


@pytest.mark.parametrize("has_digest", [True, False])
def test_the_digest_picks_the_wheel_or_the_sdist(maintainer, index, has_digest):
    index.add(*wheel_of("some-lib", "1.1", {}), has_digest=has_digest)
    index.add(*wheel_of("some-lib-extras", "1.0", {}), has_digest=has_digest)
    index.add(*WHEEL, has_digest=has_digest, attributes='data-requires-python=">=3" data-yanked')
    index.add(*SDIST, has_digest=has_digest)
    assert kernel_built(maintainer) == "from the wheel"
    assert kernel_built(maintainer, SDIST) == "from the sdist"
    assert index.downloads() == [WHEEL[0], *[WHEEL[0]] * (not has_digest), SDIST[0]]
    assert index.requests[0][0] == "/simple/some-lib/"


def test_a_release_is_fetched_once_until_the_cache_is_cleaned_or_damaged(maintainer, index):
    index.add(*WHEEL)
    recipe = recipe_for(maintainer)
    first = maintainer.make(recipe)["path"].read_bytes()
    assert maintainer.make(recipe)["path"].read_bytes() == first and len(index.requests) == 2
    assert "no index has that release" in refusal(maintainer, WHEEL, "some-lib==2.0")
    [cached] = maintainer.folder.glob("home/.cache/qpkg/sources/*")
    cached.write_bytes(SDIST[1])
    assert kernel_built(maintainer) == "from the wheel" and len(index.downloads()) == 2
    assert not cached.exists()


def test_a_wrong_digest_names_the_files_of_the_release(maintainer, index):
    lines = [
        f"{index.add(*WHEEL)}  {WHEEL[0]}",
        f"{index.add(*SDIST, has_digest=False)}  {SDIST[0]}",
    ]
    said = refusal(maintainer, ("", b"other"))
    assert all(line in said for line in lines)
    index.files[WHEEL[0]] = SDIST[1]
    assert f"its index says {sha256_of(WHEEL[1])}" in refusal(maintainer)
    assert not list(maintainer.folder.glob("home/.cache/qpkg/sources/*"))


def test_each_of_pips_variables_is_honoured(maintainer, index, tmp_path):
    folder = write(tmp_path / "links" / WHEEL[0], WHEEL[1]).parent
    page = write(tmp_path / "local/some-lib/index.html", f"<A HREF='../../links/{WHEEL[0]}'>")
    index.add(*WHEEL)
    for place in [folder, folder.as_uri(), folder / WHEEL[0], page, f"{index.url}/all/"]:
        assert kernel_built(maintainer, PIP_NO_INDEX="yes", PIP_FIND_LINKS=f"nowhere {place}")
    assert kernel_built(maintainer, PIP_INDEX_URL=page.parents[1].as_uri())
    assert len(index.requests) == 2
    assert "no index has that release" in refusal(maintainer, PIP_NO_INDEX="1")
    empty = f"http://{index.address}/empty"
    assert f"looked in {empty}" in refusal(maintainer, PIP_INDEX_URL=empty)
    assert kernel_built(
        maintainer, PIP_INDEX_URL=empty, PIP_EXTRA_INDEX_URL=f"{empty}2 {index.url}"
    )
    assert kernel_built(maintainer, PIP_INDEX_URL="", UV_DEFAULT_INDEX=f"mine={index.url}")


def test_pips_files_are_read_in_its_order(maintainer, index):
    index.add(*WHEEL)
    maintainer.make_venv()
    maintainer.variables.update(PIP_CONFIG_FILE="", PIP_INDEX_URL="")
    empty = f"http://{index.address}/empty"
    own = maintainer.folder / "home/.config/pip/pip.conf"
    write(own, f"[global]\r\nindex_url: {empty}\r\nExtra-Index-Url =\r\n# no\r\n  {index.url}\r\n")
    assert kernel_built(maintainer)
    write(own, f"[install]\nindex-url = {empty}/1\n[global]\nindex-url = {empty}/2\n")
    assert f"looked in {empty}/1" in refusal(maintainer)
    write(maintainer.venv / "pip.conf", f"[install]\nindex-url = {empty}/3\n")
    assert f"looked in {empty}/3" in refusal(maintainer)
    named = write(maintainer.folder / "named", f"[install]\nindex-url = {empty}/4\n")
    assert f"looked in {empty}/4" in refusal(maintainer, PIP_CONFIG_FILE=named)
    assert kernel_built(maintainer, PIP_CONFIG_FILE=named, PIP_INDEX_URL=index.url)


def test_a_password_goes_to_its_server_alone_and_is_not_shown_or_kept(maintainer, index):
    index.login = "me:hunter@2"
    url = f"http://me:hunter%402@{index.address}/simple"
    index.add(*WHEEL, folder=f"http://{index.address}/files")
    with PackageIndex() as other:
        other.add(*SDIST)
        index.add(*SDIST, folder=f"//{other.address}/files")
        assert kernel_built(maintainer, SDIST, PIP_INDEX_URL=url)
        assert other.requests == [(f"/files/{SDIST[0]}", None)]
    said = refusal(maintainer, PIP_INDEX_URL=url.replace("%402", ""))
    assert "401" in said and "netrc" in said and "hunter" not in said
    done = maintainer.qpkg("build", "-v", recipe_for(maintainer, private=False), PIP_INDEX_URL=url)
    kept = [path.read_bytes() for path in maintainer.folder.rglob("*") if path.is_file()]
    assert "hunter" not in done.stderr and not any(b"hunter" in contents for contents in kept)
    maintainer.qpkg("cache", "clean")
    write(maintainer.folder / "home/.netrc", "machine 127.0.0.1 login me password hunter@2\n")
    assert kernel_built(maintainer)


def test_a_servers_page_cannot_name_a_local_file(maintainer, index, tmp_path):
    index.add(*WHEEL, folder=write(tmp_path / WHEEL[0], WHEEL[1]).parent.as_uri())
    assert "no index has that release" in refusal(maintainer)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ({"release": "some-lib"}, "as `NAME==VERSION`"),
        ({"release": "some-lib==1.*"}, "as `NAME==VERSION`"),
        ({"release": "../lib==1"}, "as `NAME==VERSION`"),
        ({"url": "http://127.0.0.1/a"}, "both a `url` and a `pypi`"),
        ({"sha256": "12"}, "64 hex digits"),
    ],
)
def test_a_recipe_must_name_one_file_of_one_release(maintainer, index, source, words):
    assert words in maintainer.qpkg("build", recipe_for(maintainer, **source), code=1).stderr
