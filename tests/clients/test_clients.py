"""Real clients, through the commands of Torque, Moab and Grid Engine."""

from pathlib import Path

import pytest

from harness.clients import need, run_through_failover

pytestmark = pytest.mark.clients
HERE = Path(__file__).parent


def choose_dialect(cluster, client_option):
    """Clients' names for Grid Engine all say so."""
    if any(name in client_option.upper() for name in ("SGE", "GRIDENGINE")):
        cluster.env["WAKA_DIALECT"] = "gridengine"


def test_snakemake(cluster):
    assert run_through_failover(
        cluster, need("snakemake"), "--snakefile", HERE / "Snakefile", "--cluster", "qsub",
        "--jobs", "3") == ["14"]
    assert len(cluster.wait_for_all()) == 4


@pytest.mark.parametrize("scheduler", ["TORQUE", "SGE"])
def test_batchtools(cluster, scheduler):
    choose_dialect(cluster, scheduler)
    assert run_through_failover(cluster, need("Rscript"), HERE / "squares_batchtools.R", scheduler,
                                HERE / f"{scheduler.lower()}.tmpl") == ["30"]
    assert len(cluster.wait_for_all()) == 4


@pytest.mark.parametrize("kind", ["PBSCluster", "MoabCluster", "SGECluster"])
def test_dask_jobqueue(cluster, conda_bin, kind):
    choose_dialect(cluster, kind)
    assert run_through_failover(cluster, conda_bin / "python", HERE / "squares_dask.py",
                                kind) == ["328350", "2"]
    assert len(cluster.wait_for_all()) == 2


@pytest.mark.parametrize("provider", ["TorqueProvider", "PBSProProvider", "GridEngineProvider"])
def test_parsl(cluster, conda_bin, provider):
    choose_dialect(cluster, provider)
    cluster.env["PATH"] += f":{conda_bin}"
    assert run_through_failover(cluster, conda_bin / "python", HERE / "squares_parsl.py",
                                provider) == ["14"]
    assert [job["outcome"] for job in cluster.wait_for_all().values()] == ["cancelled"]


@pytest.mark.parametrize("launcher", ["pbs", "sge"])
def test_ipyparallel(cluster, conda_bin, launcher):
    choose_dialect(cluster, launcher)
    assert run_through_failover(cluster, conda_bin / "python", HERE / "squares_ipyparallel.py",
                                launcher) == ["14"]
    assert len(cluster.wait_for_all()) == 1


def test_signac_flow(cluster, conda_bin):
    assert run_through_failover(cluster, conda_bin / "python",
                                HERE / "squares_signac.py") == ["14"]
    assert len(cluster.wait_for_all()) == 3


@pytest.mark.parametrize("scheduler", ["pbs", "sge"])
def test_clustermq(cluster, conda_bin, home, scheduler):
    """Its template for PBS passes on no environment, so the login profile must find R."""
    choose_dialect(cluster, scheduler)
    (home / ".profile").write_text(f"PATH={conda_bin}:$PATH\n")
    cluster.env["PATH"] = cluster.env["PATH"].replace(":", f":{conda_bin}:", 1)
    assert run_through_failover(cluster, conda_bin / "Rscript", HERE / "squares_clustermq.R",
                                scheduler) == ["30"]
    assert len(cluster.wait_for_all()) == 2


def test_gnu_parallel(cluster, conda_bin):
    work = cluster.program("work", """touch began; until [ -e go ]; do sleep 0.1; done
        echo $PBS_NODENUM""")
    script = cluster.program("job", f"""
        {conda_bin}/parallel --ssh waka-rsh --sshloginfile $PBS_NODEFILE --jobs 1 \\
        --workdir $PWD {work} ::: a b c d | sort -u > result""")
    assert run_through_failover(cluster, "qsub", "--wait", "-d", cluster.cwd, "-l",
                                "nodes=n1+n2", script) == ["0", "1"]


def test_open_mpi(cluster):
    """Version 4 or 5, whichever is on the PATH. Its nodes' agents are restarted too."""
    cluster.run(need("mpicc"), "-o", "ranks", HERE / "ranks.c")
    # A local cluster's nodes are names on one host, so Open MPI is kept to loopback.
    script = cluster.program("job", """
        export OMPI_MCA_oob_tcp_if_include=lo PRTE_MCA_prte_if_include=lo
        mpirun --allow-run-as-root --mca if_base_do_not_resolve 1 --mca btl tcp,self \\
        --mca btl_tcp_if_include lo --mca pml ob1 ./ranks > result""")
    assert run_through_failover(
        cluster, "qsub", "--wait", "-d", cluster.cwd, "-l", "nodes=2:ppn=2", script,
        restarted_nodes=["n1", "n2"]) == ["ranks", "6", "nodes", "2"]


@pytest.mark.parametrize("mpi, options", [
    ("openmpi", "--allow-run-as-root --mca if_base_do_not_resolve 1 --mca oob_tcp_if_include lo "
                "-x COLOUR"),
    ("mpich", "")])
def test_each_rank_has_its_own_nodes_variables(cluster, private_etc, mpi, options):
    """With no ssh, no node that vouches, and no word about hosts or launchers."""
    (private_etc / "hosts").write_text("127.0.0.1 login localhost\n127.0.0.2 n1\n127.0.0.3 n2\n")
    cluster.stop_vouching("n1", "n2")
    cluster.configure_agent("n1", gres="gpus=2")
    cluster.configure_agent("n2", gres="gpus=2")
    cluster.wait_for_state(cluster.qsub("sleep 600", "-l", "nodes=n2:gpus=1"), "running")
    rank = cluster.program("rank", """
        [ -d $TMPDIR ] && echo $PBS_NODENUM $CUDA_VISIBLE_DEVICES $COLOUR $TMPDIR""")
    job = cluster.qsub(f"export COLOUR=blue; {need(f'mpirun.{mpi}')} {options} {rank}",
                       "-e", "errors", "-o", "result", "-l", "nodes=n1:gpus=1+n2:gpus=1")
    assert cluster.wait_for_state(job)["exit_status"] == 0, (cluster.cwd / "errors").read_text()
    first, second = sorted(line.split() for line in (cluster.cwd / "result").open())
    assert (first[:3], second[:3]) == (["0", "0", "blue"], ["1", "1", "blue"])
    assert first[3] != second[3]


def test_mpich(cluster, private_etc):
    (private_etc / "hosts").write_text("127.0.0.1 login localhost\n127.0.0.2 n1\n127.0.0.3 n2\n")
    cluster.run(need("mpicc.mpich"), "-o", "ranks", HERE / "ranks.c")
    script = cluster.program("job", "mpirun.mpich ./ranks > result")
    assert run_through_failover(cluster, "qsub", "--wait", "-d", cluster.cwd, "-l",
                                "nodes=n1:ppn=2+n2:ppn=2", script) == ["ranks", "6", "nodes", "2"]
