"""`waka report`: asked against used, and the request that would have fitted."""

import shlex

import pytest

from harness import wait_until

USE_60_MB = "/usr/bin/python3 -c 'import time; x = b\"x\" * (60 << 20); time.sleep(0.6)'"


@pytest.fixture
def site(start_cluster):
    return start_cluster(replicas=1, nodes=2,
                         config="KEEPCOMPLETED 0\nJOBKILLDELAY 1\nNODECFG[n1] GRES=gpus:2\n")


def report(site, job):
    wait_until(lambda: not site.jobs(), "every job to leave the queue")
    return site.json("waka", "report", job)


def test_the_suggested_request_fits_in_the_jobs_own_dialect(site):
    torque = site.qsub(USE_60_MB, "-l", "nodes=1:ppn=4:gpus=1,walltime=4:00:00,mem=2gb")
    grid = site.qsub(f"#$ -pe smp 4\n#$ -l h_rt=3600,h_vmem=512M\n{USE_60_MB}")
    wide = site.qsub("true", "-l", "nodes=2:ppn=4,walltime=2:00,mem=1gb")
    found = report(site, torque)
    assert found["asked"] == {"walltime_s": 14400, "procs": 4, "memory_mb": 2048, "gpus": 1}
    assert 60 <= found["used"]["memory_mb"] <= 100 and found["used"]["procs"] <= 1.05
    assert found["outcomes"] == {"succeeded": 1} and not found["is_guess"]
    assert found["options"] == "-l nodes=1:ppn=1:gpus=1,walltime=00:05:00,mem=128mb"
    assert report(site, grid)["options"] == "-pe smp 1 -l h_rt=00:05:00,h_vmem=128M"
    assert report(site, wide)["options"] == "-l walltime=00:02:00,mem=1gb"
    printed = site.run("waka", "report", torque).stdout
    assert printed.startswith(f"Job {torque}: succeeded\n") and found["options"] in printed

    again = [site.qsub(USE_60_MB, *shlex.split(found["options"])),
             site.qsub(f"#$ {report(site, grid)['options']}\n{USE_60_MB}")]
    for job in again:
        fitted = report(site, job)
        assert fitted["outcomes"] == {"succeeded": 1} and fitted["asked"]["memory_mb"] == 128


def test_an_array_is_reported_by_its_largest_member(site):
    array = site.qsub(f"[ $PBS_ARRAYID = 2 ] && {USE_60_MB}; [ $PBS_ARRAYID != 3 ]", "-t", "1-3",
                      "-l", "mem=1gb")
    whole = report(site, array)
    assert whole["outcomes"] == {"succeeded": 2, "failed": 1}
    assert whole["used"]["memory_mb"] == report(site, f"{array}[2]")["used"]["memory_mb"] >= 60
    assert report(site, f"{array}[1]")["used"]["memory_mb"] < 30
    assert report(site, f"{array}[3]")["options"] is None
    assert "2 succeeded, 1 failed" in site.run("waka", "report", f"{array}[]").stdout


def test_what_ran_out_is_doubled_and_nothing_is_lowered(site):
    slow = site.qsub("sleep 30", "-l", "nodes=1:ppn=4,walltime=1,mem=1gb")
    large = site.qsub(USE_60_MB + "; " + USE_60_MB.replace("0.6", "30"), "-l",
                      "mem=40mb,walltime=1:00:00")
    cancelled = site.qsub("true", "-h")
    assert "has ended" in site.run("waka", "report", cancelled, status=1).stderr
    site.run("qdel", cancelled)
    assert report(site, slow)["options"] == "-l walltime=00:00:02,mem=1gb"
    assert report(site, large)["options"] == "-l walltime=01:00:00,mem=80mb"
    assert report(site, large)["is_guess"]
    assert report(site, cancelled)["used"] is None
    assert "Nothing was measured" in site.run("waka", "report", cancelled).stdout
