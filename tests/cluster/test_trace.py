"""The start of the KTH SP2 log (Lars Malinowsky, Parallel Workloads Archive), as real processes."""

import gzip
import math
import time
from collections import Counter, namedtuple
from itertools import islice

import pytest

from harness import shared_file

JOB_COUNT = 1000
NODES, PROCS = 10, 10
SUBMISSIONS_LAST_S = 120
KILL_AFTER_JOBS = {250, 500, 750}
# Starting a process takes as long as many minutes of the trace, and must not cost a job its life.
WALLTIME_MARGIN_S = 30

# A record's span lies inside the time for which the job held its processors.
SCRIPT = """echo $PBS_JOBNAME >>"$PBS_O_WORKDIR/starts"
start=$(date +%s%N)
sleep {run_s:.3f}
echo $PBS_JOBNAME $start $(date +%s%N) $(cat "$PBS_NODEFILE") >>"$PBS_O_WORKDIR/runs"
"""

Job = namedtuple("Job", "name submit_s run_s estimate_s procs")


def read_trace(path):
    with gzip.open(path, "rt", errors="replace") as lines:
        for fields in (line.split() for line in lines if line.strip() and line[0] != ";"):
            submit_s, run_s, estimate_s = int(fields[1]), int(fields[3]), int(fields[8])
            procs = int(fields[7]) if int(fields[7]) > 0 else int(fields[4])
            if submit_s >= 0 and run_s > 0 and estimate_s > 0 and 0 < procs <= NODES * PROCS:
                yield Job(f"kth{fields[0]}", submit_s, min(run_s, estimate_s), estimate_s, procs)


def peak_use(runs):
    """The most processors that were in use at once on any node."""
    changes = [(int(instant), sign, node) for _, start, end, *nodes in runs
               for instant, sign in ((start, 1), (end, -1)) for node in nodes]
    used, peak = Counter(), 0
    for _, sign, node in sorted(changes):
        used[node] += sign
        peak = max(peak, used[node])
    return peak


@pytest.mark.long
def test_kth_runs_exactly_once_through_three_failovers(start_cluster):
    trace = list(islice(read_trace(shared_file("traces/KTH-SP2-1996-2.swf.gz")), JOB_COUNT))
    scale = SUBMISSIONS_LAST_S / (trace[-1].submit_s - trace[0].submit_s)
    cluster = start_cluster(nodes=NODES, procs=PROCS)

    names = {}
    began = time.monotonic()
    for count, job in enumerate(trace, 1):
        time.sleep(max(0, began + (job.submit_s - trace[0].submit_s) * scale - time.monotonic()))
        walltime_s = math.ceil(job.estimate_s * scale) + WALLTIME_MARGIN_S
        script = SCRIPT.format(run_s=job.run_s * scale)
        resources = f"procs={job.procs},walltime={walltime_s}"
        names[cluster.qsub(script, "-N", job.name, "-l", resources)] = job.name
        if count in KILL_AFTER_JOBS:
            cluster.restart()
            cluster.kill_replica(cluster.leader())

    jobs = cluster.wait_for_all(timeout_s=900)
    assert len(names) == JOB_COUNT
    assert {id: job["name"] for id, job in jobs.items()} == names
    assert {job["exit_status"] for job in jobs.values()} == {0}
    assert sorted((cluster.cwd / "starts").read_text().split()) == sorted(names.values())
    runs = [line.split() for line in (cluster.cwd / "runs").read_text().splitlines()]
    assert sorted((run[0], len(run[3:])) for run in runs) == sorted(
        (job.name, job.procs) for job in trace)
    assert peak_use(runs) == PROCS
