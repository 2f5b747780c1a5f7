"""Environments laid out as qpkg lays them out, and a small torch that compiles nothing."""

import json
import shutil
import subprocess
import sys
import textwrap

from qpkg_loader import fingerprints
from qpkg_loader.call import Call

from tests.support.files import write
from tests.support.paths import PROJECT

LOADER = PROJECT / "src" / "loader"
RECIPE = json.loads((PROJECT / "recipes" / "qtorch-kernels" / "recipe.json").read_text())

CPP_EXTENSION = """
    def load(name, sources, extra_cflags=None, extra_cuda_cflags=None, extra_ldflags=None,
             extra_include_paths=None, verbose=False, is_python_module=True, is_standalone=False):
        "Torch's own."
        return f"compiled {name}"

    def load_inline(name, cpp_sources, cuda_sources=None, functions=None, extra_cflags=None):
        return f"compiled {name} inline"

    CUDA_HOME = "nowhere"
"""
# One that builds in torch's own steps, on a machine with no tools.
BARE_CPP_EXTENSION = """
    CUDA_HOME = None

    def is_ninja_available():
        return False

    def verify_ninja_availability():
        if not is_ninja_available():
            raise RuntimeError("Ninja is required")

    def _jit_compile(name, sources, extra_cflags, build_directory, with_cuda, is_python_module):
        verify_ninja_availability()

    def load(name, sources, extra_cflags=None):
        return _jit_compile(name, sources, extra_cflags, "build", None, True)
"""


def fingerprint_of(function, **arguments):
    return fingerprints.of(Call(function, arguments))


def write_source(path, text):
    return write(path, textwrap.dedent(text))


class SitePackages:
    """A site-packages folder with the loader, a store and its view."""

    def __init__(self, folder):
        self.folder = folder
        self.store = folder / "_qpkg"
        self.view = folder / "qpkg-packages.pth"
        self.lines = []

    def add_loader(self):
        loader = self.folder / "qpkg_loader"
        loader.mkdir(parents=True)
        for file in LOADER.glob("qpkg_loader/*.py"):
            shutil.copy(file, loader)
        for name in ("qpkg.pth", "qpkg.start"):
            shutil.copy(LOADER / name, self.folder)
        return self

    def add_lines(self, *lines):
        self.lines += lines
        lines = [("qpkg-view", "1"), *self.lines, ("state", "{}")]
        comments = ["#" + "\t".join(line) for line in lines]
        folders = {line[3]: None for line in lines if line[0] == "module" and len(line) > 3}
        write(self.view, "\n".join([*comments, *folders]))

    def add_module(self, name, text="", package="demo"):
        folder = f"_qpkg/packages/{package}-0123/python"
        self.add_lines(("module", name, package, folder))
        return write_source(self.folder / folder / name.replace(".", "/") / "__init__.py", text)

    def add_distribution(self, name, version, files):
        """As pip installs it, in place of any other version."""
        for folder in self.folder.glob(f"{name}-*.dist-info"):
            shutil.rmtree(folder)
        for path, text in files.items():
            write_source(self.folder / path, text)
        folder = self.folder / f"{name}-{version}.dist-info"
        write(folder / "METADATA", f"Name: {name}\nVersion: {version}\n")
        paths = [*files, f"{folder.name}/METADATA"]
        write(folder / "RECORD", "".join(f"{path},,\n" for path in paths))

    def add_torch(self, version="2.5.1+cu124", cuda="12.4", hip=None, debug=False, cxx11=True):
        torch = self.folder / "torch"
        write_source(
            torch / "__init__.py",
            f"""
            from . import version
            __version__ = {version!r}
            def compiled_with_cxx11_abi():
                return {cxx11}
            """,
        )
        write_source(torch / "version.py", f"cuda, hip, debug = {cuda!r}, {hip!r}, {debug}")
        write_source(torch / "utils" / "__init__.py", "")
        write_source(torch / "utils" / "cpp_extension.py", CPP_EXTENSION)


class Venv(SitePackages):
    """A virtual environment without the loader, and a working folder to run programs in."""

    def __init__(self, root, base=sys.executable, *options):
        prefix = root / "venv é"
        subprocess.run([base, "-Bm", "venv", "--without-pip", *options, prefix], check=True)
        super().__init__(next(prefix.glob("lib/*/site-packages")))
        self.prefix = prefix
        self.work = root / "work"
        self.work.mkdir()

    def run(self, program, *options, **variables):
        """Runs with an empty PATH, and returns the process, which must have succeeded."""
        done = subprocess.run(
            [self.prefix / "bin" / "python", "-B", *options, "-c", textwrap.dedent(program)],
            cwd=self.work,
            env={"PATH": "", "HOME": str(self.work), "PYTHONUTF8": "1", **variables},
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert done.returncode == 0, done.stderr
        return done

    def output(self, program, *options, **variables):
        """What the program prints. It must say nothing on stderr."""
        done = self.run(program, *options, **variables)
        assert done.stderr == ""
        return done.stdout.strip()

    def failure(self, statement, **variables):
        """The exception that the statement raises, as `Type: message`."""
        program = f"try: {statement}\nexcept Exception as e: print(f'{{type(e).__name__}}: {{e}}')"
        return self.output(program, **variables)
