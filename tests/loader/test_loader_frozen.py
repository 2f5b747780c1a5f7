"""A program that PyInstaller froze keeps its adapters, and the checks of its variants."""

import pytest

from tests.loader.environments import SitePackages, fingerprint_of
from tests.packages.test_pyinstaller import PYINSTALLER, freeze, run_frozen
from tests.support.archives import archive_with

BUILD = """
    import os
    from torch.utils.cpp_extension import load
    nvcc = None
    op = load("op", [os.path.join(os.path.dirname(__file__), "op.cpp")])
"""


@pytest.mark.long
def test_adapters_and_variants_work_as_before_freezing(new_user, publisher):
    user, site = new_user.borrow(PYINSTALLER), SitePackages(new_user.site)
    library = {"lib/__init__.py": "", "lib/build.py": BUILD, "lib/op.cpp": "int op;"}
    site.add_distribution("lib", "1.0", library)
    found = fingerprint_of("load", sources=user.site / "lib/op.cpp")
    entry = {"name": "op", "fingerprints": [found], "importers": ["lib.build"]}
    provides = {
        "modules": ["odd"],
        "adapters": {"lib.build": "odd.adapter"},
        "jit": [{**entry, "module": "odd.later", "cpu": ["avx1024"]}, {**entry, "module": "odd"}],
    }
    texts = {"__init__": b"", "adapter": b"def adapt(module): module.nvcc = 13", "later": b""}
    files = {f"python/odd/{name}.py": text for name, text in texts.items()}
    keys = {"provides": provides, "requires": {"library": "lib==1.0"}}
    archive = archive_with(publisher, files, files.items(), **keys)
    user.qpkg("install", archive, "--signer", publisher.public_key)
    site.add_torch()
    freeze(user, "from lib.build import nvcc, op; print(nvcc, op.__name__)")
    done = run_frozen(user)
    assert (done.stdout, done.stderr) == ("13 odd\n", "")
