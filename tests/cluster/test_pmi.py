"""What a step offers to MPI programs. Real ones run in tests/clients."""

import pytest

from harness import BUILD, wait_until

# `ask REQUEST` sets `reply`.
PMI1 = """ask() { echo "cmd=$*" >&$PMI_FD; read -r reply <&$PMI_FD; }
    ask init pmi_version=1 pmi_subversion=1
    """


@pytest.fixture
def cluster(start_cluster):
    return start_cluster(replicas=1, nodes=3, procs=2)


def srun(cluster, options, script, **more):
    return cluster.run("srun", *options.split(), "bash", "-c", script, **more)


def sorted_lines(result):
    return sorted(result.stdout.splitlines())


def test_pmi1(cluster):
    ring = PMI1 + """
        for round in a b; do
            ask put kvsname=any key=$round$PMI_RANK value=$round on $SLURM_NODEID
            ask barrier_in
            ask get kvsname=any key=$round$(((PMI_RANK + 1) % PMI_SIZE))
            heard="$heard, ${reply#*value=}"
        done
        ask get kvsname=any key=PMI_process_mapping; mapping=${reply#*value=}
        ask get kvsname=any key=absent; absent=$reply
        ask finalize
        case $absent in *rc=-1*) echo "$PMI_RANK$heard $mapping"; esac"""
    uneven = cluster.run(*"salloc -N3 -n6 srun -n5 bash -c".split(), ring)
    block = "(vector,(0,2,2),(2,1,1))"
    assert sorted_lines(uneven) == [
        f"{rank}, a on {node}, b on {node} {block}"
        for rank, node in enumerate([0, 1, 1, 2, 0])]
    assert sorted_lines(srun(cluster, "-N3 -n6 -m cyclic", ring))[2] == (
        "2, a on 0, b on 0 (vector,(0,3,1))")

    # The others would wait in the barrier for ever.
    for mishap, status, reason in [
            ("exit 3", 3, "task 2 ended with status 3 before MPI_Init"),
            (PMI1 + "kill -KILL $$", 137, "task 2 ended with status 137 before MPI_Finalize"),
            (PMI1 + "exit 0", 1, "task 2 ended with status 0 before MPI_Finalize"),
            (PMI1 + "ask abort exitcode=256", 1, "task 2 called MPI_Abort with code 256"),
            ("echo hello >&$PMI_FD; exec sleep 600", 1, 'task 2 wrote "hello" to PMI_FD'),
            ("head -c 9000 /dev/zero >&$PMI_FD; exec sleep 600", 1, "a line of over 4096 bytes")]:
        script = f"if [ $PMI_RANK = 2 ]; then {mishap}; fi; {PMI1} ask barrier_in"
        assert reason in srun(cluster, "-N3 -n3", script, status=status).stderr

    # A rank that has finalized may leave, and fail, while another goes on.
    late = PMI1 + """ask barrier_in; ask finalize
        [ $PMI_RANK = 0 ] && echo $$ > pid && exit 4
        until [ -s pid ] && [ ! -e /proc/$(cat pid) ]; do sleep 0.05; done; echo finished"""
    assert srun(cluster, "-N2 -n2", late, status=4).stdout == "finished\n"


def test_cancelled_ranks_have_time_to_save_their_work(cluster):
    rank = cluster.program("rank", "")
    rank.write_text("#!/bin/bash\n" + PMI1 + """
        [ $PMI_RANK = 0 ] && trap 'sleep 2; touch saved; exit' TERM
        ask barrier_in; touch began$PMI_RANK; sleep 600 & wait""")
    job = cluster.run(f"sbatch --parsable -N2 --wrap 'trap : TERM; srun {rank}'").stdout.strip()
    wait_until(lambda: len(list(cluster.cwd.glob("began*"))) == 2, "both ranks")
    cluster.run("waka", "cancel", job)
    cluster.wait_for_state(int(job))
    assert (cluster.cwd / "saved").exists()


def test_pmix(cluster):
    (cluster.cwd / "client").symlink_to(BUILD / "tests" / "pmix-client")
    for way in "collect", "ask":
        assert sorted_lines(cluster.run(f"srun -N2 -n4 ./client {way}")) == [
            "0 4 0 0", "1 4 1 1", "2 4 0 1", "3 4 1 0"]
    assert "task 1 called MPI_Abort with code 9" in cluster.run("srun -N2 -n2 ./client abort",
                                                                status=9).stderr

    # Only a step that uses libpmix loads it. One who does not know the namespace is hung up on.
    stranger = "exec 5<>/dev/tcp/127.0.0.1/${PMIX_SERVER_URI2##*:}; echo waka.1.0 >&5; cat <&5"
    loaded = "grep -c -m1 libpmix /proc/$PPID/maps || true"
    script = f"{stranger}; {loaded}; ./client; {loaded}"
    assert srun(cluster, "-n1", script).stdout == "0\n0 1 0 0\n1\n"


def test_a_steps_variables_reach_no_other_step_or_job(cluster):
    count = cluster.program("count", "env | grep -c -E '^PMIX?_'; true")
    script = f"""{count}; srun --overlap --mpi=none {count}
        sbatch -Q --wait -o batch.out {count}; cat batch.out"""
    assert srun(cluster, "-n1", script, env={"PMIX_MCA_own": "1"}).stdout.split() == [
        "14", "1", "1"]
