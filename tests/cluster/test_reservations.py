"""Reservations on a live cluster."""

LICENCES = """\
NODECFG[GLOBAL] GRES=acusim:4
CLASSCFG[urgent] PRIORITY=0
SRCFG[lic] HOSTLIST=n1 RESOURCES=gres:acusim:{tokens} TASKCOUNT=1 PERIOD=INFINITY CLASSLIST=urgent
"""


def submit(cluster, *flags):
    return cluster.qsub("sleep 600", "-l", "nodes=1,gres=acusim:1,walltime=1:00:00", *flags)


def running(cluster):
    return {number for number, job in cluster.jobs().items() if job["state"] == "running"}


def assert_reserved(cluster, replicas, tokens):
    for replica in replicas:
        report = cluster.run("mdiag -r", env=cluster.via(replica)).stdout
        assert f"Task Resources: acusim: {tokens}\n" in report


def test_licences_are_kept_and_an_edit_lasts(start_cluster):
    cluster = start_cluster(config=LICENCES.format(tokens=2))
    plain = [submit(cluster) for _ in range(4)]
    urgent = submit(cluster, "-q", "urgent")
    cluster.wait_for_state(urgent, "running")
    assert running(cluster) == {*plain[:2], urgent}
    assert_reserved(cluster, cluster.replicas(), 2)

    (cluster.cwd / "one.cfg").write_text(LICENCES.format(tokens=1))
    cluster.run("waka config apply one.cfg", env=cluster.via(cluster.followers()[0]))
    assert_reserved(cluster, cluster.replicas(), 1)
    cluster.wait_for_state(plain[2], "running")

    survivors = cluster.followers()
    cluster.kill_replica(cluster.leader())
    assert_reserved(cluster, survivors, 1)

    cluster.kill(*(f"replica-{replica}" for replica in survivors))
    cluster.restart()
    assert_reserved(cluster, cluster.replicas(), 1)
    assert running(cluster) == {*plain[:3], urgent}
    [reservation] = cluster.json("waka reservation show lic")
    assert [change["effect"].split()[1] for change in reservation["history"]] == [
        "acusim:2", "acusim:1"]


def test_setres_keeps_a_job_out_until_it_is_released(cluster):
    assert "'ann.1' created on 1 nodes" in cluster.run("setres -u ann -s now n1").stdout
    wide = cluster.qsub("true", "-l", "nodes=2:ppn=4")
    cluster.wait_for_state(cluster.qsub("true", "-l", "nodes=1:ppn=4,walltime=60"))
    cluster.kill_replica(cluster.leader())

    [reservation] = cluster.json("waka reservation list")
    assert (reservation["state"], reservation["acl"]) == ("active", ["USER==ann+"])
    assert [share["node"] for share in reservation["shares"]] == ["n1"]
    assert "ann.1" in cluster.run("showres").stdout
    assert cluster.jobs()[wide]["state"] == "queued"

    cluster.run("releaseres ann")
    assert cluster.wait_for_state(wide)["exit_status"] == 0
