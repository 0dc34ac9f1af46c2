"""What a node does around its jobs: confining them, the site's programs, and its own fitness."""

import os
import signal
from pathlib import Path

import pytest

from harness import is_running, wait_until

HOLD = "until [ -e go ]; do sleep 0.05; done"


@pytest.fixture
def site(start_cluster):
    return start_cluster(replicas=1, nodes=1, config="JOBKILLDELAY 1\nDEFERTIME 0\n")


def submit(site, script, *flags):
    return site.qsub(script, "-d", site.cwd, *flags)


def written(site, name):
    path = site.cwd / name
    return wait_until(lambda: path.exists() and path.read_text(), name).splitlines()


def node(site):
    return site.json("waka nodes n1 --json")[0]


def test_jobs_get_processors_and_gpus_of_their_own_from_successive_agents(site):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two processors")
    site.configure_agent("n1", bind="on", gres="gpus=3")
    script = ("echo \"$(grep Cpus_allowed_list /proc/self/status | cut -f2)\n"
              "$CUDA_VISIBLE_DEVICES\n"
              "$(cat $PBS_GPUFILE)\" > $PBS_JOBNAME; " + HOLD)
    submit(site, script, "-N", "a", "-l", "nodes=1:gpus=2")
    first = written(site, "a")
    site.configure_agent("n1")
    submit(site, script, "-N", "b", "-l", "nodes=1:gpus=1")
    second = written(site, "b")
    assert [int(first[0]), int(second[0])] == sorted(os.sched_getaffinity(0))[:2]
    assert (first[1:], second[1:]) == (["0,1", "n1-gpu0", "n1-gpu1"], ["2", "n1-gpu2"])


@pytest.mark.parametrize("config, flags", [("", ["-n"]), ("NODEACCESSPOLICY SINGLEJOB\n", [])])
def test_a_job_that_has_its_node_alone_has_all_of_its_processors(start_cluster, config, flags):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two processors")
    site = start_cluster(replicas=1, nodes=1, config=f"JOBKILLDELAY 1\n{config}")
    site.configure_agent("n1", bind="on")
    submit(site, "nproc > seen", "-l", "nodes=1", *flags)
    assert written(site, "seen") == [str(len(os.sched_getaffinity(0)))]


def test_jobs_get_gpus_of_the_type_that_they_were_given(site):
    site.configure_agent("n1", gres="gpus:H100=2, gpus:a100=3")
    script = "echo $CUDA_VISIBLE_DEVICES > $PBS_JOBNAME; " + HOLD
    jobs = []
    for name, request, numbers in [("a", "nodes=1,gres=gpus:a100:1", "2"),
                                   ("h", "nodes=1,gres=gpus:h100:1", "0"),
                                   ("any", "nodes=1:gpus=3", "1,3,4")]:
        jobs.append(submit(site, script, "-N", name, "-l", request))
        assert written(site, name) == [numbers]
    assert node(site)["gres"] == {"gpus:h100": {"count": 2, "used": 2},
                                  "gpus:a100": {"count": 3, "used": 3}}
    assert "gpus = 5" in site.run("pbsnodes n1").stdout
    (site.cwd / "go").touch()
    for job in jobs:
        site.wait_for_state(job)
    assert sorted(run["gpus"] for run in site.json("waka history --json")) == [1, 1, 3]


def test_a_local_cluster_binds_nothing_and_tmpdir_is_private_and_cleaned(site):
    (site.cwd / "precious").touch()
    site.wait_for_state(submit(site, """mkdir $TMPDIR/d; ln -s $PWD $TMPDIR/d/link
        (echo $TMPDIR; stat -c %a $TMPDIR; nproc
         echo "[${CUDA_VISIBLE_DEVICES-unset}]") > seen"""))
    temporary, *rest = written(site, "seen")
    assert rest == ["700", str(len(os.sched_getaffinity(0))), "[]"]
    assert not Path(temporary).exists() and (site.cwd / "precious").exists()


def test_memory_is_limited_over_all_of_a_jobs_processes(site):
    assert "memory" in node(site)["unenforced"]
    hog = "/usr/bin/python3 -c 'import time; x = b\"x\" * (40 << 20); time.sleep(%d)' &\n"
    over = submit(site, hog % 60 * 3 + "wait", "-l", "mem=100mb")
    within = submit(site, hog % 1 + "wait", "-l", "mem=100mb")
    assert [site.wait_for_state(job)["exit_status"] for job in (over, within)] == [-10, 0]


