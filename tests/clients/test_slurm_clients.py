"""Real clients, through Slurm's commands."""

from pathlib import Path

import pytest

from harness.clients import need, run_through_failover

pytestmark = pytest.mark.clients
HERE = Path(__file__).parent
DEBIAN_PYTHON = "/usr/bin/python3"
MPIS = ["mpich", "openmpi"]


def states(cluster):
    """Of every job, once all have ended."""
    cluster.wait_for_all()
    listed = cluster.run("sacct -X -n -P -S 1970-01-02 -o State").stdout
    return sorted(line.split()[0] for line in listed.splitlines())


def test_submitit(cluster, conda_bin):
    assert run_through_failover(cluster, conda_bin / "python", HERE / "squares_submitit.py") == [
        "30", "0:0:0", "1:1:0", "2:0:1", "3:1:1"]
    assert states(cluster) == ["COMPLETED"] * 5


def test_parsl(cluster, conda_bin):
    cluster.env["PATH"] += f":{conda_bin}"
    assert run_through_failover(cluster, conda_bin / "python", HERE / "squares_parsl.py",
                                "SlurmProvider") == ["14"]
    assert states(cluster) == ["CANCELLED"]


def test_dask_jobqueue(cluster, conda_bin):
    assert run_through_failover(cluster, conda_bin / "python", HERE / "squares_dask.py",
                                "SLURMCluster") == ["328350", "2"]
    assert len(states(cluster)) == 2


def test_toil(cluster):
    need("toil")
    assert run_through_failover(cluster, DEBIAN_PYTHON, HERE / "squares_toil.py") == ["14"]
    assert states(cluster).count("FAILED") == 1


def test_batchtools(cluster):
    """With the template that it comes with."""
    assert run_through_failover(cluster, need("Rscript"), HERE / "squares_batchtools.R", "Slurm",
                                "slurm-simple") == ["30"]
    assert states(cluster) == ["COMPLETED"] * 4


def test_clustermq(cluster, conda_bin):
    cluster.env["PATH"] = cluster.env["PATH"].replace(":", f":{conda_bin}:", 1)
    assert run_through_failover(cluster, conda_bin / "Rscript", HERE / "squares_clustermq.R",
                                "slurm") == ["30"]
    assert len(states(cluster)) == 4


@pytest.fixture
def four_nodes(start_cluster, private_etc):
    """They are names on one host, so Open MPI is kept to loopback, and off shared memory."""
    (private_etc / "hosts").write_text("127.0.0.1 login localhost\n" + "".join(
        f"127.0.0.{number + 1} n{number}\n" for number in (1, 2, 3, 4)))
    cluster = start_cluster(nodes=4, procs=2)
    cluster.env |= {"OMPI_MCA_btl": "tcp,self", "OMPI_MCA_btl_tcp_if_include": "lo",
                    "OMPI_MCA_oob_tcp_if_include": "lo", "OMPI_MCA_if_base_do_not_resolve": "1",
                    "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    return cluster


def compile_ranks(cluster, mpi):
    cluster.run(need(f"mpicc.{mpi}"), "-o", "ranks", HERE / "ranks.c")


def batch(*options, script):
    return "sbatch", "--wait", "-o", "/dev/null", "-e", "client.log", *options, "--wrap", script


@pytest.mark.parametrize("launcher", ["srun", "mpirun.{mpi}"])
@pytest.mark.parametrize("mpi", MPIS)
def test_mpi_on_four_nodes(four_nodes, mpi, launcher):
    """The second program starts just after the leader has died."""
    compile_ranks(four_nodes, mpi)
    line = f"{launcher.format(mpi=mpi)} ./ranks >> result"
    assert run_through_failover(
        four_nodes, *batch("-N4", "--ntasks-per-node=2", script=f"{line} && {line}")
    ) == ["ranks", "28", "nodes", "12"] * 2


@pytest.mark.parametrize("mpi", MPIS)
def test_mpi_in_other_shapes_and_with_failing_ranks(four_nodes, mpi):
    compile_ranks(four_nodes, mpi)
    (four_nodes.cwd / "go").touch()
    for shape, sums in [("-n1", "0 nodes 0"), ("-N3 -n5 -m cyclic", "10 nodes 4"),
                        ("-N2 -n4 --mpi=pmi2", "6 nodes 2"), ("-N2 -n4 --mpi=pmix", "6 nodes 2")]:
        assert four_nodes.run(f"salloc -N4 -n8 srun {shape} ./ranks").stdout == f"ranks {sums}\n"
    # Open MPI then asks for each address when it needs it.
    assert four_nodes.run("srun -N2 -n4 ./ranks", env={
        "OMPI_MCA_pmix_base_async_modex": "1", "OMPI_MCA_pmix_base_collect_data": "0"}
    ).stdout == "ranks 6 nodes 2\n"

    for way, status, reason in [
            ("./ranks abort", 7, "task 1 called MPI_Abort with code 7"),
            ("./ranks crash", 137, "task 1 ended with status 137 before MPI_Finalize"),
            ("./ranks leave", 1, "task 1 ended with status 0 before MPI_Finalize"),
            ("sh -c '[ $SLURM_PROCID = 1 ] && exit 3; exec ./ranks'", 3,
             "task 1 ended with status 3 before MPI_Init")]:
        assert reason in four_nodes.run(f"srun -N2 -n2 {way}", status=status).stderr


@pytest.mark.parametrize("launcher", [
    DEBIAN_PYTHON,
    # Without -r and -t, the torchrun of Debian 12 fails on its own Python.
    "sh -c 'torchrun -r1 -t1 --nnodes=2 --node_rank=$SLURM_NODEID --master_addr=$MASTER_ADDR $0'"],
    ids=["srun", "torchrun"])
def test_torch_distributed(four_nodes, launcher):
    need("torchrun")
    script = f"""export MASTER_ADDR=$(scontrol show hostnames | head -1) MASTER_PORT=29500
        GLOO_SOCKET_IFNAME=lo srun {launcher} {HERE}/train_torch.py"""
    assert run_through_failover(four_nodes, *batch("-w", "n1,n2", "-N2", "-n2", script=script)) == [
        "3.00", "n1", "n2"]
