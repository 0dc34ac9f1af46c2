"""The configuration as replicated state."""


def test_versions_are_the_same_everywhere_and_outlive_the_leader(cluster):
    site = cluster.cwd / "site.cfg"
    site.write_text("#INCLUDE limits.cfg\nSRCFG[pool] USERLIST=ann HOSTLIST=n1,n9\n")
    limits = cluster.cwd / "limits.cfg"
    limits.write_text("USERCFG[ann] MAXJOB=2\n")
    assert "'n9' matches no node" in cluster.run("waka config check --live site.cfg").stdout

    follower = cluster.via(cluster.followers()[0])
    first = cluster.json("waka config apply site.cfg", env=follower)["version"]
    assert cluster.json("waka config apply site.cfg") == {"version": first, "changed": False}
    limits.write_text("USERCFG[ann] MAXJOB=3\n")
    cluster.run("schedctl -R", cwd="/")
    for replica in cluster.leader(), *cluster.followers():
        assert "MAXJOB=3" in cluster.run("showconfig", env=cluster.via(replica)).stdout

    cluster.kill_replica(cluster.leader())
    newest = cluster.json("waka config log")[0]
    assert newest["version"] == first + 1
    assert newest["diff"].endswith("-USERCFG[ann] MAXJOB=2\n+USERCFG[ann] MAXJOB=3\n")
    cluster.run(f"waka config rollback {first}")
    shown = cluster.run("waka config show").stdout
    assert "MAXJOB=2" in shown

    cluster.run("waka config apply -", stdin=shown)
    assert "MAXJOB=2" in cluster.run("showconfig").stdout
    assert "came from no file" in cluster.run("schedctl -R", status=1).stderr
