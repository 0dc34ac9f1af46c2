"""The configuration as replicated state."""

from concurrent.futures import ThreadPoolExecutor

from harness.protocol import Connection, status_of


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

    cluster.run("waka config apply site.cfg")
    limits.write_text("USERCFG[ann] MAXJOB=4\n")
    cluster.run("waka config apply /dev/stdin", stdin="USERCFG[ann] MAXJOB=5\n")
    assert "came from no file" in cluster.run("schedctl -R", status=1).stderr
    cluster.run("waka config apply limits.cfg")
    cluster.run("bash", "-c", "waka config apply <(cat limits.cfg)")
    assert "no change" in cluster.run("schedctl -R").stdout

    cluster.run("waka config apply -", stdin=shown)
    assert "MAXJOB=2" in cluster.run("showconfig").stdout
    assert "came from no file" in cluster.run("schedctl -R", status=1).stderr


def apply_directly(cluster, text, **conditions):
    """As a client that makes no check of its own."""
    with Connection.unix(cluster.via(cluster.leader())["WAKA_SERVER"]) as connection:
        connection.send(hello={})
        files = [{"name": "site.cfg", "text": text.encode()}]
        return connection.call(config={"apply": {"files": files}} | conditions)


def test_the_leader_itself_stops_accidents_and_settles_races(cluster):
    for text in "", "USERCFG[ann] MAXJOB=0\n", "CLASSCFG[c] REQUIREDGROUPSLIST=lab\n":
        assert status_of(apply_directly(cluster, text)) == "REFUSED"
    expected = {"number": cluster.json("waka config show")["version"]}
    with ThreadPoolExecutor(4) as racers:
        replies = racers.map(
            lambda n: apply_directly(cluster, f"DEFERCOUNT {n}\n", expected=expected), range(4))
    assert sorted(map(status_of, replies)) == ["OK"] + ["WRONG_STATE"] * 3


def test_a_half_written_file_is_not_applied(cluster):
    site, limits = cluster.cwd / "site.cfg", cluster.cwd / "limits.cfg"
    whole = "#INCLUDE limits.cfg\n" + "".join(f"USERCFG[u{n}] MAXPROC=128\n" for n in range(20))
    site.write_text(whole)
    limits.write_text("USERCFG[DEFAULT] MAXJOB=2\n")
    version = cluster.json("waka config apply site.cfg")["version"]

    for text, words in [(whole[:-2], "cut short"),
                        (whole + "USERCFG[ann] MAXJOB=1 \\\n", "cut short"),
                        (whole[:whole.index("USERCFG[u5]")], "6 settings would be left of 21")]:
        site.write_text(text)
        assert words in cluster.run("waka config apply site.cfg", status=1).stderr
        plan = cluster.json("waka config plan site.cfg", status=1)
        assert words in plan["refusal"] and (plan["version"], plan["changed"]) == (version, False)
    site.write_text(whole)
    limits.write_text("")
    assert "limits.cfg sets nothing" in cluster.run("waka config apply site.cfg", status=1).stderr

    limits.write_text("USERCFG[DEFAULT] MAXJOB=3")
    assert cluster.json("waka config apply site.cfg") == {"version": version + 1, "changed": True}
