"""Sums squares on Parsl's workers. The argument names its provider."""

import sys
import time
from pathlib import Path

import parsl
from parsl.executors import HighThroughputExecutor
from parsl.jobs.states import JobState
from parsl.launchers import SimpleLauncher, SrunLauncher


@parsl.python_app
def square(number):
    return number**2


options = {"launcher": SimpleLauncher()}
if sys.argv[1] == "SlurmProvider":
    options = {"launcher": SrunLauncher(), "nodes_per_block": 2}
provider = getattr(parsl.providers, sys.argv[1])(
    worker_init=f"PATH={Path(sys.executable).parent}:$PATH", **options)
executor = HighThroughputExecutor(address="127.0.0.1", max_workers_per_node=1, provider=provider)
with parsl.load(parsl.Config(executors=[executor])):
    total = square(1).result()
    Path("began").touch()
    while not Path("go").exists():
        time.sleep(0.1)
    total += sum(square(number).result() for number in (2, 3))
    [status] = provider.status(list(provider.resources))
    assert status.state == JobState.RUNNING, status
Path("result").write_text(str(total))
