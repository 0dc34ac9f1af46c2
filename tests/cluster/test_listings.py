"""Listings of any length are printed as they come."""

import json

LARGEST_ARRAY = "1-16777215"


def test_the_largest_array_is_listed_without_being_held(start_cluster):
    cluster = start_cluster(replicas=1, nodes=0)
    cluster.qsub("true", "-h", "-t", LARGEST_ARRAY)
    for command in ["qstat -t", "qstat -t -f", "qstat -t -x", "qselect", "waka jobs --members",
                    "waka jobs --members --json"]:
        printed = cluster.run("sh", "-c", f"/usr/bin/time -o peak -f %M {command} | head -c 9000")
        assert '"index": 2' in printed.stdout or "1[2]" in printed.stdout
        assert int((cluster.cwd / "peak").read_text().split()[-1]) < 400_000, command


def test_a_long_table_has_one_heading_and_every_row(start_cluster):
    cluster = start_cluster(replicas=1, nodes=0)
    cluster.qsub("true", "-t", "1-6000,6500", "-N", "wide")
    cluster.run("qhold 1[3-5] 1[5500]")
    cluster.run("qdel 1[7] 1[5999]")
    cluster.qsub("true", "-h", "-N", "w")
    heading, *rows = cluster.run("waka jobs --members").stdout.splitlines()
    listed = [index for index in [*range(1, 6001), 6500] if index not in (7, 5999)]
    assert [row.split()[0] for row in rows] == [f"1[{index}]" for index in listed] + ["2"]
    assert {row.index(" batch ") + 1 for row in rows} == {heading.index("CLASS")}
    held = [job["index"] for job in json.loads(cluster.run("waka jobs --members --json 1").stdout)
            if job["state"] == "held"]
    assert held == [3, 4, 5, 5500]


def test_any_number_of_jobs_may_be_named(start_cluster):
    cluster = start_cluster(replicas=1, nodes=0)
    cluster.qsub("true", "-h", "-t", "1-6000")
    members = [f"1[{index}]" for index in range(6000, 0, -1)]
    rows = cluster.run("qstat", *members).stdout.splitlines()[2:]
    assert [row.split(".")[0] for row in rows] == members
    cluster.run("qdel", *members[:1500])
    assert cluster.jobs()[1]["members"]["completed"] == 1500
    cluster.run("qdel all")
    assert cluster.run("waka", "wait", *members, status=1).stderr.count("\n") == 6000
