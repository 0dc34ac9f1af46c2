"""Steps in one job that has all of a node. The same scripts run on either system."""
import statistics

from systems import SLOTS, wait_until

NOW = "date +%s.%N"


def lines_from_job(system, body):
    """What a script prints, as numbers. It stops at the first command that fails."""
    script = system.directory.parent / f"{system.name}-steps.sh"
    output = script.with_suffix(".out")
    script.write_text(f"#!/bin/sh\nset -e\n{body}\necho done\n")
    # Not `sbatch --wait`, with which Slurm looks only every half minute.
    system.run("sbatch", "-n", SLOTS, "-o", output, "-e", output.with_suffix(".err"), script)
    wait_until(system.is_empty, interval_s=1)
    *lines, last = output.read_text().splitlines()
    if last != "done":
        raise RuntimeError(output.with_suffix(".err").read_text())
    return [[float(word) for word in line.split()] for line in lines]


def step_rate(system, at_once, count=1000):
    [[started], [ended]] = lines_from_job(
        system, f"{NOW}; seq {count} | xargs -n1 -P{at_once} srun -n1 --exact /bin/true; {NOW}")
    return count / (ended - started)


def wide_start_ms(system, count=15):
    """Each line has the time before srun, and then that at which each task ran."""
    rounds = lines_from_job(
        system, f"for i in $(seq {count}); do echo $({NOW}; srun -n{SLOTS} {NOW}); done")
    if any(len(times) != 1 + SLOTS for times in rounds):
        raise RuntimeError("a task did not run")
    return 1000 * statistics.median(max(times) - times[0] for times in rounds)


def measure(system):
    system.start()
    yield "1,000 one-task steps, one after another, per second", step_rate(system, 1)
    yield "1,000 one-task steps, 16 at a time, per second", step_rate(system, 16)
    yield f"A step of {SLOTS} tasks, from srun to the last task's start, ms", wide_start_ms(system)
