"""`waka rerun` of an array's members that have ended."""

import pytest

from harness import wait_until

# The even members fail until `mended` exists, and member 9 runs until `go` does.
SCRIPT = """echo run $PBS_ARRAYID
while [ $PBS_ARRAYID = 9 -a ! -e go ]; do sleep 0.05; done
[ $((PBS_ARRAYID % 2)) = 1 -o -e mended ]"""


@pytest.fixture
def site(start_cluster):
    return start_cluster(replicas=1, nodes=1, config="JOBKILLDELAY 1\n")


def runs(site, array, count):
    def listed():
        found = site.json("waka", "history", array)
        return len(found) >= count and found
    return sorted((run["index"], run["attempt"], run["outcome"])
                  for run in wait_until(listed, f"{count} runs"))


def test_an_array_that_has_ended_comes_back_with_its_failed_members(start_cluster):
    site = start_cluster(nodes=1)
    array = site.qsub(SCRIPT, "-t", "1-4", "-N", "a", "-d", site.cwd)
    assert site.wait_for_state(array)["outcome"] == "failed"
    assert site.run("waka", "rerun", array).stdout == f"{array}[2,4] queued again\n"
    site.run("waka", "wait", array, status=1)
    site.kill_replica(site.leader())
    (site.cwd / "mended").touch()
    site.run("waka", "rerun", f"{array}[2]")
    site.run("waka", "wait", array, status=1)
    site.run("waka", "rerun", "--failed", f"{array}[]")
    after = site.qsub("true", "-W", f"depend=afterokarray:{array}[]")
    assert site.wait_for_state(after)["outcome"] == "succeeded"
    assert (site.jobs()[array]["outcome"], site.jobs()[array]["exit_status"]) == ("succeeded", 0)
    assert runs(site, array, 8) == [
        (1, 1, "succeeded"), (2, 1, "failed"), (2, 2, "failed"), (2, 3, "succeeded"),
        (3, 1, "succeeded"), (4, 1, "failed"), (4, 2, "failed"), (4, 3, "succeeded")]
    assert (site.cwd / f"a.o{array}-2").read_text() == "run 2\n" * 3
    assert site.json("waka", "report", array)["outcomes"] == {"succeeded": 4}
    assert "has failed" in site.run("waka", "rerun", array, status=1).stderr
    assert "has failed" in site.run("waka", "rerun", f"{array}[1]", status=1).stderr


def test_members_that_have_left_the_queue_are_rerun_while_their_array_is_there(start_cluster):
    site = start_cluster(replicas=1, nodes=1, config="KEEPCOMPLETED 0\n")
    array = site.qsub(SCRIPT, "-t", "2,6,7,9", "-d", site.cwd)
    runs(site, array, 3)
    wait_until(lambda: len(site.json("waka jobs --all --members")) == 1, "the ended ones to leave")
    site.run("waka", "rerun", "--failed", "--hold", array)
    assert "has failed" in site.run("waka", "rerun", "--failed", array, status=1).stderr
    site.run("qrls", f"{array}[]")
    assert runs(site, array, 5) == [(2, 1, "failed"), (2, 2, "failed"), (6, 1, "failed"),
                                    (6, 2, "failed"), (7, 1, "succeeded")]
    (site.cwd / "go").touch()
    wait_until(lambda: not site.jobs(), "the array to leave")
    assert runs(site, array, 6)[-1] == (9, 1, "succeeded")
    site.run(f"qstat {array}[]", status=153)
    (site.cwd / "mended").touch()
    assert site.run("waka", "rerun", array).stdout == f"{array}[2,6] queued again\n"
    assert {(2, 3, "succeeded"), (6, 3, "succeeded")} < set(runs(site, array, 8))


def test_an_array_that_is_no_longer_kept_is_to_be_submitted_again(start_cluster):
    site = start_cluster(replicas=1, nodes=1, config="KEEPCOMPLETED 0\n")
    blocker = site.qsub("sleep 600", "-l", "nodes=1:ppn=4")
    array = site.qsub("true", "-t", "2,6")
    wait_until(lambda: len(site.json(f"waka jobs --members {array}")) == 2, "its members")
    site.run("qdel", array, blocker)
    wait_until(lambda: not site.jobs(), "the array to leave")
    refusal = site.run(f"waka rerun {array}[1-9]", status=1).stderr
    assert "submit the script again with -t 2,6" in refusal


def test_each_member_counts_only_its_own_restarts(site):
    site.wait_for_state(blocker := site.qsub("sleep 600", "-l", "nodes=1:ppn=4"), "running")
    array = site.qsub("echo $WAKA_RESTART_COUNT; false", "-t", "1-3", "-N", "a")
    wait_until(lambda: len(site.json(f"waka jobs --members {array}")) == 3, "its members")
    site.run("qdel", f"{array}[3]", blocker)
    for members in "1", "1", "1-3", "3":
        site.wait_for_state(array)
        site.run("waka", "rerun", f"{array}[{members}]")
    site.wait_for_state(array)
    assert [(site.cwd / f"a.o{array}-{index}").read_text().split() for index in (1, 2, 3)] == [
        ["0", "1", "2", "3"], ["0", "1"], ["0", "1"]]


def test_rerun_members_take_an_alteration_and_keep_the_limit(site):
    array = site.qsub(SCRIPT, "-t", "2-6:2%1", "-d", site.cwd, "-l", "walltime=100")
    site.wait_for_state(array)
    blocker = site.qsub("sleep 600", "-l", "nodes=1:ppn=4")
    site.wait_for_state(blocker, "running")
    site.run("waka", "rerun", f"{array}[2]")
    assert site.run("waka", "rerun", array).stdout == f"{array}[4,6] queued again\n"
    assert [job["index"] for job in site.json(f"waka jobs --members {array}")
            if job["state"] == "queued"] == [2, 4, 6]
    site.run(f"qalter -l walltime=200 {array}[]")
    site.run("qdel", blocker)
    site.wait_for_state(array)
    again = site.json("waka", "history", array)[3:]
    assert [(run["attempt"], run["walltime_s"]) for run in again] == [(2, 200)] * 3
    assert all(one["ended_s"] <= later["started_s"] for one, later in zip(again, again[1:]))


def test_cancelled_members_are_rerun_only_by_name(site):
    (site.cwd / "mended").touch()
    array = site.qsub(SCRIPT, "-t", "1-4", "-h", "-d", site.cwd)
    site.run("qdel", array)
    assert "cancelled" in site.run("waka", "rerun", array, status=1).stderr
    assert site.run("waka", "rerun", f"{array}[2-3]").stdout == f"{array}[2-3] queued again\n"
    assert runs(site, array, 2) == [(2, 1, "succeeded"), (3, 1, "succeeded")]
    assert site.wait_for_state(array)["outcome"] == "cancelled"


def test_what_cannot_be_rerun_says_why(site):
    plain = site.qsub("false")
    array = site.qsub("false", "-t", "1-2", "-l", "walltime=1:00:00")
    site.wait_for_all()
    assert "not an array" in site.run(f"waka rerun --failed {plain}", status=1).stderr
    assert "already completed" in site.run(f"waka rerun {plain}", status=1).stderr
    assert "there is no job 99" in site.run("waka rerun 99", status=1).stderr
    (site.cwd / "waka.cfg").write_text("CLASSCFG[batch] MAX.WCLIMIT=00:10:00\n")
    site.run("waka config apply waka.cfg")
    assert "MAX.WCLIMIT" in site.run(f"waka rerun {array}", status=1).stderr
