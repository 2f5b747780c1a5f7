"""Times calls side by side, and prints tables."""

import math
import time


def least_times(calls, rounds, batch_seconds=0.001):
    """Seconds per call, for a dict of them: the least of `rounds` batches, taken in turn.

    Taking turns shows every call the same machine, and a short batch often escapes its noise.
    """
    sizes = {}
    for name, call in calls.items():
        call()
        sizes[name] = max(1, int(batch_seconds / batch_time(call, 1)))
    least = dict.fromkeys(calls, math.inf)
    for _ in range(rounds):
        for name, call in calls.items():
            if sizes[name] > 1:
                call()
            least[name] = min(least[name], batch_time(call, sizes[name]))
    return least


def batch_time(call, size):
    start = time.perf_counter()
    for _ in range(size):
        call()
    return (time.perf_counter() - start) / size


def geometric_mean(ratios):
    return math.exp(sum(map(math.log, ratios)) / len(ratios))


def cell_text(cell):
    if cell is None or isinstance(cell, str):
        return cell or ""
    return f"{cell:.0f}" if cell >= 20 else f"{cell:.1f}" if cell >= 5 else f"{cell:.2f}"


def print_table(title, header, rows):
    """In Markdown, as docs/kernel-speed.md has them."""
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
