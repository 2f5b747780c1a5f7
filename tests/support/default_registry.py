"""A client as a release with a default registry has it."""

import shutil
from pathlib import Path

from tests.support.commands import output_of
from tests.support.paths import PROJECT, QPKG


def client_with_default(prefix, url, root, program=QPKG):
    """A copy of the client whose default registry is at `url`, as ci/release lays one out."""
    built = Path(program).parents[1]
    (prefix / "bin").mkdir(parents=True)
    (prefix / "share/qpkg").mkdir(parents=True)
    (prefix / "share/qpkg/registry").symlink_to(built / "share/qpkg/registry")
    copy = shutil.copy(program, prefix / "bin/qpkg")
    output_of("bash", PROJECT / "ci/default-registry", prefix, url, root)
    return str(copy)
