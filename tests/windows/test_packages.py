"""The built-in packages' builds for Windows. There is no Erlang for Wine to run."""

import shutil
from pathlib import Path

import pytest

from tests.support.files import write
from tests.support.paths import PROJECT
from tests.support.wine import WINE_CACHE, cross_compile

pytestmark = pytest.mark.slow


def test_a_program_links_libqk_by_its_import_library(bare_user):
    bare_user.qpkg("install", "libqk", "--prefix", "here")
    (package,) = bare_user.folder.glob("here/var/qpkg/packages/libqk-*")
    program = bare_user.folder / "example.exe"
    options = f"-I{package}/include", package / "lib/qk.lib"
    cross_compile(PROJECT / "examples/quantize.c", program, *options)
    write(bare_user.folder / "qk.dll", (package / "lib/qk.dll").read_bytes())
    assert bare_user.run(program).stdout == "success: 1.25 512\n"


def test_the_nif_finds_its_library_and_the_vms_functions(bare_user, tmp_path):
    bare_user.qpkg("install", "qnx-kernels", "--prefix", "here", "--set", "nif=2.16")
    nif = bare_user.folder / "here/var/qpkg/beam/qnx_kernels/priv/qnx_kernels.dll"
    headers = shutil.copytree("/usr/lib/erlang/usr/include", tmp_path / "include")
    sizes = headers / "erl_int_sizes_config.h"
    write(sizes, sizes.read_text().replace("SIZEOF_LONG 8", "SIZEOF_LONG 4"))
    source = Path(__file__).with_name("nif_host.c")
    host = cross_compile(source, tmp_path / "host.exe", f"-isystem{headers}", "-municode")
    assert bare_user.run(host, nif).stdout.splitlines() == [
        "Elixir.QnxKernels.Nif 2.16 beam.vanilla erts-12.0",
        "99 8 102 1.25 512",
    ]
    nif.with_name("qk.dll").unlink()
    bare_user.run(host, nif, code=2)


def test_an_application_that_is_loaded_is_not_taken_away(new_user):
    options = "--prefix", "here"
    new_user.qpkg("install", "qnx-kernels", *options, "--set", "nif=2.16")
    nif = "here/var/qpkg/beam/qnx_kernels/priv/qnx_kernels.dll"
    holder = new_user.keep_running(f"import ctypes, os; ctypes.CDLL(os.path.abspath({nif!r}))")
    assert (
        "a running program is using"
        in new_user.qpkg("remove", "qnx-kernels", *options, code=1).stderr
    )
    assert len(new_user.json("list", *options)) == 2
    holder.communicate()
    new_user.qpkg("remove", "qnx-kernels", *options)
    assert not (new_user.folder / nif).exists()


@pytest.mark.torch
def test_qroll_in_c_rolls_and_raises(new_user):
    new_user.borrow(WINE_CACHE / "torch2.10").qpkg("install", "qroll")
    # Wine 8 lacks a function with which OpenMP asks about the processors.
    script, variables = PROJECT / "tests/packages/rolling.py", {"KMP_AFFINITY": "disabled"}
    assert new_user.run(new_user.python, script, **variables).stdout == "qroll.in_c\n"
