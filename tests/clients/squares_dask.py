"""Sums squares on dask workers, the second of which is submitted after the failover.

The argument names the kind of cluster.
"""

import sys
import time
from pathlib import Path

import dask_jobqueue
from dask.distributed import Client

kind = getattr(dask_jobqueue, sys.argv[1])
with kind(cores=1, memory="500MB", interface="lo", log_directory="logs",
          scheduler_options={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
          worker_extra_args=["--no-dashboard"]) as cluster, Client(cluster) as client:
    cluster.scale(jobs=1)
    client.wait_for_workers(1)
    Path("began").touch()
    while not Path("go").exists():
        time.sleep(0.1)
    cluster.scale(jobs=2)
    client.wait_for_workers(2)
    total = client.submit(sum, client.map(lambda number: number**2, range(100))).result()
    Path("result").write_text(f"{total} {len(client.nthreads())}")
