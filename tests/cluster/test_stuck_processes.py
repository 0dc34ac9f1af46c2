"""Processes that SIGKILL does not end, because they wait for a file system that is frozen."""

import os
import subprocess

import pytest

from harness import wait_until

HOLD = "until [ -e go ]; do sleep 0.05; done"
WRITE = "touch began; while :; do echo more; sleep 0.05; done"


class Disk:
    def __init__(self, path):
        self.path = path

    def freeze(self):
        subprocess.run(["fsfreeze", "--freeze", self.path], check=True)

    def thaw(self):
        subprocess.run(["fsfreeze", "--unfreeze", self.path], stderr=subprocess.DEVNULL)


@pytest.fixture
def site(start_cluster):
    return start_cluster(replicas=1, nodes=2, procs=1, config="JOBKILLDELAY 1\nJOBKILLTIMEOUT 2\n")


@pytest.fixture
def disk(site):
    """It is thawed before the cluster is stopped."""
    if os.geteuid() != 0 or not os.path.exists("/dev/loop-control"):
        pytest.skip("needs root and loop devices")
    image, path = site.cwd / "image", site.cwd / "disk"
    path.mkdir()
    subprocess.run(["mkfs.ext4", "-q", image, "8M"], check=True, stdout=subprocess.DEVNULL)
    subprocess.run(["mount", "-o", "loop", image, path], check=True)
    try:
        yield Disk(path)
    finally:
        Disk(path).thaw()
        subprocess.run(["umount", "--lazy", path], check=True)


def start(site, script, *flags):
    job = site.qsub(script, "-d", site.cwd, "-l", "nodes=n1+n2", *flags)
    wait_until((site.cwd / "began").exists)
    return job


def freeze_under(site, disk, pid_file):
    disk.freeze()
    pid = wait_until(lambda: (site.cwd / pid_file).exists() and (site.cwd / pid_file).read_text())
    wait_until(lambda: "State:\tD" in open(f"/proc/{pid.strip()}/status").read(), "it to hang")


def assert_only_stuck(site, stuck, free, what, timeout_s=30):
    def nodes():
        return {node["name"]: node for node in site.json("waka nodes")}
    wait_until(lambda: nodes()[stuck]["state"] == "offline", f"{stuck} to go offline", timeout_s)
    assert f"after job 1.local, {what} could not be killed in 2 s" in nodes()[stuck]["note"]
    assert site.wait_for_state(site.qsub("true", "-l", f"nodes={free}"))["outcome"] == "succeeded"


@pytest.mark.parametrize("options", [[], ["-p"]])
def test_a_job_whose_output_hangs_ends_and_frees_its_other_node(site, disk, options):
    job = start(site, f"echo $$ > pid; {WRITE}", "-j", "oe", "-o", disk.path / "out")
    freeze_under(site, disk, "pid")
    site.run("qdel", *options, job)
    assert (site.jobs()[job]["state"] == "completed") == bool(options)
    assert site.wait_for_state(job)["outcome"] == "cancelled"
    assert_only_stuck(site, "n1", "n2", "its processes")


def test_a_task_that_hangs_takes_its_own_node_offline(site, disk):
    job = start(site, f"waka-rsh n2 'echo $$ > pid; {WRITE} > disk/out' & {HOLD}")
    freeze_under(site, disk, "pid")
    (site.cwd / "go").touch()
    assert site.wait_for_state(job)["outcome"] == "succeeded"
    assert_only_stuck(site, "n2", "n1", "its processes")


def test_a_job_ends_though_its_error_file_cannot_be_told_why(site, disk):
    job = start(site, f"touch began; {HOLD}", "-e", disk.path / "errors")
    disk.freeze()
    site.run("qdel", job)
    assert site.wait_for_state(job)["outcome"] == "cancelled"
    assert_only_stuck(site, "n1", "n2", "the writing of its error file")


def test_a_job_ends_though_its_tmpdir_cannot_be_removed(site, disk):
    site.configure_agent("n2", scratch=disk.path)
    job = start(site, f"touch began; {HOLD}")
    disk.freeze()
    (site.cwd / "go").touch()
    assert site.wait_for_state(job)["outcome"] == "succeeded"
    assert_only_stuck(site, "n2", "n1", "the removal of its TMPDIR")


@pytest.mark.long
def test_a_job_ends_though_an_epilogue_hangs(site, disk):
    epilogue = site.program("epilogue", f": > {disk.path}/file")
    site.configure_agent("n2", epilogue=epilogue)
    job = start(site, f"touch began; {HOLD}")
    disk.freeze()
    (site.cwd / "go").touch()
    site.wait_for_state(job, timeout_s=330)
    assert_only_stuck(site, "n2", "n1", epilogue)
