"""How a script is run on its node: its files, its environment, its owner and its end."""

import grp
import os
import pwd
import struct
from pathlib import Path

import pytest

from harness import is_running, wait_until

# Leaves a process in a session of its own, without a parent, that ignores SIGTERM.
FORK_AWAY = """
(setsid sh -c 'trap "" TERM; echo $$ > stray.pid; exec sleep 60' &)
until [ -s stray.pid ]; do sleep 0.01; done
"""
SUSPEND, RESUME = 1, 2


@pytest.fixture
def site(start_cluster):
    return start_cluster(replicas=1, config="JOBKILLDELAY 1\n")


def run(site, script, *flags, **options):
    return site.wait_for_state(site.qsub(script, "-d", site.cwd, *flags, **options))


def read_pid(path):
    return int(wait_until(lambda: path.exists() and path.read_text(), path.name))


def test_output_goes_where_the_options_say(site):
    (site.cwd / "logs").mkdir()
    (site.cwd / "my out").write_text("from an earlier job\n")
    script = "echo out; echo err >&2"
    for flags in ([], ["-j", "oe"], ["-j", "eo"], ["-o", "my out", "-e", "logs"]):
        site.qsub(script, "-N", "j", *flags)
    site.wait_for_all()
    written = {str(path.relative_to(site.cwd)): path.read_text()
               for path in site.cwd.rglob("*") if path.is_file() and path.suffix != ".cfg"}
    assert written == {"j.o1": "out\n", "j.e1": "err\n", "j.o2": "out\nerr\n", "j.e3": "out\nerr\n",
                       "my out": "out\n", "logs/j.e4": "err\n"}


def test_the_environment_describes_the_job(site):
    site.qsub("#!/bin/sh\nenv > $PBS_O_WORKDIR/env; cat $PBS_NODEFILE; pwd; ls /proc/self/fd",
              "-N", "j", "-l", "nodes=2:ppn=3,walltime=90", "-v", "COLOUR=blue,PBS_JOBID=stale",
              env={"PRIVATE": "not passed"})
    site.wait_for_all()
    found = dict(line.split("=", 1) for line in (site.cwd / "env").read_text().splitlines())
    me = pwd.getpwuid(os.getuid())
    wanted = {"PBS_JOBID": f"1.{found['PBS_SERVER']}", "PBS_JOBNAME": "j", "PBS_QUEUE": "batch",
              "PBS_O_WORKDIR": str(site.cwd), "PBS_NP": "6", "PBS_NUM_NODES": "2",
              "PBS_NUM_PPN": "3", "PBS_WALLTIME": "90", "PBS_ENVIRONMENT": "PBS_BATCH",
              "PBS_O_PATH": site.env["PATH"], "COLOUR": "blue", "HOME": me.pw_dir,
              "USER": me.pw_name, "PRIVATE": None}
    assert {name: found.get(name) for name in wanted} == wanted
    lines = (site.cwd / "j.o1").read_text().splitlines()
    assert sorted(lines[:6]) == ["n1"] * 3 + ["n2"] * 3
    assert lines[6:] == [me.pw_dir, "0", "1", "2", "3"]  # 3 is the listing itself.


def test_exit_statuses_tell_what_happened(site):
    cases = [("exit 7", [], 7),
             ("kill -9 $$", [], 265),
             ("#!/bin/sh -e\nfalse\nexit 0", [], 1),
             ("#!/no/such/shell\n", [], -8),
             ("#!/no/such/shell\nexit $1", ["-S", "/bin/sh", "-F", "5"], 5),
             ("true", ["-o", "/dev/null/out"], -9),
             ("true", ["-d", "/no/such/folder", "-j", "oe", "-o", "/dev/null"], -1)]
    for script, flags, _ in cases:
        site.qsub(script, "-N", "j", *flags)
    assert [job["exit_status"] for job in site.wait_for_all().values()] == [c[2] for c in cases]
    assert "cannot execute /no/such/shell" in (site.cwd / "j.e4").read_text()
    wait_until(lambda: not list(site.directory.glob("agent-*/spool/*.*")), "empty spools")


def test_walltime_ends_every_descendant(site):
    job = run(site, FORK_AWAY + "trap 'touch warned' TERM; sleep 60", "-l", "walltime=1")
    assert job["exit_status"] == -11
    assert (site.cwd / "warned").exists()
    assert not is_running(read_pid(site.cwd / "stray.pid"))


def test_what_a_script_leaves_behind_ends_with_it(site):
    assert run(site, FORK_AWAY + "exit 3")["exit_status"] == 3
    assert not is_running(read_pid(site.cwd / "stray.pid"))


def test_cancelling_ends_every_descendant(site):
    job = site.qsub(FORK_AWAY + "sleep 60", "-d", site.cwd)
    stray = read_pid(site.cwd / "stray.pid")
    site.run("qdel", job)
    assert site.wait_for_state(job)["exit_status"] == 271
    assert not is_running(stray)


def test_suspension_stops_the_processes_and_the_clock(site):
    job = site.qsub(FORK_AWAY + "until [ -e go ]; do sleep 0.01; done", "-d", site.cwd,
                    "-l", "walltime=2")
    stray = Path(f"/proc/{read_pid(site.cwd / 'stray.pid')}/status")
    control = next(site.directory.glob(f"agent-*/spool/{job}.1.run"))
    control.write_bytes(struct.pack("II", SUSPEND, 0))
    wait_until(lambda: "State:\tT" in stray.read_text(), "the stray process to stop")
    assert run(site, "sleep 60", "-l", "walltime=2")["exit_status"] == -11

    (site.cwd / "go").touch()
    control.write_bytes(struct.pack("II", RESUME, 0))
    assert site.wait_for_state(job)["exit_status"] == 0


@pytest.mark.skipif(os.getuid() != 0, reason="needs root")
def test_a_job_runs_and_writes_as_its_owner(site):
    owner = pwd.getpwnam("nobody")
    groups = os.getgrouplist(owner.pw_name, owner.pw_gid)
    as_owner = {"user": owner.pw_uid, "group": owner.pw_gid, "extra_groups": groups}
    site.cwd.chmod(0o777)
    run(site, "#!/bin/sh\nid -un; id -gn; id -G; kill -0 $PPID || echo protected", "-o", "out",
        **as_owner)
    assert (site.cwd / "out").stat().st_uid == owner.pw_uid
    assert (site.cwd / "out").read_text().split() == [
        owner.pw_name, grp.getgrgid(owner.pw_gid).gr_name, *map(str, groups), "protected"]

    (site.cwd / "roots").write_text("kept")
    (site.cwd / "link").symlink_to("roots")
    assert run(site, "#!/bin/sh\necho lost", "-o", "link", **as_owner)["exit_status"] == -9
    assert (site.cwd / "roots").read_text() == "kept"
