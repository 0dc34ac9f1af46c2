"""Waiting for conditions."""

import time
from pathlib import Path
from typing import Callable, TypeVar

T = TypeVar("T")


def wait_until(condition: Callable[[], T], what: str = "", timeout_s: float = 30) -> T:
    """Returns the first true value of `condition`, or fails the test."""
    deadline = time.monotonic() + timeout_s
    pause_s = 0.01
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout_s} s for {what or condition}"
        time.sleep(pause_s)
        pause_s = min(pause_s * 1.5, 0.2)
    return value


def is_running(pid: int) -> bool:
    """False for a zombie too, once all its threads have gone and its files are closed."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False
    return not ("\nState:\tZ" in status and "\nThreads:\t1\n" in status)
