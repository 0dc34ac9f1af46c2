"""Real, unmodified clients do real work while the leader is killed. See docs/internals/testing.md.

Each job makes the file `began`, and then waits for `go`, which comes once the leader is dead. Every
workflow has more to submit or to ask after that.
"""

import getpass
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import wait_until

pytestmark = pytest.mark.clients
HERE = Path(__file__).parent


def need(program):
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def run_through_failover(cluster, *words, restarted_nodes=()):
    log = cluster.cwd / "client.log"
    with log.open("w") as output:
        client = subprocess.Popen(words, cwd=cluster.cwd, stdin=subprocess.DEVNULL, stdout=output,
                                  stderr=output, env=cluster.env | {"USER": getpass.getuser()})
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


def test_snakemake(cluster):
    assert run_through_failover(
        cluster, need("snakemake"), "--snakefile", HERE / "Snakefile", "--cluster", "qsub",
        "--jobs", "3") == ["14"]
    assert len(cluster.wait_for_all()) == 4


def test_batchtools(cluster):
    assert run_through_failover(cluster, need("Rscript"), HERE / "squares.R",
                                HERE / "torque.tmpl") == ["30"]
    assert len(cluster.wait_for_all()) == 4


def test_dask_jobqueue(cluster):
    python = os.environ.get("DASK_PYTHON") or pytest.skip("DASK_PYTHON is not set")
    assert run_through_failover(cluster, python, HERE / "squares.py") == ["328350", "2"]
    assert len(cluster.wait_for_all()) == 2


def test_open_mpi(cluster):
    """Version 4 or 5, whichever is on the PATH. Its nodes' agents are restarted too."""
    cluster.run(need("mpicc"), "-o", "ranks", HERE / "ranks.c")
    # A local cluster's nodes are names on one host, so Open MPI is kept to loopback.
    script = cluster.program("job", """
        export OMPI_MCA_oob_tcp_if_include=lo PRTE_MCA_prte_if_include=lo
        mpirun --allow-run-as-root --mca if_base_do_not_resolve 1 --mca btl tcp,self \\
        --mca btl_tcp_if_include lo --mca pml ob1 --bind-to none ./ranks > result""")
    assert run_through_failover(
        cluster, "qsub", "--wait", "-d", cluster.cwd, "-l", "nodes=2:ppn=2", script,
        restarted_nodes=["n1", "n2"]) == ["ranks", "6", "nodes", "2"]
