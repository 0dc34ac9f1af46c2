"""Sums squares on an array of two engines, and signals them. The argument names the launcher."""

import signal
import sys
import time
from pathlib import Path

import ipyparallel

cluster = ipyparallel.Cluster(engines=sys.argv[1], n=2, controller_ip="127.0.0.1")
with cluster as client:
    engines = client[:]
    engines.execute("import signal; got = []; signal.signal(signal.SIGWINCH, "
                    "lambda number, frame: got.append(number))", block=True)
    Path("began").touch()
    while not Path("go").exists():
        time.sleep(0.1)
    cluster.signal_engines_sync(int(signal.SIGWINCH))
    while not all(engines["got"]):
        time.sleep(0.1)
    total = sum(engines.map_sync(lambda number: number**2, [1, 2, 3]))
Path("result").write_text(str(total))
