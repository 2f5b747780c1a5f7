"""The examples that use a language model, run as a user runs them."""

import math
import sys

import pytest

from tests.support.kernels import run_python
from tests.support.paths import PROJECT
from tests.support.rivals import HUB_VARIABLES, RIVALS, model_name

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def cached_model(monkeypatch):
    for variable, value in HUB_VARIABLES.items():
        monkeypatch.setenv(variable, value)


def lines_of(name):
    path = PROJECT / "examples" / name
    return run_python(sys.executable, path, model_name(), path=[RIVALS]).splitlines()


def run_example(name):
    """The number that ends each line, by the words before it."""
    lines = (line.rsplit(maxsplit=1) for line in lines_of(name))
    return {label: float(number) for label, number in lines}


def test_perplexity_rises_as_the_bits_fall():
    """The bounds hold for both models. On so short a text, formats of one width have no order."""
    perplexities = run_example("perplexity.py")
    unrounded = perplexities.pop("unrounded")
    assert 15 < unrounded < 35
    assert unrounded not in perplexities.values()
    eight_bits = ["fp8 by row", "int8", "mxint8", "mxfp8_e4m3"]
    bounds = {
        **dict.fromkeys(eight_bits, (0.95, 1.05)),
        **dict.fromkeys(["mxfp8_e5m2", "mxfp6_e2m3", "mxfp6_e3m2"], (0.95, 1.15)),
        **dict.fromkeys(["nvfp4", "nf4", "int4 with zero points", "int4"], (0.95, 1.4)),
        "mxfp4": (1.05, 1.9),
        "int3": (1.5, 5),
        "fp4 with no scale": (100, math.inf),
    }
    assert set(perplexities) == set(bounds)
    for label, (least, most) in bounds.items():
        assert least < perplexities[label] / unrounded < most, (label, perplexities)
    best_to_worst = [max(map(perplexities.get, eight_bits))]
    best_to_worst += map(perplexities.get, ["nvfp4", "mxfp4", "int3", "fp4 with no scale"])
    assert best_to_worst == sorted(best_to_worst)


def test_fine_tuning_lowers_the_loss():
    losses = list(run_example("finetune.py").values())
    assert len(losses) == 6 and losses == sorted(losses, reverse=True)
    assert losses[0] > 5 and losses[-1] < 1


def test_a_packed_model_is_a_fifth_of_the_size_and_says_the_same_in_another_process(monkeypatch):
    # OpenMP's threads would spin against the tests that run beside this one.
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    printed = dict(line.split(": ", 1) for line in lines_of("generate.py"))
    original, packed = (
        float(printed[f"{one}, MB of linear weights"]) for one in ("float32", "int4")
    )
    assert original > 300 and original / 8 < packed < original / 5
    assert printed["loaded, text"] == printed["int4, text"] != printed["float32, text"]
    assert len(printed["int4, text"]) > 100 and "int4, tokens a second" in printed
