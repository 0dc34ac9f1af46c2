"""`qalter` changes only what it names, also in a job that no command line described."""

from harness.protocol import Connection, status_of

CHUNK = {"count": 2, "features": ["fast"],
         "unit": {"procs": 4, "memory_mb": 100, "gres": [{"name": "gpus", "count": 1}]}}
CONFIG = "CLASSCFG[other] PRIORITY=1\nNODECFG[GLOBAL] GRES=lic:4\nUSERCFG[DEFAULT] QLIST=high\n"


def test_a_job_from_the_protocol_keeps_what_is_not_named(start_cluster):
    cluster = start_cluster(replicas=1, config=CONFIG)
    spec = {"chunks": [CHUNK], "tokens": [{"name": "lic", "count": 2}], "qos": "high",
            "walltime_s": 600}
    for options, changed in [
        ("-l mem=1gb", {"memory_mb": 512}),
        ("-l gpus=2", {"gres": {"gpus": 2}}),
        ("-l feature=big", {"features": ["big"]}),
        ("-l nodes=4:ppn=2", {"count": 4, "procs": 2, "memory_mb": 50}),
        ("-q other", {}),
        ("-W depend=afterany:1", {}),
    ]:
        with Connection.unix(cluster.via(1)["WAKA_SERVER"]).send(hello={}) as link:
            reply = link.call(job={"submit": {"spec": spec, "script": b"true\n", "held": True}})
        assert status_of(reply) == "OK", reply.message
        job = reply.job.submit.id
        before = cluster.jobs()[job]
        cluster.run(f"qalter {options} {job}")
        after = cluster.jobs()[job]
        assert after["chunks"] == [before["chunks"][0] | changed], options
        assert (after["tokens"], after["qos"], after["walltime_s"]) == ({"lic": 2}, "high", 600)


