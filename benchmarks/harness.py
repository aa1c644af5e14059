"""Timing that is the same for climrepro and for its peers."""

import os
import subprocess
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


def spent(command: list[Any], **options: Any) -> Cost:
    """What a command and all its children cost. The peak is that of the largest single process."""
    start = time.monotonic()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(output.decode()[-3000:])
    return Cost(usage.ru_utime + usage.ru_stime, time.monotonic() - start, usage.ru_maxrss / 1024)
