"""What of containment needs root and no controller: private folders, and the PAM module's choice.
tests/install has the rest."""

import ctypes
import os
import tempfile
from pathlib import Path

import pytest

from harness import wait_until

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")

HOLD = "until [ -e go ]; do sleep 0.05; done"


@pytest.fixture
def site(start_cluster):
    return start_cluster(replicas=1, nodes=1, config="JOBKILLDELAY 1\n")


@pytest.fixture
def shared_memory_site(site):
    if site.run("unshare --mount true", status=None).returncode:
        pytest.skip("needs mount namespaces")
    site.configure_agent("n1", private_folders="/dev/shm")
    return site


def test_a_jobs_shared_memory_is_as_large_as_its_nodes(shared_memory_site):
    site = shared_memory_site
    job = site.qsub("stat -f -c %b /dev/shm; stat -c %d /dev/shm", "-N", "j")
    site.wait_for_state(job)
    blocks, device = map(int, (site.cwd / f"j.o{job}").read_text().split())
    assert device != os.stat("/dev/shm").st_dev and blocks == os.statvfs("/dev/shm").f_blocks


def test_output_does_not_go_with_a_private_folder(shared_memory_site):
    site = shared_memory_site
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        job = site.qsub("ls /dev/shm; ls /proc/self/fd | wc -l; echo oops >&2", "-N", "j",
                        "-e", f"{folder}/errors", cwd=folder)
        assert site.wait_for_state(job)["exit_status"] == 0
        assert Path(folder, f"j.o{job}").read_text() == "4\n"
        assert Path(folder, "errors").read_text() == "oops\n"


def lets_in(site, user):
    """Asks the module, through a PAM service of the test's own."""
    module = next(site.prefix.rglob("pam_waka.so"))
    (site.cwd / "other").write_text(
        f"account required {module} spool={site.directory}/agent-n1/spool\n")
    pam = ctypes.CDLL("libpam.so.0")
    refuse = ctypes.CFUNCTYPE(ctypes.c_int)(lambda: 19)
    conversation = (ctypes.c_void_p * 2)(ctypes.cast(refuse, ctypes.c_void_p))
    handle = ctypes.c_void_p()
    assert pam.pam_start_confdir(b"other", user.encode(), conversation, bytes(site.cwd),
                                 ctypes.byref(handle)) == 0
    status = pam.pam_acct_mgmt(handle, 0)
    pam.pam_end(handle, status)
    return status == 0


@pytest.fixture
def cgroup():
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    roots = [path for _, path, kind, *_ in mounts if kind == "cgroup2" and os.access(path, os.W_OK)]
    if not roots:
        pytest.skip("needs cgroup v2")
    path = tempfile.mkdtemp(prefix="waka-", dir=roots[0])
    yield path
    for folder, _, _ in os.walk(path, topdown=False):
        os.rmdir(folder)


def test_a_frozen_job_takes_no_ssh_session(cgroup, site):
    site.cwd.chmod(0o777)
    site.configure_agent("n1", cgroup=cgroup)
    job = site.qsub(f"touch began; {HOLD}", "-d", site.cwd, "-S", "/bin/sh", user="nobody")
    wait_until((site.cwd / "began").exists)
    site.run("mjobctl", "-s", job)
    wait_until(lambda: not lets_in(site, "nobody"), "a refusal")
    site.run("mjobctl", "-r", job)
    wait_until(lambda: lets_in(site, "nobody"), "a welcome")
    (site.cwd / "go").touch()
    site.wait_for_state(job)


def test_a_job_takes_no_ssh_session_during_its_epilogue(site):
    site.cwd.chmod(0o777)
    site.configure_agent("n1", epilogue=site.program(
        "after", f"cd {site.cwd}; touch cleaning; until [ -e clean ]; do sleep 0.05; done"))
    job = site.qsub(f"touch began; {HOLD}", "-d", site.cwd, "-S", "/bin/sh", user="nobody")
    wait_until((site.cwd / "began").exists)
    assert lets_in(site, "nobody") and not lets_in(site, "daemon")
    (site.cwd / "go").touch()
    wait_until((site.cwd / "cleaning").exists)
    try:
        assert not lets_in(site, "nobody")
    finally:
        (site.cwd / "clean").touch()
    site.wait_for_state(job)
