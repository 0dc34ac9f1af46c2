"""Sums squares with Toil. One job fails at first, which Toil must learn from sacct."""

import os
import time
from pathlib import Path

from toil.common import Toil
from toil.job import Job


def square(number, folder):
    (folder / "began").touch()
    while not (folder / "go").exists():
        time.sleep(0.1)
    if number == 3 and not (folder / "failed").exists():
        (folder / "failed").touch()
        os._exit(9)
    return number**2


def add(squares, folder):
    (folder / "result").write_text(str(sum(squares)))


if __name__ == "__main__":
    options = Job.Runner.getDefaultArgumentParser().parse_args([
        "store", "--batchSystem=slurm", "--disableCaching", "--retryCount=1",
        "--statePollingWait=1", "--defaultMemory=500M", "--defaultDisk=1M",
        f"--workDir={Path.cwd()}"])
    first = Job.wrapFn(square, 1, Path.cwd())
    others = [first.addChildFn(square, number, Path.cwd()) for number in (2, 3)]
    first.addFollowOnFn(add, [job.rv() for job in (first, *others)], Path.cwd())
    with Toil(options) as toil:
        toil.start(first)
