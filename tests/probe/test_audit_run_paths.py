"""The rpaths that a wheel's builder leaves, and the libraries that a wheel brings along."""

import hashlib
import re
import sys

import pytest

from tests.probe.compilers import HELLO, gcc, zig
from tests.support.commands import output_of

WHEEL = ["--wheel"]
CALLS = "int answer(void); int ask(void) { return answer(); }"


def run_paths(library):
    return re.findall(r"\(R(?:UN)?PATH\).*\[(.*)\]", output_of("readelf", "-d", library))


def ask(user, library):
    script = f"import ctypes; print(ctypes.CDLL({str(library)!r}).ask())"
    return user.run(sys.executable, "-c", script)


@pytest.mark.parametrize("tag", ["--enable-new-dtags", "--disable-new-dtags"])
@pytest.mark.parametrize(
    "rpath",
    [
        "{stray}:$ORIGIN/../p.libs",
        "$ORIGIN/../p.libs:{stray}:",
        "$ORIGIN:{stray}:$ORIGIN/../p.libs",
    ],
)
def test_a_stray_folder_no_longer_supplies_code(audit, user, tmp_path, tag, rpath):
    own = gcc(tmp_path / "p.libs/libanswer-1f.so", "int answer(void) { return 1; }")
    gcc(tmp_path / "stray/libanswer-1f.so", "int answer(void) { return 2; }")
    rpath = rpath.format(stray=tmp_path / "stray")
    library = gcc(tmp_path / "p/a.so", CALLS, own, f"-Wl,{tag},-rpath,{rpath}")
    assert ask(user, library).stdout == ("1\n" if rpath.startswith("$ORIGIN/") else "2\n")

    found = audit(library, own, options=WHEEL)
    assert run_paths(library) == [":".join(re.findall(r"\$[^:]*", rpath))]
    assert found["new_digests"] == [
        hashlib.blake2b(library.read_bytes(), digest_size=32).hexdigest()
    ]
    assert re.fullmatch(f"removed the rpath `{tmp_path}/stray.*` from `p/a.so`", *found["notes"])
    assert ask(user, library).stdout == "1\n"
    own.unlink()
    assert "cannot open shared object file" in ask(user, library).stderr


@pytest.mark.parametrize("flags", [[], ["-m32", "-nostdlib"]])
def test_an_rpath_with_nothing_left_goes_whole(audit, user, tmp_path, flags):
    library = gcc(tmp_path / "a.so", HELLO, "-Wl,-rpath,/opt/build:lib:$ORIGINAL", *flags)
    before, mode = user.ask("read", library), library.stat().st_mode
    assert "error" not in audit(library, arch=before["arch"], options=["--foreign"])
    assert (run_paths(library), user.ask("read", library)) == ([], before)
    assert library.stat().st_mode == mode
    assert "new_digests" not in audit(library, arch=before["arch"], options=["--foreign"])


def test_a_file_is_refused_untouched_if_a_name_shares_the_rpaths_bytes(audit, tmp_path):
    helper = gcc(tmp_path / "N:stray")
    library = gcc(tmp_path / "a.so", HELLO, helper, "-Wl,-rpath,$ORIGIN:stray")
    before = library.read_bytes()
    assert "the rpath `stray`" in audit(library, helper, options=WHEEL)["error"]
    assert library.read_bytes() == before


@pytest.mark.slow
def test_a_mach_o_file_is_signed_and_so_cannot_be_changed(audit, tmp_path):
    library = zig("aarch64-macos.12.3", tmp_path / "a.dylib", HELLO, "-Wl,-rpath,/opt/lib")
    refusal = audit(library, os="macos", arch="aarch64", options=WHEEL)
    assert "absolute rpath `/opt/lib`" in refusal["error"]


def test_a_library_that_only_a_stray_folder_led_to_is_noticed(audit, tmp_path):
    vendored = gcc(tmp_path / "p.libs/libanswer-1f.so")
    library = gcc(tmp_path / "p/a.so", HELLO, vendored, f"-Wl,-rpath,{vendored.parent}")
    error = audit(library, vendored, options=WHEEL)["error"]
    assert "it needs `p.libs/libanswer-1f.so`, and no rpath leads there" in error
    own = gcc(tmp_path / "p/lib/libown.so")
    found = audit(gcc(tmp_path / "p/b.so", HELLO, own), own, options=WHEEL)
    assert found["notes"] == [
        "`p/b.so` loads only after `p/lib/libown.so`, since no rpath leads there"
    ]
