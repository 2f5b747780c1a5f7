"""The CPU kernels beside their rivals: prints the tables that docs/speed.md draws on.

No time makes a test fail. A wrong result of a timed call does.
"""

import contextlib
import functools
import math
import os
import time
from typing import NamedTuple

import ml_dtypes
import numpy as np
import pytest
import torch

from tests.bench.kernel_timing import geometric_mean, least_times, print_goal, print_table
from tests.support.kernels import import_ours
from tests.support.qtorch_oracle import load_oracle, load_replacement
from tests.support.tensors import assert_same_bits

pytestmark = pytest.mark.long

PLUS, V03 = "qtorch-plus-0.2.0", "qtorch-0.3.0"
SMALL, MEDIUM, LARGE = (4, 4), (250, 400), (4000, 4000)
TABLE = 2.0 ** torch.arange(-12, 4)


class Case(NamedTuple):
    function: str
    arguments: tuple
    release: str = PLUS
    # Another way to call a function that is already listed; the means leave it out.
    is_variant: bool = False

    def bind(self, module, values):
        return functools.partial(getattr(module, self.function), values, *self.arguments)

    def ours(self, values):
        return self.bind(load_replacement(self.release), values)

    def theirs(self, values, optimized=False):
        return self.bind(load_oracle(self.release, optimized), values)

    def check(self, values, calls):
        """Holds each call on these values, but for `clone`, against the release's JIT build."""
        calls = {column: call for column, call in calls.items() if call and column != "clone"}
        if self.function in ("float_quantize_stochastic", "block_quantize_stochastic"):
            for column, call in calls.items():
                self.check_stochastic(values, call(), (self.function, column))
            return
        expected = seeded(self.theirs(values))
        for column, call in calls.items():
            results = seeded(call)
            assert len(results) == len(expected)
            for actual, wanted in zip(results, expected):
                assert_same_bits(actual, wanted, (self.function, column))

    def check_stochastic(self, values, result, context):
        """Upstream cannot be seeded here, so each number must be one of the value's neighbours."""
        nearest = self._replace(function=self.function.replace("stochastic", "nearest"))
        assert torch.equal(nearest.theirs(result)(), result), context
        if self.function.startswith("float"):
            mantissa_bits, exponent_bits = self.arguments
            least_normal = 2.0 ** (2 - 2 ** (exponent_bits - 1))
            step = (values.abs() * 2.0**-mantissa_bits).clamp(min=least_normal)
        else:
            step = values.abs().max() * 2.0 ** (2 - self.arguments[0])
        assert ((result - values).abs() <= step).all(), context
        if values.numel() > 1000:
            assert not torch.equal(result, nearest.theirs(values)()), context


def seeded(call):
    """The call's results as a tuple."""
    torch.manual_seed(1)
    result = call()
    return result if isinstance(result, tuple) else (result,)


def check_cases(values, calls):
    for name, row in calls.items():
        CASES[name].check(values, row)


CASES = {
    "float nearest, 0.2": Case("float_quantize_nearest", (3, 4)),
    "float nearest, 0.3": Case("float_quantize_nearest", (3, 4), V03),
    "fixed nearest": Case("fixed_point_quantize_nearest", (8, 5, True, False)),
    "fixed nearest, mask": Case("fixed_point_quantize_nearest_mask", (8, 5, False)),
    "block nearest": Case("block_quantize_nearest", (8, -1)),
    "block nearest, by row": Case("block_quantize_nearest", (8, 0), V03, True),
    "block nearest, by column": Case("block_quantize_nearest", (8, 1), V03, True),
    "float stochastic, 0.2": Case("float_quantize_stochastic", (3, 4)),
    "float stochastic, 0.3": Case("float_quantize_stochastic", (3, 4), V03),
    "block stochastic": Case("block_quantize_stochastic", (8, -1)),
    "fixed stochastic": Case("fixed_point_quantize_stochastic", (8, 5, True, False)),
    "fixed stochastic, mask": Case("fixed_point_quantize_stochastic_mask", (8, 5, False)),
    "posit(8,1)": Case("posit_quantize_nearest", (8, 1, 1.0)),
    "posit sigmoid": Case("posit_sigmoid", (8, 0, 1.0)),
    "posit tanh": Case("posit_tanh", (8, 0, 1.0)),
    "posit tanh, enhanced": Case("posit_tanh_enhanced", (8, 0, 1.0)),
    "table, new_format": Case("new_format_quantize", (1.0,)),
    "table, act_format": Case("act_format_quantize", (1.0,)),
    "table of 16": Case("configurable_table_quantize", (TABLE, 1.0)),
    "table of 16, hints": Case(
        "configurable_table_quantize_rounding_hint", (TABLE, TABLE * 0.75, 1.0)
    ),
}


