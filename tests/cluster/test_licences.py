"""Licences that are also used outside the cluster, and the example poller."""

from harness import ROOT, wait_until

POLLER = ROOT / "ops/examples/lmstat-poller"
CONFIG = "NODECFG[GLOBAL] GRES=matlab:10,simulink:2,cfd:64\n"

# In the form that `lmstat -a` prints. It is not from a real server.
LMSTAT = """\
Flexible License Manager status on Mon 3/1/2027 09:30

License server status: 27000@lic1
    License file(s) on lic1: /opt/flexlm/license.dat:

      lic1: license server UP (MASTER) v11.19.0

Vendor daemon status (on lic1):

       MLM: UP v11.19.0
Feature usage info:

Users of MATLAB:  (Total of 10 licenses issued;  Total of 7 licenses in use)

  "MATLAB" v44, vendor: MLM, expiry: 01-jan-2030
  floating license

    ann desk7 /dev/pts/1 (v44) (lic1/27000 101), start Mon 3/1 9:14
    bob n1.cluster.example /dev/tty (v44) (lic1/27000 202), start Mon 3/1 9:20, 3 licenses
    eve laptop laptop (v44) (lic1/27000 303), start Fri 2/26 16:02 (linger: 604800)
    2 RESERVATIONs for GROUP teachers (lic1/27000)
    dan desk9 /dev/pts/4 (v44) (lic1/27000 404) queued for 4 licenses

Users of Simulink_Toolbox:  (Total of 2 licenses issued;  Total of 1 license in use)

  "Simulink_Toolbox" v44, vendor: MLM, expiry: 01-jan-2030
  floating license

    ann desk7 /dev/pts/1 (v44) (lic1/27000 505), start Mon 3/1 9:15

Users of unwatched:  (Total of 5 licenses issued;  Total of 1 license in use)

    ann desk7 /dev/pts/1 (v1) (lic1/27000 606), start Mon 3/1 9:16

Users of viewer:  (Uncounted, node-locked)

Users of cfd:  (Total of 64 licenses issued;  Total of 0 licenses in use)
"""
DOWN = "Error getting status: Cannot connect to license server system. (-15,570:115)\n"


def outside(cluster):
    return {each["name"]: each["outside"] for each in cluster.json("waka licence list")}


def poll(cluster, output, *licences, status=0, **env):
    (cluster.cwd / "output").write_bytes(output.encode("latin-1"))
    lmstat = cluster.program("lmstat", '[ "$*" = "-a -c 27000@lic1" ] && cat output')
    env["LMSTAT"] = str(lmstat)
    return cluster.run(POLLER, "27000@lic1", *licences, env=env, status=status)


def test_the_poller_reports_what_is_not_the_jobs(start_cluster):
    cluster = start_cluster(replicas=1, config=CONFIG)
    cluster.wait_for_state(cluster.qsub("sleep 60", "-l", "nodes=n1,gres=matlab:4"), "running")
    licences = "matlab", "Simulink_Toolbox=simulink", "cfd"
    expected = {"matlab": 4, "simulink": 1, "cfd": 0}
    from_windows = LMSTAT.replace("eve laptop laptop", "Eve M\xfcller laptop a\"=(`'&")
    for output in LMSTAT, LMSTAT.replace("\n", "\r\n"), from_windows:
        cluster.run("waka licence report matlab=0 simulink=0 cfd=9")
        poll(cluster, output, *licences)
        assert outside(cluster) == expected

    assert "no count for matlab" in poll(cluster, DOWN, *licences, status=1).stderr
    assert outside(cluster) == expected
    cluster.run("waka licence report cfd=9")
    assert "no count for viewer" in poll(cluster, LMSTAT, "viewer", "cfd", status=1).stderr
    assert outside(cluster) == expected
    assert len(cluster.json("waka audit --kind licence")) == 3

    kept = LMSTAT.replace("    2 RESERVATIONs",
                          "\t1 RESERVATION for HOST_GROUP nodes (lic1/27000)\n\t1 RESERVATION")
    for reserved_for, count in ("", 4), ("nodes", 3), ("nodes, teachers", 2):
        poll(cluster, kept, "matlab", RESERVED_FOR=reserved_for)
        assert outside(cluster)["matlab"] == count


def test_a_report_outlasts_a_failover_and_then_expires(start_cluster):
    cluster = start_cluster(config=CONFIG)
    versions = cluster.json("waka config log")
    cluster.run("waka licence report matlab=8")
    job = cluster.qsub("true", "-l", "gres=matlab:3")
    cluster.kill_replica(cluster.leader())
    wait_until(lambda: "8 of 10 in use outside" in (cluster.jobs()[job]["reason"] or ""))

    cluster.run("waka licence report --valid 2 matlab=8")
    expires_s = cluster.json("waka licence list")[0]["expires_s"]
    assert cluster.wait_for_state(job)["started_s"] >= expires_s
    assert cluster.json("waka licence list")[0].items() >= {"outside": 0, "expired": True}.items()
    assert cluster.json("waka config log") == versions
