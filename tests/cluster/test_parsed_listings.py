"""The XML and JSON of qstat and showq, read as the tools that depend on them do."""

import getpass
import json
from xml.etree import ElementTree

import pytest

from harness import wait_until

USER = getpass.getuser()
MARKUP = "a<b>&\"c'\uffff"


@pytest.fixture
def site(start_cluster):
    return start_cluster(replicas=1, nodes=1, procs=1)


def showq(site, *options):
    data = ElementTree.fromstring(site.run("showq", "--xml", *options).stdout)
    assert all(int(queue.get("count")) == len(queue) for queue in data.iter("queue"))
    return {queue.get("option"): [job.attrib for job in queue] for queue in data.iter("queue")}


def pro_jobs(site, *words, status=0):
    return json.loads(site.run("qstat", "-f", "-F", "json", *words, status=status).stdout)["Jobs"]


def test_nothing_to_list_is_still_a_document(site):
    for command in ("qstat -x", f"qstat -fx -u {USER}", "qstat -x batch"):
        assert site.run(command).stdout == "<Data></Data>\n"
    assert site.run("qstat -x 9", status=153).stdout == "<Data></Data>\n"
    assert pro_jobs(site) == pro_jobs(site, "-x", 9, status=153) == {}
    assert showq(site) == {"active": [], "eligible": [], "blocked": []}


def test_jobs_in_each_state_and_their_text(site):
    site.wait_for_state(site.qsub("exit 3"))
    site.wait_for_state(site.qsub("sleep 100", "-N", MARKUP), "running")
    site.qsub("true", "-l", "walltime=60")
    site.qsub("true", "-h")
    queues = showq(site, "-w", f"user={USER}")
    assert {name: [(job["JobID"], job["State"]) for job in jobs]
            for name, jobs in queues.items()} == {
        "active": [("2", "Running")], "eligible": [("3", "Idle")], "blocked": [("4", "UserHold")]}
    assert queues["active"][0]["JobName"] == MARKUP.replace("\uffff", "?")
    assert showq(site, "-c")["completed"][0]["CompletionCode"] == "3"
    assert not any(showq(site, "-w", "user=nobody").values())

    [job] = ElementTree.fromstring(site.run("qstat -x 2").stdout)
    assert job.findtext("Job_Name") == MARKUP.replace("\uffff", "?")

    assert list(pro_jobs(site)) == ["2.local", "3.local", "4.local"]
    jobs = pro_jobs(site, "-x", "1.local", "2.local", "3.local")
    assert [job["job_state"] for job in jobs.values()] == ["F", "R", "Q"]
    assert (jobs["1.local"]["Exit_status"], jobs["2.local"]["Job_Name"]) == (3, MARKUP)
    assert jobs["3.local"]["Resource_List"]["walltime"] == "00:01:00"


def test_json_has_a_job_that_only_history_knows(start_cluster):
    site = start_cluster(replicas=1, nodes=1, config="KEEPCOMPLETED 1\nALLOWROOTJOBS TRUE\n")
    site.qsub("exit 3")
    site.qsub("exit $((PBS_ARRAYID % 2))", "-t", "1-2")
    wait_until(lambda: not site.jobs(), "the jobs to leave the listings")
    assert {name: (job["job_state"], job["Exit_status"])
            for name, job in pro_jobs(site, "-x", "1.local", "2[].local").items()} == {
        "1.local": ("F", 3), "2[].local": ("F", 1)}


def test_torques_other_options(start_cluster):
    site = start_cluster(replicas=1, nodes=0, config="CLASSCFG[long] MAX.WCLIMIT=2:00:00\n")
    site.qsub("true", "-h", "-l", "mem=1500mb")
    host = pro_jobs(site)["1.local"]["submit_host"]
    for command, text in {
        "qstat -G": " 2gb ", "qstat -M": " 188mw ", "qstat -e -l": "1.local",
        "qstat -r 1": "1.local", "qstat -u nobody 1": "1.local",
        f"qstat -u nobody,{USER}@{host[0].upper()}*": "1.local",
        "qstat -Qf long@local": "Queue: long\n", "qstat -Q -f @local": "Queued:0 Held:1 ",
        "qstat -Qf": "    resources_max.walltime = 02:00:00\n", "qstat -Bf": "total_jobs = 1\n",
    }.items():
        assert text in site.run(command).stdout, command
    assert site.run("qstat -r").stdout == site.run(f"qstat -u {USER}@elsewhere").stdout == ""
    for command in ("qstat -Q -x", "qstat -q -f", "qstat -r -i", "qstat -F dsv", "qstat -R"):
        site.run(command, status=2)