def test_a_range_of_members_past_the_limit_is_refused_whole(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    array = cluster.qsub("true", "-h", "-t", "0-16777214", "-N", "old")
    said = cluster.run("qalter", "-N", "new", f"{array}[1000-16777214]", status=1).stderr
    assert "so none was" in said
    assert "Job_Name = old" in cluster.run("qstat", "-f", f"{array}[1000]").stdout


def test_a_range_that_is_refused_halfway_says_where(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1, config="CLASSCFG[short] MAX.WCLIMIT=600\n")
    array = cluster.qsub("true", "-h", "-t", "1-4")
    cluster.run("qalter", "-q", "short", "-l", "walltime=60", f"{array}[3]")
    said = cluster.run("qalter", "-l", "walltime=900", f"{array}[1-4]", status=1).stderr
    assert f"before {array}[3] were altered" in said and "MAX.WCLIMIT" in said


def test_a_request_keeps_its_meaning_when_a_part_of_it_changes(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    for submitted, altered, chunks in [
        ("-l nodes=1:ppn=2,pmem=1gb", "-l nodes=2:ppn=4", [(2, 4, 4096, {})]),
        ("-l nodes=1:ppn=2,mem=1gb", "-l procs=4", [(4, 1, 256, {})]),
        ("-l nodes=1:ppn=2,mem=1gb", "-l nodes=2:ppn=4,pmem=100mb", [(2, 4, 512, {})]),
        ("-l nodes=1:ppn=2:gpus=1", "-l nodes=2:ppn=2", [(2, 2, 0, {})]),
        ("-l select=2:mem=8gb:ngpus=1", "-l mem=2gb,gpus=2", [(2, 1, 1024, {"gpus": 2})]),
        ("-l nodes=2,gres=gpus:2", "-l gpus=0", [(2, 1, 0, {})]),
        ("--tasks 4 --procs-per-task 2", "--tasks 6", [(6, 2, 0, {})]),
        ("-l nodes=2:ppn=4", "--tasks 6", [(2, 3, 0, {})]),
        ("-l nodes=2:ppn=2:gpus=1", "--nodes 3", [(3, 2, 0, {"gpus": 1})]),
        ("-l nodes=2:ppn=2:gpus=1", "--procs-per-task 4", [(2, 8, 0, {"gpus": 1})]),
        ("-l select=2:ncpus=4:mem=1gb", "--tasks 3", [(3, 4, 1024, {})]),
        ("-l select=2:ncpus=2:mem=1gb:ngpus=1", "--nodes 1 --tasks 2",
         [(1, 4, 2048, {"gpus": 2})]),
        ("-N plain", "--tasks 3", [(3, 1, 0, {})]),
        ("--tasks 4 -l gpus=1", "--nodes 2 -l gpus=2", [(2, 2, 0, {"gpus": 2})]),
        ("--tasks 2 --memory-per-task 1gb", "--tasks 4 --tasks-per-node 2", [(2, 2, 2048, {})]),
    ]:
        job = cluster.json(f"waka submit --hold {submitted}", stdin="true")["id"]
        cluster.run(f"waka alter {altered} {job}")
        assert [(chunk["count"], chunk["procs"], chunk["memory_mb"], chunk["gres"])
                for chunk in cluster.jobs()[job]["chunks"]] == chunks, submitted


def test_a_change_of_size_with_two_readings_is_refused(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    for submitted, command, said in [
        ("--tasks 4 -l gpus=1", "waka alter --nodes 2", "for each task or for each node"),
        ("-l nodes=2:ppn=2+1", "waka alter --tasks 3", "any part"),
        ("-l nodes=2:ppn=2", "waka alter --tasks 6", "at most 2"),
        ("-l nodes=2:ppn=2:gpus=1", "qalter -l procs=3", "would drop"),
        ("-l nodes=2:roomy", "waka gridengine qalter -pe smp 3", "would drop"),
        ("-l nodes=2", "qalter -pe smp 3", "waka gridengine qalter"),
    ]:
        job = cluster.json(f"waka submit --hold {submitted}", stdin="true")["id"]
        before = cluster.jobs()[job]
        assert said in cluster.run(f"{command} {job}", status=None).stderr, command
        assert cluster.jobs()[job] == before


def test_generic_resources_are_joined_by_colons_and_replaced(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1, config="NODECFG[GLOBAL] GRES=a:4,b:4,c:4\n")
    for submitted, tokens in [("-l gres=a:b", {"a": 1, "b": 1}), ("-l gres=a:2", {"a": 2}),
                              ("-W x=GRES:a:b:2", {"a": 1, "b": 2}),
                              ("-l gres=a:b:c", {"a": 1, "b": 1, "c": 1})]:
        job = cluster.qsub("true", "-h", *submitted.split())
        assert cluster.jobs()[job]["tokens"] == tokens
        cluster.run(f"qalter -l gres=c:3 {job}")
        assert cluster.jobs()[job]["tokens"] == {"c": 3}
        assert "Resource_List.gres = c:3\n" in cluster.run(f"qstat -f {job}").stdout


def test_an_alteration_warns_only_of_what_it_changes(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    job = cluster.qsub("true", "-h", "-m", "e", "-pe", "smp", "999", "-l", "feature=a")
    assert cluster.run(f"qalter -N new {job}").stderr == ""
    assert "PE stays" in cluster.run(f"waka gridengine qalter -pe mpi 3 -l feature=b {job}").stderr
    assert cluster.jobs()[job]["chunks"][0]["features"] == ["b"]


def test_a_patch_changes_only_the_fields_that_it_names(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    job = cluster.qsub("true", "-h", "-A", "lab", "-l", "nodes=2,pmem=1gb")
    with Connection.unix(cluster.via(1)["WAKA_SERVER"]).send(hello={}) as link:
        def patch(*fields, **spec):
            return status_of(link.call(job={"alter": {"id": job, "spec": spec, "fields": fields}}))

        before = cluster.jobs()[job]
        assert patch("name", name="new", account="ignored") == "OK"
        assert patch("walltime_s", walltime_s=60) == "OK"
        assert cluster.jobs()[job] == before | {"name": "new", "walltime_s": 60}
        assert patch("group", group="wheel") == patch("user", user="bob") == "INVALID"
        assert patch("name", name="a\n") == "INVALID"
        assert patch("request", request={"tasks": 3}) == "WRONG_STATE"
        assert patch("request", request={"tasks": 2 ** 31}, revision=2) == "INVALID"
        assert patch("request", request={"tasks": 3}, revision=2) == "OK"
    assert cluster.jobs()[job]["procs"] == 3


def test_a_comment_is_kept_shown_and_changed_until_the_job_ends(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    assert "comment      run 4" in cluster.run("waka submit --check --comment 'run 4'").stdout
    job = cluster.json("waka submit --comment 'run 4, <ü>'", stdin="sleep 60")["id"]
    assert cluster.wait_for_state(job, "running")["comment"] == "run 4, <ü>"
    for command, comment in [("waka alter --comment ''", None), ("mjobctl -m comment=a", "a"),
                             ("qalter -W 'comment=b, c'", "b, c")]:
        cluster.run(f"{command} {job}")
        assert cluster.jobs()[job]["comment"] == comment
    assert "    comment = b, c\n" in cluster.run("qstat -f").stdout
    said = cluster.run("waka", "alter", "--comment", "x" * 1001, job, status=1).stderr
    assert "longer than the limit of 1000" in said
