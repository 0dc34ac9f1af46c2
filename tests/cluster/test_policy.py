"""Limits and fairshare on real replicas."""
from harness import wait_until

CONFIG = """
FSPOLICY DEDICATEDPS
USERCFG[DEFAULT] MAXPROC=2
"""


def usage(cluster):
    return {row["kind"]: row["usage"] for row in cluster.json("waka fairshare")["credentials"]}


def test_limit_holds_and_usage_survives_a_restart(start_cluster):
    cluster = start_cluster(config=CONFIG)
    assert "MAXPROC" in cluster.run("qsub -l procs=3", stdin="true", status=None).stderr
    first, second = (cluster.qsub("sleep 600", "-l", "procs=2") for _ in range(2))
    cluster.wait_for_state(first, "running")
    wait_until(lambda: usage(cluster)["user"] > 0)
    [quota] = cluster.json("waka quota")
    assert (quota["name"], quota["used"], quota["hard"]) == ("MAXPROC", 2, 2)

    cluster.run("qdel", second, first)
    cluster.wait_for_all()
    before = usage(cluster)
    assert before["user"] > 0
    cluster.restart()
    assert usage(cluster) == before
