"""A user with a home, a venv and an empty PATH, and a publisher with a key and a registry."""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ["QPKG_CI_CACHE"])
QPKG = os.path.abspath(os.environ["QPKG"])
# Without sanitizers, for qemu, faketime and strace.
QPKG_RELEASE = os.path.abspath(os.environ["QPKG_RELEASE"])


def write(path, contents):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return path


def site_of(prefix):
    (site,) = {path.resolve() for path in prefix.glob("lib/python3*/site-packages")}
    return site


def contents_of(folder):
    """Every file's digest and every folder, but for the lock, which holds no state."""
    return {
        str(path.relative_to(folder)): path.is_file() and hashlib.sha256(path.read_bytes()).digest()
        for path in folder.rglob("*")
        if not path.is_symlink() and path.name not in ("lock", ".lock", "var", "qpkg")
    }


class User:
    def __init__(self, folder, program=QPKG):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.program = [program]
        self.venv = folder / ".venv"
        self.python = self.venv / "bin/python"
        self.store = self.venv / "var/qpkg"
        self.variables = {"PATH": "", "HOME": folder / "home", "TMPDIR": folder}
        self.variables["QPKG_SYSTEM_HOME"] = folder / "system"

    def make_venv(self, python=sys.executable):
        subprocess.run([python, "-m", "venv", "--without-pip", self.venv], check=True)
        self.site = site_of(self.venv)
        return self

    def use_torch(self, name, *releases):
        """Gives the venv one of PyPI's torches in place of any other, and releases of qtorch."""
        folders = [site_of(CACHE / "envs" / name), *(CACHE / "releases" / one for one in releases)]
        write(self.site / "borrowed.pth", "".join(f"{folder}\n" for folder in folders))
        return self

    def start(self, *command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, **variables):
        return subprocess.Popen(
            [str(word) for word in command],
            env={name: str(value) for name, value in {**self.variables, **variables}.items()},
            cwd=self.folder,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
        )

    def run(self, *command, code=0, **variables):
        process = self.start(*command, **variables)
        output, errors = process.communicate(timeout=300)
        assert "Sanitizer" not in errors and "runtime error:" not in errors, errors
        assert code is None or process.returncode == code, (process.returncode, output, errors)
        return subprocess.CompletedProcess(command, process.returncode, output, errors)

    def qpkg(self, *arguments, **options):
        return self.run(*self.program, *arguments, **options)

    def json(self, *arguments, **options):
        return json.loads(self.qpkg(*arguments, "--json", **options).stdout)

    def refused(self, code, *arguments, **variables):
        """What qpkg says when it fails with that code. The environment must stay as it was."""
        before = contents_of(self.venv)
        result = self.qpkg(*arguments, code=code, **variables)
        assert contents_of(self.venv) == before
        assert result.stdout == ""
        return result.stderr

    def evaluate(self, script, **options):
        return self.run(self.python, "-c", script, **options).stdout.strip()

    def installed(self):
        return {build["name"]: build["version"] for build in self.json("list")}

    def trust(self, publisher, name="main", url=None, options=()):
        url = url or publisher.registry
        self.qpkg("registry", "add", name, url, *options, "--fingerprint", publisher.fingerprint)
        return self


class Publisher(User):
    def __init__(self, folder, *init_options, program=QPKG):
        super().__init__(folder, program)
        self.variables["PATH"] = os.environ["PATH"]
        self.registry = folder / "registry"
        self.key, self.public_key = self.keygen("online")
        self.root_key, _ = self.keygen("root")
        keys = ("--key", self.key, "--root-key", self.root_key)
        self.fingerprint = self.json("repo", "init", self.registry, *keys, *init_options)[
            "fingerprint"
        ]

    def keygen(self, name):
        self.qpkg("keygen", name, "--no-password")
        return self.folder / f"{name}.key", self.folder / f"{name}.pub"

    def recipe(self, name, version="1.0", files=None, **keys):
        """By default, of one Python module that knows its version."""
        module = name.replace("-", "_")
        folder = self.folder / "recipes" / f"{name}-{len(list(self.folder.glob('recipes/*')))}"
        files = {f"{module}.py": f"version = {version!r}\n", **(files or {})}
        for path, contents in files.items():
            write(folder / path, contents)
        recipe = {
            "format": 1,
            "name": name,
            "version": version,
            "summary": f"The {name} package",
            "kind": "c" if "libraries" in keys else "python",
            "files": {"python": [path for path in files if not path.endswith(".c")]},
            "provides": {"modules": [module]},
            **keys,
        }
        return write(folder / "recipe.json", json.dumps(recipe, indent=2))

    def build(self, *arguments, key=None, **keys):
        recipe = self.recipe(*arguments, **keys)
        options = ("--prefix", "none", "--out", recipe.parent, "--sign", key or self.key)
        return Path(self.json("build", recipe, *options)["path"])

    def publish(self, *archives, **options):
        return self.qpkg("publish", self.registry, *archives, "--key", self.key, **options)

    def release(self, *arguments, **keys):
        """Builds and publishes, and gives the registry's copy of the archive."""
        archive = self.build(*arguments, **keys)
        self.publish(archive)
        digest = hashlib.blake2b(archive.read_bytes(), digest_size=32).hexdigest()
        return self.registry / "archives" / f"{digest}.qpkg"


def flip_byte(path, offset):
    data = bytearray(path.read_bytes())
    data[offset] ^= 1
    path.write_bytes(data)
