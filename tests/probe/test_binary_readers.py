"""The readers, beside binutils and against damaged files."""

import re
import struct

import pytest

from tests.probe.compilers import HELLO, dll_needing, gcc, nvcc, zig
from tests.probe.harness import CONDA_TORCH, DEBUG_PYTHON, TORCH_2_1
from tests.support.commands import output_of
from tests.support.files import site_of

ROUNDS = 3000


def symbols_by_nm(library, which):
    lines = output_of("nm", "-D", which, library).splitlines()
    return sorted(line.split()[-1] for line in lines)


@pytest.mark.parametrize(
    "library",
    [DEBUG_PYTHON, CONDA_TORCH / "lib/libstdc++.so.6", site_of(TORCH_2_1) / "torch/lib/libc10.so"],
    ids=["python", "libstdc++", "libc10"],
)
def test_elf_is_read_as_binutils_reads_it(user, library):
    found = user.ask("read", library)
    assert found["needed"] == re.findall(r"NEEDED.*\[(.*)\]", output_of("readelf", "-d", library))
    assert sorted(found["imports"]) == symbols_by_nm(library, "--undefined-only")
    defined = symbols_by_nm(library, "--defined-only")
    assert sorted(found["exports"]) == sorted(name.split("@")[0] for name in defined)


@pytest.mark.parametrize("style", ["gnu", "sysv"])
def test_elf_needs_no_section_headers(user, style):
    library = gcc(user.folder / "a.so", HELLO + "int a, b, c;", f"-Wl,--hash-style={style}")
    whole = user.ask("read", library)
    assert sorted(whole["exports"]) == ["a", "b", "c", "hello"]
    contents = bytearray(library.read_bytes())
    struct.pack_into("<Q", contents, 40, 0)
    library.write_bytes(contents)
    assert user.ask("read", library) == whole


def test_a_library_that_exports_nothing_still_has_imports(user):
    found = user.ask("read", gcc(user.folder / "a.so", HELLO, "-fvisibility=hidden"))
    assert (found["exports"], "puts@GLIBC_2.2.5" in found["imports"]) == ([], True)


SAMPLES = {
    "elf": lambda folder: gcc(folder / "a.so", HELLO, "-Wl,-rpath,$ORIGIN:/opt/lib"),
    "elf32": lambda folder: gcc(folder / "a.so", HELLO, "-m32", "-nostdlib"),
    "pe": lambda folder: dll_needing(folder / "a.dll", "msvcrt.dll", "puts"),
    "mach-o": lambda folder: zig("aarch64-macos.12.3", folder / "a.dylib"),
    "fatbin": lambda folder: nvcc(folder / "a.fatbin", "-fatbin", sm=["80"], ptx=["80"]),
}


@pytest.mark.parametrize(
    ("kind", "machine", "export"),
    [
        ("elf32", ("linux", "x86"), "hello"),
        ("pe", ("windows", "x86_64"), "call"),
        ("mach-o", ("macos", "aarch64"), "hello"),
    ],
)
def test_each_format_gives_its_machine_and_symbols(user, kind, machine, export):
    found = user.ask("read", SAMPLES[kind](user.folder))
    assert (found["os"], found["arch"]) == machine
    assert "puts" in found["imports"]
    assert export in found["exports"]


@pytest.mark.parametrize("kind", SAMPLES)
def test_damaged_files_are_read_or_refused_within_their_bytes(user, kind):
    assert 0 < user.ask("damage", SAMPLES[kind](user.folder), 1, ROUNDS)["read"] < ROUNDS
