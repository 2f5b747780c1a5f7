"""Times calls on the GPU."""

import statistics
import time

import torch


def microseconds(call, repeats):
    """The median of three rounds. Calls queue up, so it is the slower of the host and the GPU."""
    call()
    rounds = []
    for _ in range(3):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        torch.cuda.synchronize()
        rounds.append((time.perf_counter() - start) / repeats * 1e6)
    return statistics.median(rounds)
