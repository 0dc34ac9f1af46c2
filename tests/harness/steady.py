"""Users who go on working while something is done to the cluster."""

import itertools
import threading
import time
from typing import Any, Optional

from .cluster import Cluster
from .waiting import wait_until

RECORD = 'echo "$PBS_JOBNAME" >>"$PBS_O_WORKDIR/runs"\n'
AWAIT_GO = 'until [ -e "$PBS_O_WORKDIR/go" ]; do sleep 0.2; done\n'


class Steady:
    """Inside `with`, one job runs throughout and short ones are submitted one after another.

    `others` are the same cluster with other commands, which take turns with the first.
    """

    def __init__(self, cluster: Cluster, *others: Cluster, pause_s: float = 0.05) -> None:
        self.cluster = cluster
        self.clients = itertools.cycle((cluster, *others))
        self.pause_s = pause_s
        self.names: dict[int, str] = {}
        self.waits_s: list[float] = []
        self.failure: Optional[BaseException] = None
        self.stop = threading.Event()
        self.thread = threading.Thread(target=self.submit_steadily)

    def submit(self, name: str, script: str = RECORD) -> int:
        began = time.monotonic()
        job = next(self.clients).qsub(script, "-N", name, "-j", "oe", "-o", "/dev/null",
                                      "-l", "walltime=1:00:00")
        self.waits_s.append(time.monotonic() - began)
        assert job not in self.names
        self.names[job] = name
        return job

    def submit_steadily(self) -> None:
        try:
            while not self.stop.wait(self.pause_s):
                self.submit(f"short{len(self.names)}")
        except Exception as error:
            self.failure = error

    def __enter__(self) -> "Steady":
        self.long_job = self.submit("long", RECORD + AWAIT_GO)
        wait_until((self.cluster.cwd / "runs").exists, "the long job to start")
        self.thread.start()
        return self

    def __exit__(self, *exception: Any) -> None:
        self.stop.set()
        self.thread.join()

    def check(self) -> dict[int, dict[str, Any]]:
        """No request failed, and every job ran once and to its end. Returns the jobs."""
        assert self.failure is None, self.failure
        assert self.cluster.jobs()[self.long_job]["state"] == "running"
        (self.cluster.cwd / "go").touch()
        self.cluster.run("waka", "wait", *self.names)
        jobs = {job: record for job, record in self.cluster.jobs().items()
                if record["name"].startswith(("long", "short"))}
        assert {job: record["name"] for job, record in jobs.items()} == self.names
        assert {record["exit_status"] for record in jobs.values()} == {0}
        runs = (self.cluster.cwd / "runs").read_text().split()
        assert sorted(runs) == sorted(self.names.values())
        return jobs
