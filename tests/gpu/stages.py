"""Runs programs one after another, each within its share of a time limit for them all."""

import contextlib
import os
import signal
import subprocess
import time


class Stages:
    def __init__(self, seconds):
        self.seconds, self.deadline = seconds, time.monotonic() + seconds
        self.outcomes, self.all_passed = {}, True

    def seconds_left(self):
        return max(0, self.deadline - time.monotonic())

    def note(self, title, outcome, is_failure=False):
        self.outcomes[title] = outcome
        self.all_passed &= not is_failure

    def run(self, title, share, command, **options):
        """A stage that does not end in time, or that has none left, is a failure."""
        limit = min(share * self.seconds, self.seconds_left())
        print(f"\n== {title}")
        if limit == 0:
            outcome = "NOT RUN, since the time was up"
        else:
            status = run_within(limit, command, **options)
            outcomes = {0: "passed", None: f"STOPPED at its limit of {limit:.0f} s"}
            outcome = outcomes.get(status, "FAILED")
        print(f"{title}: {outcome}")
        self.note(title, outcome, is_failure=outcome != "passed")


def run_within(seconds, command, **options):
    """The exit status, or None if it was stopped. What it started ends with it."""
    child = subprocess.Popen(command, start_new_session=True, **options)
    try:
        return child.wait(seconds)
    except subprocess.TimeoutExpired:
        return None
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        # A process whose GPU hangs may outlive the signal.
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(2)
