import pytest

from tests.support.kernels import import_ours
from tests.support.qtorch_oracle import RELEASES, load_oracle, load_replacement

PLUS = "qtorch-plus-0.2.0"


def instruction_sets():
    """Those of this processor: the library's number for each, by name."""
    qk = import_ours("qkernels.library").qk
    return {name.decode(): isa for isa in range(1, 16) if (name := qk.qk_isa_name(isa))}


def pytest_generate_tests(metafunc):
    if "isa" in metafunc.fixturenames:
        metafunc.parametrize("isa", list(instruction_sets()), indirect=True)


@pytest.fixture
def isa(request):
    """Runs a test in each instruction set of this processor."""
    library = import_ours("qkernels.library")
    library.options.isa = instruction_sets()[request.param]
    yield
    library.options.isa = library.ISA_BEST


@pytest.fixture(params=RELEASES)
def release(request):
    return request.param


@pytest.fixture
def ours(release, isa):
    return load_replacement(release)


@pytest.fixture
def theirs(release):
    return load_oracle(release)


@pytest.fixture
def our_plus(isa):
    return load_replacement(PLUS)


@pytest.fixture
def their_plus():
    return load_oracle(PLUS)
