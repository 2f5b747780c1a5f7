"""Runs programs other than qpkg."""

import subprocess
import sys


def output_of(*command, **options):
    result = subprocess.run(
        [str(word) for word in command], capture_output=True, text=True, **options
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def make_venv(folder, *options, python=sys.executable):
    output_of(python, "-m", "venv", "--without-pip", *options, folder)
    return folder
