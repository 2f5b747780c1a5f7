"""A layer on packed weights beside its rivals: prints tables that docs/speed.md draws on.

No time makes a test fail. A wrong result of a timed call does. Each table comes from one run in
which its rivals take turns.
"""

import copy
import math
import statistics
import time

import pytest
import torch

from tests.bench import linear_rivals as rivals
from tests.bench.kernel_timing import print_goal, print_table
from tests.support.rivals import import_rival, model_name

pytestmark = pytest.mark.long

WEIGHT = torch.randn(4096, 4096, generator=torch.Generator().manual_seed(0)) / 64
ROWS = (1, 16, 128)
MODES = ("float", "int8")
TURNS, TURN_SECONDS = 12, 0.02
# Long enough for the last rival's threads to stop spinning.
REST_SECONDS = 0.08
NEW_TOKENS = 64
READING = "only reading the int4 weights"


@pytest.fixture(params=[1, 2], ids=["one_thread", "two_threads"])
def threads(request):
    before = torch.get_num_threads()
    torch.set_num_threads(request.param)
    with torch.no_grad():
        yield request.param
    torch.set_num_threads(before)


def check(name, rival, values):
    """Within what int8 or bfloat16 activations cost. One wrong group in a hundred is more."""
    if rival.weight is not None:
        wanted = values.float() @ rival.weight.T
        for _ in range(math.ceil(rivals.COPIES / rival.calls)):
            assert (rival(values) - wanted).norm() < 0.01 * wanted.norm(), name


def turn_time(rival, values):
    """The mean of as many calls as fit a turn."""
    time.sleep(REST_SECONDS)
    start, calls = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < TURN_SECONDS:
        rival(values)
        calls += rival.calls
    return elapsed / calls


def least_milliseconds(named_rivals, rows):
    """A rival whose call is longer than a turn sits some out."""
    values = torch.randn(rows, WEIGHT.shape[1])
    least = dict.fromkeys(named_rivals, 0)
    for turn in range(TURNS):
        for name, rival in named_rivals.items():
            if turn == 0:
                check(name, rival, values.to(rival.dtype))
            if least[name] < 10 * TURN_SECONDS:
                seconds = turn_time(rival, values.to(rival.dtype))
                least[name] = min(least[name] or seconds, seconds)
    return {name: seconds * 1000 for name, seconds in least.items()}


def time_all(title, named_rivals, threads, all_rows=ROWS):
    times = {rows: least_milliseconds(named_rivals, rows) for rows in all_rows}
    header = [f"ms on {threads} threads", *(f"{rows} rows" for rows in all_rows)]
    table = [[name, *(times[rows][name] for rows in all_rows)] for name in named_rivals]
    print_table(title, header, table)
    return times


def test_int4_beside_onnxruntime(threads):
    named_rivals = {READING: rivals.only_reading(WEIGHT)}
    for mode in MODES:
        named_rivals[f"qkernels, {mode}"] = rivals.ours(WEIGHT, "int4", mode)
        named_rivals[f"onnxruntime, {mode}"] = rivals.Onnxruntime(WEIGHT, mode, threads)
    named_rivals["torch, float32 weights"] = rivals.torch_float32(WEIGHT)
    named_rivals["torch's int4, bfloat16"] = rivals.torch_int4(WEIGHT, torch.bfloat16)
    named_rivals["torch's int4, float32"] = rivals.torch_int4(WEIGHT, torch.float32)
    times = time_all("int4 in groups of 32", named_rivals, threads)
    ratios = {
        f"{mode} at {rows}": time[f"qkernels, {mode}"] / time[f"onnxruntime, {mode}"]
        for mode in MODES
        for rows, time in times.items()
    }
    print({name: round(ratio, 2) for name, ratio in ratios.items()})
    print_goal("The goal, ÷ onnxruntime", ratios, at_most=1)
    print_goal("The aim, ÷ onnxruntime", ratios, at_most=0.8)
    for mode in MODES:
        print(
            f"One row, {mode}, ÷ reading: {times[1][f'qkernels, {mode}'] / times[1][READING]:.2f}"
        )


def test_other_formats_beside_bitsandbytes(threads):
    named_rivals = {name: rivals.ours(WEIGHT, name) for name in ("nf4", "mxfp4", "nvfp4", "int8")}
    kernels = {"bitsandbytes, training": True, "bitsandbytes, evaluation": False}
    for name, is_training in kernels.items():
        named_rivals[name] = rivals.bitsandbytes_nf4(WEIGHT, is_training)
    times = time_all("Other formats, with float activations", named_rivals, threads)
    for name in kernels:
        ratio = times[1][name] / times[1]["nf4"]
        print_goal("One row of NF4, their time ÷ ours", {name: ratio}, at_least=20)


def tokens_a_second(model, prompt):
    start = time.perf_counter()
    model.generate(prompt, do_sample=False, min_new_tokens=NEW_TOKENS, max_new_tokens=NEW_TOKENS)
    return NEW_TOKENS / (time.perf_counter() - start)


def test_generating(threads):
    """tests/kernels holds the results of these models to those of their decoded weights."""
    transformers = import_rival("transformers")
    original = transformers.AutoModelForCausalLM.from_pretrained(model_name(), dtype=torch.float32)
    models = {"float32": original}
    for format, mode in ("int4", "float"), ("int4", "int8"), ("nf4", "float"):
        model = rivals.qkernels.nn.convert(copy.deepcopy(original), format, mode)
        models[f"{format}, {mode}"] = model
    prompt = torch.arange(100, 116).unsqueeze(0)
    turns = [{name: tokens_a_second(one, prompt) for name, one in models.items()} for _ in range(7)]
    speeds = {name: statistics.median(turn[name] for turn in turns) for name in models}
    ratios = {name: speed / speeds["float32"] for name, speed in speeds.items()}
    header = [f"On {threads} threads", "Tokens a second", "÷ float32"]
    print_table(model_name(), header, [[name, speeds[name], ratios[name]] for name in models])
    del ratios["float32"]
    print_goal("Tokens a second, ÷ float32", ratios, at_least=1.5)
