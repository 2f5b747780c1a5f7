import pytest
from oracle import RELEASES, import_ours, load_oracle, load_replacement

PLUS = "qtorch-plus-0.2.0"
library = import_ours("qtorch_kernels.library")
ISAS = {name.decode(): isa for isa in range(1, 16) if (name := library.qk.qk_isa_name(isa))}


@pytest.fixture(params=ISAS)
def isa(request):
    """Runs a test in each instruction set of this processor."""
    library.options.isa = ISAS[request.param]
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
