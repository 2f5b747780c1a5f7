import pytest
from oracle import RELEASES, load_oracle, load_replacement

PLUS = "qtorch-plus-0.2.0"


@pytest.fixture(params=["portable", "best"])
def isa(request):
    """Runs a test in the portable loops, and in the fastest ones of this processor."""
    load_replacement(PLUS)
    from qtorch_kernels import library

    library.options.isa = {"portable": library.ISA_PORTABLE, "best": library.ISA_BEST}[
        request.param
    ]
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
