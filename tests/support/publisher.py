"""A user with keys and a registry, who builds packages and publishes them."""

import json
import os
from pathlib import Path

from tests.support.archives import digest_of
from tests.support.files import write
from tests.support.paths import QPKG
from tests.support.users import User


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
        digest = digest_of(archive.read_bytes())
        return self.registry / "archives" / f"{digest}.qpkg"