@pytest.mark.long
def test_a_running_jobs_walltime_is_changed_on_its_node(site):
    longer = submit(site, HOLD, "-l", "walltime=8")
    site.wait_for_state(longer, "running")
    site.run(f"qalter -l walltime=1:00:00 {longer}")
    shorter = submit(site, HOLD, "-l", "walltime=1:00:00")
    site.wait_for_state(shorter, "running")
    site.run(f"qalter -l walltime=9 {shorter}")
    assert site.wait_for_state(shorter)["exit_status"] == -11
    (site.cwd / "go").touch()
    assert site.wait_for_state(longer)["exit_status"] == 0


@pytest.mark.parametrize("victim", ["$PPID", "$(cut -d' ' -f4 /proc/$PPID/stat)"])
def test_nothing_survives_a_killed_supervisor(site, victim):
    job = submit(site, f"setsid sleep 60 & echo $! {victim} > pids; wait", "-r", "n")
    child, supervisor = map(int, written(site, "pids")[0].split())
    os.kill(supervisor, signal.SIGKILL)
    assert site.wait_for_state(job)["exit_status"] == -4
    assert not is_running(child)


def test_prologue_and_epilogue_surround_a_job(site):
    log = site.cwd / "log"
    site.configure_agent(
        "n1", prologue=site.program("before", f'echo before $4 $6 >> {log}; [ $4 != refused ]'),
        epilogue=site.program("after", f'echo after $4 ${{10}} >> {log}'))
    site.wait_for_state(submit(site, "echo job >> log; exit 3", "-N", "fine"))
    refused = submit(site, "echo job >> log", "-N", "refused")
    assert site.wait_for_state(refused)["exit_status"] == -1
    assert written(site, "log") == ["before fine batch", "job", "after fine 3",
                                    "before refused batch", "after refused -1"]


def test_a_health_check_takes_the_node_offline_and_back(site):
    sick = site.cwd / "sick"
    sick.write_text("all but one\nERROR disk full\n")
    site.configure_agent("n1", health_check=site.program("check", f"cat {sick}"),
                         health_interval_s=1)
    wait_until(lambda: node(site)["note"] == "health check: ERROR disk full")
    assert node(site)["state"] == "offline"
    sick.write_text("")
    wait_until(lambda: node(site)["state"] == "idle")
    sick.unlink()
    wait_until(lambda: "status 1: cat" in node(site)["note"])


def test_a_node_that_fails_its_starts_goes_offline_and_its_jobs_run_elsewhere(start_cluster):
    site = start_cluster(replicas=1, nodes=2, procs=1, config="DEFERTIME 0\n")
    site.configure_agent("n1", scratch=site.cwd / "missing")
    submit(site, HOLD, "-l", "nodes=n2")
    for _ in range(6):
        submit(site, "true")
    wait_until(lambda: "3 starts failed in a row" in node(site)["note"])
    (site.cwd / "go").touch()
    assert {job["exit_status"] for job in site.wait_for_all().values()} == {0}


def test_a_node_without_a_cgroup_says_so_and_runs_jobs(site):
    site.configure_agent("n1", cgroup=site.cwd / "plain")
    assert "plain is not in a cgroup v2 file system" in site.logs()["agent-n1"]
    assert node(site)["unenforced"] == ["processors", "memory", "processes", "devices", "cleanup"]
    assert "jobs are not contained" in site.run("waka nodes").stdout
    assert site.wait_for_state(submit(site, "true", "-l", "mem=100mb"))["exit_status"] == 0


def test_the_next_job_waits_for_what_a_purged_one_still_has(site):
    log = site.cwd / "log"
    site.configure_agent("n1", gres="gpus=1",
                         epilogue=site.program("after", f"sleep 2; echo after $4 >> {log}"))
    wait_until(lambda: node(site)["gres"] and node(site)["state"] == "idle", "the GPU")
    purged = submit(site, f"echo began > log; {HOLD}", "-l", "nodes=1:gpus=1", "-N", "purged")
    written(site, "log")
    following = submit(site, "echo next >> log", "-l", "nodes=1:gpus=1", "-N", "next")
    site.run("qdel", "-p", purged)
    ended = site.wait_for_state(following)
    assert (ended["outcome"], ended["attempt"]) == ("succeeded", 1)
    assert written(site, "log") == ["began", "after purged", "next", "after next"]
