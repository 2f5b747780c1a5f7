"""`python -m qpkg`: qpkg, with this Python as the environment unless an option names another."""

import os
import sys

from . import run

os.environ["QPKG_PARENT_PYTHON"] = sys.executable
run(sys.argv[1:])
