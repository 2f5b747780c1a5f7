"""Times rivals alternately, so that a busy moment costs each of them alike."""

import re
import shutil
import statistics
import time


def wall_time(user, *command, says=None, **variables):
    """A rival that runs a command. The pattern `says` must match in its stdout, then its stderr."""

    def run():
        start = time.perf_counter()
        process = user.start(*command, **variables)
        output, errors = process.communicate()
        elapsed = time.perf_counter() - start
        assert process.returncode == 0, errors
        assert says is None or re.search(says, output + errors), (output + errors)[:2000]
        return elapsed

    return run


def peak_memory(user, *command, **variables):
    """In MB."""
    said = user.run(shutil.which("time"), "--format=%M", *command, **variables).stderr
    return int(said.split()[-1]) * 1024 / 1e6


def compare(title, rivals, rounds):
    """Prints how each rival stands to the first, and gives the medians. A rival gives seconds."""
    for run in rivals.values():
        run()
    times = {name: [] for name in rivals}
    for _ in range(rounds):
        for name, run in rivals.items():
            times[name].append(run() * 1000)
    first = next(iter(times.values()))
    base = statistics.median(first)
    print(f"\n{title:44} {'least ms':>9} {'median ms':>10} {'ratio':>7} {'added ms':>9}")
    for name, each in times.items():
        median = statistics.median(each)
        added = statistics.median(ours - theirs for ours, theirs in zip(each, first))
        print(f"  {name:42} {min(each):9.2f} {median:10.2f} {median / base:7.2f} {added:9.2f}")
    return {name: statistics.median(each) for name, each in times.items()}


def measure(user, *command, code=0, memory_cap=4_000_000_000, time_cap=600):
    """Runs it under caps on address space and seconds. Gives seconds, peak MB and the result."""
    capped = [shutil.which("timeout"), time_cap, shutil.which("prlimit"), f"--as={memory_cap}"]
    start = time.perf_counter()
    result = user.run(shutil.which("time"), "--format=%M", *capped, *command, code=code)
    return time.perf_counter() - start, int(result.stderr.split()[-1]) * 1024 / 1e6, result
