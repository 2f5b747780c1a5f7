"""Times calls side by side, and prints tables."""

import itertools
import math
import statistics
import time


def least_times(calls, seconds, clock=time.thread_time, batch_seconds=0.0002):
    """Seconds per call, for a dict of them: the least of many batches, taken in turn.

    Taking turns shows every call the same machine, and a short batch often escapes its noise.
    A call that is far slower than the typical one sits some rounds out. The thread's own clock
    leaves out the turns of other processes, which would count against long calls only.
    """
    least = {
        name: min(batch_time(call, 1, clock) for _ in range(2)) for name, call in calls.items()
    }
    typical = max(batch_seconds, statistics.median(least.values()))
    deadline = time.perf_counter() + seconds
    for turn in itertools.takewhile(lambda _: time.perf_counter() < deadline, itertools.count()):
        for name, call in calls.items():
            if turn % math.ceil(least[name] / (4 * typical)) == 0:
                size = int(batch_seconds / least[name])
                if size:
                    # The first batch warms the caches.
                    batch_time(call, size, clock)
                least[name] = min(least[name], batch_time(call, max(size, 1), clock))
    return least


def batch_time(call, size, clock):
    start = clock()
    for _ in range(size):
        call()
    return (clock() - start) / size


def geometric_mean(ratios):
    return math.exp(sum(map(math.log, ratios)) / len(ratios))


def cell_text(cell):
    if cell is None or isinstance(cell, str):
        return cell or ""
    return f"{cell:.0f}" if cell >= 20 else f"{cell:.1f}" if cell >= 5 else f"{cell:.2f}"


def print_table(title, header, rows):
    """In Markdown, as docs/speed.md has them."""
    print(f"\n\n{title}\n\n| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}")
    for row in rows:
        print(f"| {' | '.join(map(cell_text, row))} |")
    print()


def print_goal(goal, ratios, at_most=math.inf, at_least=0):
    """`ratios` has a figure for each function that the goal is about."""
    missed = [
        f"{name} {ratio:.2f}" for name, ratio in ratios.items() if not at_least <= ratio <= at_most
    ]
    worst = min(ratios.values()) if at_least else max(ratios.values())
    bound = f"at least {at_least}" if at_least else f"at most {at_most}"
    verdict = f"MISSED by {', '.join(missed)}" if missed else f"holds; the worst is {worst:.2f}"
    print(f"{goal}, {bound}: {verdict}")