@pytest.fixture(autouse=True)
def one_thread():
    with threads(1):
        yield


@contextlib.contextmanager
def threads(count):
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    yield
    torch.set_num_threads(before)


def normal_values(shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(0))


def in_avx2(call):
    """What a processor without AVX-512 runs. None where there is no AVX2."""
    library = import_ours("qkernels.library")
    options, avx2, best = library.options, library.ISA_AVX2, library.ISA_BEST

    def run():
        options.isa = avx2
        result = call()
        options.isa = best
        return result

    return run if library.qk.qk_isa_name(avx2) else None


def compare(calls_by_row, seconds):
    """Times all calls of all rows in turn, so that a noisy minute spoils no single row."""
    calls = {
        (row, column): call
        for row, columns in calls_by_row.items()
        for column, call in columns.items()
        if call
    }
    times = {row: {} for row in calls_by_row}
    for (row, column), least in least_times(calls, seconds).items():
        times[row][column] = least
    return times


def ratios(times, numerator, denominator, *prefixes):
    return {
        name: row[numerator] / row[denominator]
        for name, row in times.items()
        if name.startswith(prefixes or "") and numerator in row and denominator in row
    }


def with_clone(times):
    """Gives each row the least time that `clone` took beside any."""
    least = min(row["clone"] for row in times.values())
    return {name: {**row, "clone": least} for name, row in times.items()}


def print_ratios(title, times, unit, columns):
    """`columns` maps each heading to a numerator and a denominator."""
    found = [ratios(times, *pair) for pair in columns.values()]
    scale = {"µs": 1e6, "ms": 1e3}[unit]
    rows = [
        [name, row["ours"] * scale, *(column.get(name) for column in found)]
        for name, row in times.items()
    ]
    clone = next(iter(times.values())).get("clone")
    title += f"; `clone` takes {clone * scale:.1f} {unit}" if clone else ""
    print_table(title, ["Function", unit, *columns], rows)


def mean_over_functions(times, rival, ours):
    found = ratios(times, rival, ours)
    return {
        "the mean": geometric_mean([found[name] for name in found if not CASES[name].is_variant])
    }


def print_medium_goals(times, ours):
    nearest = "float nearest", "fixed nearest", "block nearest"
    harder = "posit", "float stochastic", "block stochastic"
    print_goal(f"{ours}: JIT / nearest", ratios(times, "jit", ours, *nearest[:2]), at_least=15)
    print_goal(f"{ours}: nearest / clone", ratios(times, ours, "clone", *nearest), 1.5)
    print_goal(f"{ours}: posits, stochastic / clone", ratios(times, ours, "clone", *harder), 3.5)
    print_goal(f"{ours}: JIT / all", mean_over_functions(times, "jit", ours), at_least=25)
    print_goal(f"{ours}: -O3 / all", mean_over_functions(times, "-O3", ours), at_least=10)


def test_tensors_that_fit_the_cache():
    values = normal_values(MEDIUM)
    calls = {
        name: {
            "jit": case.theirs(values),
            "-O3": case.theirs(values, optimized=True),
            "clone": values.clone,
            "ours": case.ours(values),
            "avx2": in_avx2(case.ours(values)),
        }
        for name, case in CASES.items()
    }
    times = with_clone(compare(calls, seconds=45))
    check_cases(values, calls)
    best = import_ours("qkernels.library").qk.qk_isa_name(0).decode()
    columns = {
        "÷ clone": ("ours", "clone"),
        "AVX2 ÷ clone": ("avx2", "clone"),
        "JIT ÷ ours": ("jit", "ours"),
        "-O3 ÷ ours": ("-O3", "ours"),
    }
    print_ratios(f"1e5 elements, one thread, {best}", times, "µs", columns)
    for ours in ("ours", "avx2") if best.startswith("avx") else ("ours",):
        print_medium_goals(times, ours)


def on_all_cores(call):
    def run():
        with threads(os.cpu_count()):
            return call()

    return run


def in_small_pages(call):
    library = import_ours("qkernels.library")

    def run():
        library.options.flags = 0
        result = call()
        library.options.flags = library.OPTION_HUGE_PAGES
        return result

    return run


