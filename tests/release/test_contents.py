"""What a release holds, and that its names, tags and signatures tell the truth."""

import json
import re
import shutil
import subprocess

import pytest

from tests.release.artifacts import TARGETS, artifact
from tests.support.commands import output_of
from tests.support.files import write
from tests.support.paths import CACHE, DIST, PROJECT

pytestmark = pytest.mark.long

CELLS = {cell["id"] for cell in json.loads((PROJECT / "ci/cells/matrix.json").read_text())["cells"]}
WINDOWS_OWN = re.compile(
    r"(api-ms-win-.*|advapi32|bcrypt|crypt32|iphlpapi|kernel32|ntdll|ole32|secur32|shell32|user32"
    r"|version|winhttp|ws2_32)\.dll"
)


def output_in_dist(*command):
    return output_of(*command, cwd=DIST)


def test_the_checksums_are_signed_and_cover_every_file():
    output_in_dist("minisign", "-V", "-p", "release.pub", "-m", "SHA256SUMS")
    checked = output_in_dist("sha256sum", "--check", "--strict", "SHA256SUMS").replace(": OK", "")
    files = {str(path.relative_to(DIST)) for path in DIST.rglob("*") if path.is_file()}
    assert set(checked.splitlines()) == files - {"SHA256SUMS", "SHA256SUMS.minisig"}


def test_the_loose_archives_are_signed_and_are_those_of_every_client(unpacked, tmp_path):
    archives = list(DIST.glob("archives/*.qpkg"))
    for archive in archives:
        output_in_dist("minisign", "-V", "-p", "release.pub", "-m", archive)
    loose = {archive.read_bytes() for archive in archives}
    shutil.unpack_archive(unpacked["windows-x86_64"] / "share/qpkg/registry.tar", tmp_path)
    linux = [unpacked[target] / "share/qpkg/registry" for target in TARGETS if "linux" in target]
    for registry in [tmp_path, *linux]:
        assert loose == {path.read_bytes() for path in registry.rglob("*.qpkg")}


def test_the_built_in_registry_has_every_cell(user):
    answer = user.json("why", "qkernels")
    assert {build["build"] for build in [answer["chosen"], *answer["rejected"]]} == CELLS


@pytest.mark.parametrize("target", TARGETS)
def test_licences_manual_and_completions_come_with_the_program(unpacked, target):
    share = unpacked[target] / "share"
    linked = {"qpkg", "curl", "libarchive", "libzstd", "libsodium", "cjson", "sqlite3", "zig"}
    linked |= {"bzip2", "xz-utils", "zlib"}
    linked |= {"mingw-w64"} if "windows" in target else {"mbedtls", "glibc-start-files"}
    licenses = list(share.glob("doc/qpkg/licenses/*.txt"))
    assert {path.stem for path in licenses} == linked
    assert all(path.stat().st_size > 200 for path in licenses)
    assert ".TH " in (share / "man/man1/qpkg.1").read_text()
    for name in ("bash-completion/completions/qpkg", "zsh/*/_qpkg", "qpkg/completions.ps1"):
        assert "rollback" in next(share.glob(name)).read_text()


@pytest.mark.parametrize("arch", ["x86_64", "aarch64"])
def test_auditwheel_agrees_with_the_tag(arch):
    wheel = artifact(f"*-manylinux2014_{arch}.manylinux_2_17_{arch}.whl")
    report = " ".join(
        output_in_dist(CACHE / "release/checkers/bin/auditwheel", "show", wheel).split()
    )
    assert f'consistent with the following platform tag: "manylinux_2_17_{arch}"' in report


def test_the_linux_program_is_position_independent_and_guards_its_stack(client):
    assert "DYN" in output_in_dist("readelf", "--file-header", client)
    reads_of_the_canary = client.read_bytes().count(b"\x25\x28\x00\x00\x00")  # %fs:0x28
    assert reads_of_the_canary > 1000


def test_the_windows_program_imports_only_windows_own_dlls(unpacked):
    headers = output_in_dist("objdump", "-p", unpacked["windows-x86_64"] / "bin/qpkg.exe")
    imports = re.findall(r"dll name: (\S+)", headers.lower())
    assert "kernel32.dll" in imports
    assert [name for name in imports if not WINDOWS_OWN.fullmatch(name)] == []


def test_the_arm64_deb_holds_the_aarch64_program(unpacked, tmp_path):
    deb = artifact("*_arm64.deb")
    assert output_in_dist("dpkg-deb", "--field", deb, "Architecture") == "arm64\n"
    output_in_dist("dpkg-deb", "--extract", deb, tmp_path)
    program = unpacked["linux-aarch64"] / "bin/qpkg"
    assert (tmp_path / "usr/bin/qpkg").read_bytes() == program.read_bytes()


@pytest.mark.parametrize("names", [["thesis.tex"], ["SHA256SUMS", "thesis.tex"]])
def test_a_release_does_not_take_the_place_of_other_files(tmp_path, names):
    files = [write(tmp_path / "out" / name, "mine") for name in names]
    options = ("--key", write(tmp_path / "key", ""), "--out", tmp_path / "out")
    result = subprocess.run([PROJECT / "ci/release", *options], capture_output=True, text=True)
    assert result.returncode == 2 and "something other than a release" in result.stderr
    assert all(file.read_text() == "mine" for file in files)


def test_the_workflows_pass_actionlint():
    workflows = list(PROJECT.glob(".github/workflows/*.yml"))
    assert workflows
    assert output_in_dist(CACHE / "release/x86_64/bin/actionlint", *workflows) == ""
