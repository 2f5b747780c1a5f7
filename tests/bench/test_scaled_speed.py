"""The scaled formats beside `clone` and their rivals: prints tables that docs/speed.md draws on.

No time makes a test fail. A wrong result of a timed call does. Each table comes from one run in
which its calls, and `clone`, take turns.
"""

import ctypes
import resource
from functools import partial

import pytest
import torch

from tests.bench.kernel_timing import least_times, print_goal, print_table
from tests.support.kernels import import_ours
from tests.support.scaled_oracles import BitsandbytesNF4, TorchaoMX, TorchaoNV, round_trip
from tests.support.tensors import assert_same_bits

pytestmark = pytest.mark.long
qkernels = import_ours("qkernels")

VALUES = torch.randn(1024, 1024, generator=torch.Generator().manual_seed(0))
OPERATIONS = ("Round trip", "Encode", "Decode")
MX_NAMES = ("mxfp4", "mxfp6_e2m3", "mxfp6_e3m2", "mxfp8_e4m3", "mxfp8_e5m2", "mxint8")
# The most that each operation should take, as a multiple of `clone`.
GOALS = {"MX": (2, 3, 1.5), "Grouped": (2.5, 3.5, 1.5), "NVFP4, NF4": (4, 5, 1.5)}
FORMATS = {
    "MX": {name: name for name in MX_NAMES},
    "Grouped": {
        **{f"int{bits}": f"int{bits}" for bits in range(2, 9)},
        "int4, zero points": qkernels.Grouped(4, zero_point=True),
        "int8 by row": qkernels.Grouped(8, "row"),
        "FP8 by row": qkernels.Grouped("fp8_e4m3", "row"),
    },
    "NVFP4, NF4": {"nvfp4": "nvfp4", "nf4": "nf4"},
}
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


@pytest.fixture(autouse=True, scope="module")
def one_thread_and_no_page_faults():
    """Left alone, glibc gives some freed tensors back to Linux, and the next call pays for that."""
    mallopt = ctypes.CDLL(None).mallopt
    assert mallopt(M_TRIM_THRESHOLD, 2**30) and mallopt(M_MMAP_THRESHOLD, 2**25)
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


def page_faults(call):
    before = resource.getrusage(resource.RUSAGE_THREAD).ru_minflt
    call()
    return resource.getrusage(resource.RUSAGE_THREAD).ru_minflt - before


def multiples_of_clone(rows, seconds, values=VALUES):
    """`rows` has each name's calls, in the order of OPERATIONS. Also gives the run's conditions."""
    calls = {(name, index): call for name, row in rows.items() for index, call in enumerate(row)}
    # As fast a call as ours, so it needs as many chances to escape the noise.
    clones = {("clone", index): values.clone for index in range(3)}
    times = least_times({**calls, **clones}, seconds, batch_seconds=0.002)
    clone = min(times[key] for key in clones)
    faults = max(min(map(page_faults, [call] * 3)) for call in [values.clone, *calls.values()])
    multiples = {
        name: [times[name, index] / clone for index in range(len(row))]
        for name, row in rows.items()
    }
    isa = import_ours("qkernels.library").qk.qk_isa_name(0).decode()
    return multiples, (
        f"1024 x 1024 {values.dtype}, one thread, {isa}, as multiples of `clone`, which takes "
        f"{clone * 1e3:.3f} ms; at most {faults} page faults in a call"
    )


def print_multiples(title, multiples):
    rows = [[name, *row, *[None] * (3 - len(row))] for name, row in multiples.items()]
    print_table(title, ["Format", *OPERATIONS], rows)


def our_calls(format, values=VALUES, **options):
    quantize = partial(qkernels.quantize, values, format, dtype=values.dtype, **options)
    encode = partial(qkernels.encode, values, format, **options)
    decode = partial(qkernels.decode, encode(), dtype=values.dtype)
    assert_same_bits(decode(), quantize(), format)
    return quantize, encode, decode


def their_calls(oracle):
    decode = partial(oracle.decode, oracle.encode(VALUES))
    return partial(round_trip, oracle, VALUES), partial(oracle.encode, VALUES), decode


def test_beside_the_goals():
    rows = {name: our_calls(format) for kind in FORMATS.values() for name, format in kind.items()}
    multiples, conditions = multiples_of_clone(rows, seconds=12)
    table = {}
    for kind, names in FORMATS.items():
        table[f"**Goal: {kind}**"] = GOALS[kind]
        table.update({name: multiples[name] for name in names})
    print_multiples(conditions, table)
    for kind, names in FORMATS.items():
        for index, operation in enumerate(OPERATIONS):
            found = {name: multiples[name][index] for name in names}
            print_goal(f"{kind}: {operation.lower()} / clone", found, GOALS[kind][index])


def test_bfloat16():
    values = VALUES.bfloat16()
    rows = {name: our_calls(name, values) for name in ("mxfp4", "mxfp8", "int4", "nvfp4", "nf4")}
    multiples, conditions = multiples_of_clone(rows, 4, values)
    print_multiples(conditions, multiples)


def test_stochastic_rounding():
    rows = {
        name: our_calls(name, rounding="stochastic", seed=1)[:2]
        for name in ("mxfp4", "mxfp8", "int4", "nvfp4", "nf4")
    }
    multiples, conditions = multiples_of_clone(rows, seconds=4)
    print_multiples(f"Stochastic rounding, {conditions}", multiples)


def power_of_two_below(magnitudes):
    return (magnitudes.view(torch.int32) & 0x7F800000).view(torch.float32)


def mxfp4_in_torch(values):
    """With no logarithm, table or codes, and no care for NaN or for a block of zeros."""
    blocks = values.unflatten(-1, (-1, 32))
    scale = power_of_two_below(blocks.abs().amax(-1, keepdim=True)) / 4
    elements = (blocks / scale).clamp(-6, 6)
    step = power_of_two_below(elements).clamp(min=1) / 2
    return ((elements / step).round() * (step * scale)).flatten(-2)


def test_beside_the_rivals():
    compiled = torch.compile(mxfp4_in_torch, fullgraph=True)
    rivals = {
        "mxfp4": {
            "torchao": their_calls(TorchaoMX("fp4_e2m1")),
            "torch": [partial(mxfp4_in_torch, VALUES)],
            "torch.compile": [partial(compiled, VALUES)],
        },
        "mxfp6_e2m3": {"torchao": their_calls(TorchaoMX("fp6_e2m3"))},
        "mxfp8_e4m3": {"torchao": their_calls(TorchaoMX("fp8_e4m3"))},
        "nvfp4": {"torchao": their_calls(TorchaoNV())},
        "nf4": {"bitsandbytes": their_calls(BitsandbytesNF4())},
    }
    rows = {}
    for name, libraries in rivals.items():
        rows[name] = our_calls(name)
        for library, calls in libraries.items():
            assert_same_bits(calls[0](), rows[name][0](), (name, library))
            rows[f"{name}, {library}"] = calls
    multiples, conditions = multiples_of_clone(rows, seconds=15)
    print_multiples(conditions, multiples)
    for library, goal in {"torchao": 30, "torch.compile": 2}.items():
        ratio = multiples[f"mxfp4, {library}"][0] / multiples["mxfp4"][0]
        print_goal(f"{library} / our round trip", {"mxfp4": ratio}, at_least=goal)
