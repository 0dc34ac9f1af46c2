"""The commands for jobs, on a real cluster."""

from xml.etree import ElementTree


def test_a_script_from_windows_runs_with_its_directives(cluster):
    (cluster.cwd / "my job.sh").write_bytes(
        b"#!/bin/sh\r\n#PBS -j oe -o out.$PBS_JOBID -v GREETING\r\n"
        b"echo $GREETING $1 $PBS_JOBNAME\r\nexit 3\r\n")
    full_id = cluster.run("qsub -F there 'my job.sh'", env={"GREETING": "hello"}).stdout.strip()
    assert "status 3" in cluster.run("waka", "wait", full_id, status=1).stderr
    assert (cluster.cwd / f"out.{full_id}").read_text() == "hello there my job.sh\n"
    job = ElementTree.fromstring(cluster.run("qstat", "-f", "-x", full_id).stdout)[0]
    assert (job.findtext("Job_Id"), job.findtext("exit_status")) == (full_id, "3")
    cluster.run("waka submit --wait", stdin="true")


def test_hold_release_and_cancel(cluster):
    job = cluster.qsub("sleep 100", "-h", "-l", "nodes=2:ppn=4")
    assert "user hold" in cluster.run("waka jobs").stdout
    cluster.run("qrls", job)
    cluster.wait_for_state(job, "running")
    cluster.run("qdel", job)
    ended = cluster.wait_for_state(job)
    assert ended["exit_status"] == 271 and ended["note"].startswith("cancelled by")
    cluster.run("qdel", job, status=170)
    cluster.run("qstat", job + 1, status=153)
