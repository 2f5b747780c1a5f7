"""examples/torch-nif: libtorch as a package, and a NIF in C++ that borrows it."""

import re
import shutil

import pytest

from tests.packages.elixir_user import ElixirUser
from tests.support.paths import CACHE, PROJECT

TORCH = CACHE / "packages/torch2.10"


def unpack_libtorch(maintainer, folder):
    """Laid out as PyTorch's own download is: the libraries, with all but the system's."""
    (folder / "lib").mkdir(parents=True)
    (folder / "include").symlink_to(TORCH / "include")
    waiting, seen = ["libtorch_cpu.so"], {"libstdc++.so.6", "libgcc_s.so.1", "libz.so.1"}
    for name in waiting:
        library = TORCH / "lib" / name
        if name not in seen and library.exists():
            seen.add(name)
            shutil.copy(library, folder / "lib" / name)
            waiting += re.findall(
                r"NEEDED.*\[(.*)\]", maintainer.run("readelf", "-d", library).stdout
            )


@pytest.mark.torch
def test_it_installs_and_loads_with_no_python_and_no_library_path(maintainer, tmp_path):
    recipes = shutil.copytree(PROJECT / "examples/torch-nif", maintainer.folder / "recipes")
    libtorch = recipes / "libtorch/libtorch"
    unpack_libtorch(maintainer, libtorch)
    folders = {"LIBTORCH_DIR": libtorch, "ERTS_INCLUDE_DIR": "/usr/lib/erlang/usr/include"}
    for name in ("torch-nif", "libtorch"):
        maintainer.publish(maintainer.make(recipes / name, **folders)["path"])

    user = ElixirUser(tmp_path, "29").new_project().trust(maintainer)
    user.install("torch-nif")
    user.qpkg("doctor")
    script = """
        IO.puts(TorchNif.sum_below(101))
        IO.puts(hd(Regex.run(~r"/.*libtorch_cpu.so", File.read!("/proc/self/maps"))))
    """
    total, loaded = user.mix("run", "-e", script).stdout.splitlines()[-2:]
    assert (total, loaded) == ("5050", str(user.store / "beam/torch_nif/priv/libtorch_cpu.so"))
    # Four copies of libtorch would otherwise stay behind.
    shutil.rmtree(tmp_path)
