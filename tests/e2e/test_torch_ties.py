"""Builds that link to PyPI's real libtorch."""

import shutil

import pytest

from tests.support.files import site_of
from tests.support.paths import CACHE

pytestmark = pytest.mark.torch

IN_BOTH = "_ZN2at15get_num_threadsEv"
ONLY_IN_NEWEST = "aoti_torch_get_dim"
BINDING = """
import ctypes, os, torch
threads = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "libconv.so")).threads
version = {version!r}
"""


def torch_minor(user):
    return ".".join(user.json("host")["torch"].split(".")[:2])


def release(publisher, version, torch, linked_to, *more_symbols):
    source = f"int {IN_BOTH}(void); int threads(void) {{ return {IN_BOTH}(); }}\n"
    source += "".join(
        f"void {name}(void); void call(void) {{ {name}(); }}" for name in more_symbols
    )
    folder = site_of(CACHE / "envs" / linked_to) / "torch/lib"
    library = {"name": "conv", "into": "python", "sources": ["conv.c"]}
    publisher.release(
        "conv",
        version,
        files={"conv.py": BINDING.format(version=version), "conv.c": source},
        libraries=[{**library, "flags": [f"-L{folder}"], "link": ["torch_cpu"]}],
        requires={"torch": torch},
    )


def test_a_build_that_imports_a_missing_symbol_is_passed_over_for_the_next(user, publisher):
    user.use_torch("torch2.1")
    release(publisher, "1.0", "2.1", "torch2.1")
    release(publisher, "1.1", "2.1", "newest", ONLY_IN_NEWEST)
    assert f"needs the symbol `{ONLY_IN_NEWEST}`" in user.refused(3, "install", "conv==1.1")
    assert f"needs the symbol `{ONLY_IN_NEWEST}`" in user.qpkg("install", "conv").stderr
    assert user.evaluate("import conv; print(conv.version, conv.threads() > 0)") == "1.0 True"
    assert len(list(user.store.glob("packages/*"))) == 1
    assert [each["fact"] for each in user.json("why", "conv")["rejected"]] == ["symbols"]


def test_upgrade_mends_a_changed_torch_and_rollback_undoes_that_offline(user, publisher):
    newest = torch_minor(user.use_torch("newest"))
    release(publisher, "1.0", "2.1", "torch2.1")
    release(publisher, "1.0", newest, "newest", ONLY_IN_NEWEST)
    works = "import conv; print(conv.threads() > 0)"
    user.use_torch("torch2.1").qpkg("install", "conv")
    assert user.evaluate(works) == "True"

    said = user.use_torch("newest").run(user.python, "-c", works, code=1).stderr
    assert said.count("Traceback") == 1
    error = said.splitlines()[-1]
    assert "needs a release of torch 2.1" in error and newest in error and "qpkg upgrade" in error
    assert [finding["check"] for finding in user.json("doctor", code=1)] == ["drift"]

    assert f"+ conv 1.0 (linux-x86_64-torch{newest}-cpu)" in user.qpkg("upgrade").stderr
    assert user.evaluate(works) == "True"

    shutil.rmtree(publisher.registry)
    assert "+ conv 1.0 (linux-x86_64-torch2.1-cpu)" in user.qpkg("rollback").stderr
    assert user.use_torch("torch2.1").evaluate(works) == "True"
