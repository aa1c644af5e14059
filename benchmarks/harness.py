"""Timing that is the same for climrepro and for its peers."""

import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple


class Row(NamedTuple):
    """`difference` is the largest between the two results, which may not exceed `allowed`."""

    task: str
    peer: str
    target: float
    our_seconds: float
    peer_seconds: float
    difference: float
    allowed: float
    note: str = ""


class Cost(NamedTuple):
    cpu: float
    wall: float
    peak_mb: float


def timed(function: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """The least CPU time of several calls, and the result."""
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        result = function()
        seconds.append(time.process_time() - start)
    return min(seconds), result


# A child inherits its parent's peak memory, so a small process in between does the measuring.
_MEASURE = """
import resource, subprocess, sys, time
start = time.monotonic()
status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, time.monotonic() - start, usage.ru_maxrss / 1024)
sys.exit(status)
"""


def spent(command: list[Any], **options: Any) -> Cost:
    """What a command and all its children cost. The peak is that of the largest single process."""
    done = subprocess.run(
        [sys.executable, "-c", _MEASURE, *map(str, command)], capture_output=True, text=True, **options
    )
    if done.returncode:
        raise RuntimeError(done.stderr[-3000:])
    return Cost(*map(float, done.stdout.split()))
