"""PyPI's mypy, pyright and transformers find what qpkg installed."""

import json
import shutil

import pytest

from tests.packages.releasing import release
from tests.support.files import site_of, write
from tests.support.paths import CACHE

pytestmark = pytest.mark.slow

TYPED = """\
import qkernels
reveal_type(qkernels.FP8_E5M2)
qkernels.Posit("eight", 1)
"""


def mypy_says(user):
    command = (CACHE / "tools/bin/mypy", "--python-executable", user.python, "--no-error-summary")
    return user.run(*command, write(user.folder / "typed.py", TYPED), code=1).stdout.splitlines()


def pyright_says(user):
    # With `--outputjson` its launcher does not ask PyPI for a newer version.
    command = (CACHE / "packages/pyright/bin/pyright", "--outputjson", "--pythonpath", user.python)
    report = json.loads(user.run(*command, write(user.folder / "typed.py", TYPED), code=1).stdout)
    return [one["message"] for one in report["generalDiagnostics"]]


def test_mypy_finds_qkernels_and_its_types(user):
    assert "import-not-found" in mypy_says(user.make_venv())[0]
    user.qpkg("install", "qtorch-kernels")
    revealed, error = mypy_says(user)
    assert 'Revealed type is "qkernels.formats.Float"' in revealed
    assert 'Argument 1 to "Posit" has incompatible type "str"; expected "int"' in error


def test_pyright_finds_qkernels_and_its_types(user):
    assert pyright_says(user.make_venv())[0] == 'Import "qkernels" could not be resolved'
    user.qpkg("install", "qtorch-kernels")
    revealed, error = pyright_says(user)
    assert revealed == 'Type of "qkernels.FP8_E5M2" is "Float"'
    assert '"Literal[\'eight\']" is not assignable to "int"' in error


AVAILABLE = """
from transformers.utils import import_utils
print(import_utils.is_optimum_quanto_available(), import_utils._is_package_available("demo", True))
"""


def test_transformers_sees_a_package_and_one_in_the_namespace_of_optimum(user, maintainer):
    user.make_venv().borrow(site_of(CACHE / "packages/transformers")).trust(maintainer)
    shutil.copytree(CACHE / "releases/optimum-2.3.1", user.site, dirs_exist_ok=True)
    assert user.evaluate(AVAILABLE) == "False (False, 'N/A')"

    quanto = {"optimum/quanto/__init__.py": "origin = 'qpkg'"}
    release(maintainer, "optimum-quanto", quanto, {"modules": ["optimum.quanto"]})
    release(maintainer, "demo", {"demo.py": ""}, {"modules": ["demo"]})
    user.qpkg("install", "optimum-quanto", "demo")
    assert user.evaluate(AVAILABLE) == "True (True, '1.0')"
    both = "from optimum import quanto, version; print(quanto.origin, version.__version__)"
    assert user.evaluate(both) == "qpkg 2.3.1"
