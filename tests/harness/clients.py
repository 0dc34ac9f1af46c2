"""Has a real, unmodified client do real work while the leader is killed.

Each job makes the file `began`, and then waits for `go`, which comes once the leader is dead. Every
workflow has more to submit or to ask after that.
"""

import shutil
import subprocess

import pytest

from .waiting import wait_until


def need(program):
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def run_through_failover(cluster, *words, restarted_nodes=()):
    log = cluster.cwd / "client.log"
    with log.open("w") as output:
        client = subprocess.Popen(words, cwd=cluster.cwd, stdin=subprocess.DEVNULL, stdout=output,
                                  stderr=output, env=cluster.env)
    try:
        wait_until(lambda: (cluster.cwd / "began").exists() or client.poll() is not None,
                   "the first job", timeout_s=180)
        assert client.poll() is None, log.read_text()
        for node in restarted_nodes:
            cluster.configure_agent(node)
        cluster.kill_replica(cluster.leader())
        (cluster.cwd / "go").touch()
        assert client.wait(240) == 0, log.read_text()
    finally:
        client.kill()
    return (cluster.cwd / "result").read_text().split()
