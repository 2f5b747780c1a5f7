"""A plugin for a pytest that has no torch, such as the one in the cache's `tools`.

Each test file that imports torch counts as one test, which runs that file under the Python that
has torch. So those files are never skipped, and their failures are shown.
"""

import importlib.util
import subprocess

import pytest

from tests.support.paths import PROJECT, TORCH_PYTHON

# Each place, and the mark that all of its tests have beside `torch`.
PLACES = {
    "tests/kernels": "slow",
    "tests/cuda": "slow",
    "tests/bench/test_kernel_speed.py": "long",
    "tests/bench/test_scaled_speed.py": "long",
}


def has_torch():
    return importlib.util.find_spec("torch") is not None


def mark_of(path):
    """None for a path that needs no torch."""
    marks = (mark for place, mark in PLACES.items() if path.is_relative_to(PROJECT / place))
    return next(marks, None)


def pytest_collection(session):
    config = session.config
    for argument in config.args:
        path, separator, _ = argument.partition("::")
        if mark_of((config.invocation_params.dir / path).resolve()) and (
            separator or config.option.keyword
        ):
            raise pytest.UsageError(
                f"{path} needs torch. To select among its tests, run {TORCH_PYTHON} -m pytest"
            )


def pytest_pycollect_makemodule(module_path, parent):
    if mark_of(module_path.resolve()):
        return TorchFile.from_parent(parent, path=module_path)
    return None


class TorchFile(pytest.File):
    def collect(self):
        run = TorchRun.from_parent(self, name="under_torch")
        run.add_marker("torch")
        run.add_marker(mark_of(self.path.resolve()))
        yield run


class TorchRun(pytest.Item):
    def runtest(self):
        if not TORCH_PYTHON.exists():
            pytest.fail(f"{TORCH_PYTHON} is missing: run ci/test once", pytrace=False)
        option = self.config.option
        command = [TORCH_PYTHON, "-m", "pytest", "-q", "-rfEs", f"--capture={option.capture}"]
        command += ["-m", option.markexpr, self.path]
        code = subprocess.run(command, cwd=PROJECT).returncode
        is_deselected = code == pytest.ExitCode.NO_TESTS_COLLECTED and option.markexpr
        if code and not is_deselected:
            pytest.fail(f"it failed under {TORCH_PYTHON}", pytrace=False)

    def reportinfo(self):
        return self.path, None, self.nodeid
