"""Runs docs/using.md: its commands, and what it says that they print."""

import pytest

from tests.recipes.pages import console_blocks, follow
from tests.support.paths import PROJECT

BLOCKS = console_blocks((PROJECT / "docs/using.md").read_text())
# In place of pip's downloads, the venv borrows a torch that CI has.
TORCHES = {"pip install torch==2.1.0": "torch2.1", "pip install torch==2.16.0": "newest"}


@pytest.mark.torch
def test_the_walk_through(new_user):
    steps = [step for block in BLOCKS for step in block]
    commands = {step[0].split()[1] for step in steps if step[0].startswith("qpkg ")}
    assert {"install", "doctor", "upgrade", "rollback"} <= commands
    new_user.use_torch("newest", "qtorch-0.3.0")
    for step in steps:
        if step[0] in TORCHES:
            new_user.use_torch(TORCHES[step[0]], "qtorch-0.3.0")
        else:
            follow(new_user, [step])
