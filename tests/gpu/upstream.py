"""Compiles and loads each qtorch release's own `quant_cuda`.

`python upstream.py SOURCES LIBRARY` compiles one.
"""

import contextlib
import functools
import importlib.util
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PACKAGES = {"qtorch-0.2.0": "qtorch", "qtorch-0.3.0": "qtorch", "qtorch-plus-0.2.0": "qtorch_plus"}


class Compilations:
    """Those that `folder` lacks, side by side in the background."""

    def __init__(self, releases, folder, patience):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.deadline = folder, time.monotonic() + patience
        wanted = [release for release in PACKAGES if not (folder / f"{release}.so").exists()]
        self.children = {release: self.start(releases, release) for release in wanted}

    def start(self, releases, release):
        sources = releases / release / PACKAGES[release] / "quant/quant_cuda"
        command = [sys.executable, "-B", __file__, sources, self.folder / f"{release}.so"]
        # ninja lies beside a venv's Python.
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        with open(self.folder / f"{release}.log", "w") as log:
            variables = {**os.environ, "PATH": path}
            return subprocess.Popen(
                command, stdout=log, stderr=log, env=variables, start_new_session=True
            )

    def finish(self):
        """Returns the releases that did not compile in time, and shows why."""
        for child in self.children.values():
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(max(0, self.deadline - time.monotonic()))
        failed = [release for release, child in self.children.items() if child.returncode != 0]
        for release in failed:
            log = (self.folder / f"{release}.log").read_text(errors="replace")
            verb = "is still compiling" if self.children[release].returncode is None else "failed"
            print(f"\n{release}'s own build {verb}:\n{log[-600:]}")
        return failed

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for child in self.children.values():
            if child.poll() is None:
                os.killpg(child.pid, signal.SIGKILL)
                child.wait()


@functools.lru_cache(maxsize=None)
def load(release, folder):
    """None where it did not compile."""
    library = Path(folder, f"{release}.so")
    if not library.exists():
        return None
    # pybind11 remembers a module by its full name, so each release needs a prefix of its own.
    name = f"upstream{list(PACKAGES).index(release)}.quant_cuda"
    spec = importlib.util.spec_from_file_location(name, library)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def compile_release(sources, library):
    """With torch's defaults, as the release does at import."""
    from torch.utils import cpp_extension

    files = [str(path) for path in sorted(Path(sources).glob("[!.]*")) if path.suffix != ".h"]
    with tempfile.TemporaryDirectory() as scratch:
        cpp_extension.load("quant_cuda", files, build_directory=scratch)
        shutil.copy(Path(scratch, "quant_cuda.so"), library)


if __name__ == "__main__":
    compile_release(*sys.argv[1:])
