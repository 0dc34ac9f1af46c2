"""Sums squares with submitit: an array, a job that checkpoints and requeues itself, and one of
two tasks on each of two nodes."""

import time
from pathlib import Path

import submitit


def square(number):
    Path("began").touch()
    while not Path("go").exists():
        time.sleep(0.1)
    return number**2


class Interrupted(submitit.helpers.Checkpointable):
    """Returns only from its second run, with what the first had worked out."""
    total = None

    def __call__(self, number):
        if self.total is None:
            self.total = number**2
            Path("interruptible").touch()
            time.sleep(600)
        return self.total


def place():
    job = submitit.JobEnvironment()
    return f"{job.global_rank}:{job.local_rank}:{job.node}"


executor = submitit.AutoExecutor(folder="logs", cluster="slurm")
executor.update_parameters(timeout_min=60)
total = sum(job.result() for job in executor.map_array(square, [1, 2, 3]))

interrupted = executor.submit(Interrupted(), 4)
while not Path("interruptible").exists():
    time.sleep(0.1)
interrupted._interrupt()  # Its documented way to try out preemption: scancel --signal USR2.
total += interrupted.result()

executor.update_parameters(nodes=2, tasks_per_node=2)
spread = executor.submit(place)
places = spread.results()
while spread.watcher.get_state(spread.job_id, mode="force") != "COMPLETED":
    time.sleep(0.5)
Path("result").write_text(" ".join([str(total), *places]))