def test_tensors_beyond_the_cache():
    values = normal_values(LARGE)
    calls = {
        name: {
            "clone": values.clone,
            "ours": case.ours(values),
            "avx2": in_avx2(case.ours(values)),
            "small pages": in_small_pages(case.ours(values)),
        }
        for name, case in CASES.items()
        if "stochastic" not in name
    }
    times = with_clone(compare(calls, seconds=30))
    check_cases(values, calls)
    columns = {
        "÷ clone": ("ours", "clone"),
        "AVX2 ÷ clone": ("avx2", "clone"),
        "Without huge pages ÷ clone": ("small pages", "clone"),
    }
    print_ratios("1.6e7 elements, one thread", times, "ms", columns)
    for ours in ("ours", "avx2"):
        if found := ratios(times, ours, "clone"):
            print_goal(f"{ours}: nearest / clone", found, 1.3)


def test_the_gain_from_threads():
    values, rows = normal_values(LARGE), []
    for name in ("float nearest, 0.3", "block nearest", "table, new_format"):
        call = CASES[name].ours(values)
        calls = {"one": call, "all": on_all_cores(call)}
        times = least_times(calls, 2, time.perf_counter)
        CASES[name].check(values, calls)
        rows.append([name, times["one"] / times["all"]])
    print_table("1.6e7 elements", ["Function", f"Gain from {os.cpu_count()} threads"], rows)


def test_the_cost_of_a_call():
    values = normal_values(SMALL)
    calls = {
        name: {"ours": case.ours(values), "jit": case.theirs(values)}
        for name, case in CASES.items()
    }
    times = compare(calls, seconds=15)
    check_cases(values, calls)
    print_ratios("16 elements", times, "µs", {"÷ JIT": ("ours", "jit")})
    print_goal("ours / JIT", ratios(times, "ours", "jit"), 1.5)


def test_the_slowest_blocks():
    peak_last = normal_values(MEDIUM)
    peak_last[-1, -1] = 100

    def row(case, values):
        return {"ours": case.ours(values), "jit": case.theirs(values), "clone": values.clone}

    blocks = {
        "block nearest, 1e5, peak last": (CASES["block nearest"], peak_last),
        "block nearest, 1e5, 100 columns": (
            CASES["block nearest, by column"],
            normal_values((1000, 100)),
        ),
    }
    calls = {name: row(*block) for name, block in blocks.items()}
    columns = {"÷ clone": ("ours", "clone"), "÷ JIT": ("ours", "jit")}
    print_ratios("Worst cases", compare(calls, seconds=4), "µs", columns)
    for name, (case, values) in blocks.items():
        case.check(values, calls[name])


def test_qkernels_beside_casts():
    """A cast there and back gives the same float32 values."""
    qkernels = import_ours("qkernels")
    values = normal_values(MEDIUM)
    array = values.numpy()

    def row(format, numpy_type=None, torch_type=None):
        return {
            "clone": values.clone,
            "ours": lambda: qkernels.quantize(values, format),
            "numpy": lambda: qkernels.quantize(array, format),
            "ml_dtypes": numpy_type and (lambda: array.astype(numpy_type).astype(np.float32)),
            "torch": torch_type and (lambda: values.to(torch_type).float()),
        }

    calls = {
        "FP8 E4M3": row(qkernels.FP8_E4M3, ml_dtypes.float8_e4m3fn, torch.float8_e4m3fn),
        "FP8 E5M2": row(qkernels.FP8_E5M2, ml_dtypes.float8_e5m2, torch.float8_e5m2),
        "FP6 E2M3": row(qkernels.FP6_E2M3, ml_dtypes.float6_e2m3fn),
        "FP4 E2M1": row(qkernels.FP4_E2M1, ml_dtypes.float4_e2m1fn),
        "Fixed(8, 5)": row(qkernels.Fixed(8, 5)),
        "Block(8)": row(qkernels.Block(8)),
        "Posit(8, 1)": row(qkernels.Posit(8, 1)),
    }
    columns = {
        "÷ clone": ("ours", "clone"),
        "torch's cast ÷ ours": ("torch", "ours"),
        "ml_dtypes ÷ ours on numpy": ("ml_dtypes", "numpy"),
    }
    print_ratios("qkernels, 1e5 elements", with_clone(compare(calls, seconds=10)), "µs", columns)
    # No cast has these formats. Fixed and Block round ties to even, as torch.round does.
    block_step = 2.0 ** (math.frexp(values.abs().max())[1] - 7)
    references = {
        "Fixed(8, 5)": lambda: (values * 32).round().clamp(-128, 127) / 32,
        "Block(8)": lambda: (values / block_step).round() * block_step,
        "Posit(8, 1)": CASES["posit(8,1)"].theirs(values),
    }
    for name, columns in calls.items():
        expected = torch.as_tensor((columns["ml_dtypes"] or references[name])())
        for column in filter(columns.get, ("ours", "numpy", "torch")):
            assert torch.equal(torch.as_tensor(columns[column]()), expected), (name, column)
