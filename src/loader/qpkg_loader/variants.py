"""Picks among the modules for one fingerprint the best that this machine can run."""

from __future__ import annotations

import functools
import importlib
import sys

from .installed import Prebuilt

# Linux's names for features, where qpkg has another.
_FROM_LINUX = {
    "sse4_2": "sse4.2",
    "pclmulqdq": "pclmul",
    "sha_ni": "sha",
    "amx_tile": "amx-tile",
    "amx_int8": "amx-int8",
    "amx_bf16": "amx-bf16",
    "asimd": "neon",
    "asimdhp": "fp16",
    "asimddp": "dotprod",
}
# What torch's own kernels use, for each of its names for a processor.
_FROM_TORCH = {
    "AVX2": "sse4.2 avx avx2 fma f16c bmi2",
    "AVX512": "sse4.2 avx avx2 fma f16c bmi2 avx512f avx512dq avx512bw avx512vl",
}
# Each implies the earlier ones of its architecture.
_LEVELS = ("sse4.2", "avx", "avx2", "avx512f", "amx-tile", "neon", "sve", "sve2")
# These run only their own code, and no other GPU runs theirs. As in model/gpu.c.
_JETSONS = ("5.3", "6.2", "7.2", "8.7", "10.1", "11.0")


def choose(matches: list[Prebuilt]) -> Prebuilt | str:
    """Or what stops the one that asks for the least."""
    reason = ""
    for prebuilt in sorted(matches, key=_rank, reverse=True):
        reason = _processor_mismatch(prebuilt) or _gpu_mismatch(prebuilt)
        if not reason:
            return prebuilt
    return reason


def check_processor(variant: Prebuilt) -> None:
    if reason := _processor_mismatch(variant):
        raise ImportError(f"`{variant.module}` in {variant.package} {reason}", name=variant.module)


def _rank(prebuilt: Prebuilt) -> tuple[int, int, list[int]]:
    levels = [_LEVELS.index(one) for one in prebuilt.cpu if one in _LEVELS]
    return max(levels, default=-1), len(prebuilt.cpu), min(map(_numbers, prebuilt.gpus), default=[])


def _processor_mismatch(prebuilt: Prebuilt) -> str:
    missing = [one for one in prebuilt.cpu if one not in processor_features()]
    return f"needs {', '.join(missing)}, which this processor lacks" if missing else ""


@functools.lru_cache(maxsize=None)
def processor_features() -> frozenset[str]:
    try:
        with open("/proc/cpuinfo", encoding="ascii", errors="replace") as file:
            line = next((one for one in file if one.startswith(("flags", "Features"))), "")
    except OSError:
        line = ""
    if line and sys.platform == "linux":
        names = line.partition(":")[2].split()
        return frozenset(_FROM_LINUX.get(one) or one.replace("_", "") for one in names)
    level = importlib.import_module("torch.backends.cpu").get_cpu_capability()
    return frozenset(_FROM_TORCH.get(level, "").split())


def _gpu_mismatch(prebuilt: Prebuilt) -> str:
    for gpu in _visible_gpus() if prebuilt.gpus else ():
        if not any(_runs_on(target, gpu) for target in prebuilt.gpus):
            return f"has no code for a GPU of capability {gpu}, only for {', '.join(prebuilt.gpus)}"
    return ""


def _visible_gpus() -> list[str]:
    """Asked as torch's own build would ask."""
    cuda = importlib.import_module("torch").cuda
    count = cuda.device_count() if cuda.is_available() else 0
    return ["{}.{}".format(*cuda.get_device_capability(index)) for index in range(count)]


def _runs_on(target: str, gpu: str) -> bool:
    if target in _JETSONS or gpu in _JETSONS:
        return target == gpu
    built, present = _numbers(target), _numbers(gpu)
    return built[0] == present[0] and built <= present


def _numbers(capability: str) -> list[int]:
    return [int(part) for part in capability.split(".")]
