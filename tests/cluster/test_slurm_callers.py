"""The exact calls of the programs that drive Slurm and are not installed for tests/clients.

Each test makes one program's calls and reads the answers as it does. They share a cluster. Their
calls of sacct and its kin are tested with those commands.
"""

import getpass
import re
import time

import pytest

from harness import Cluster, wait_until

USER = getpass.getuser()
CONFIG = """ALLOWROOTJOBS TRUE
KEEPCOMPLETED 60
CLASSCFG[batch] MAX.WCLIMIT=2:00:00:00
CLASSCFG[debug] HOSTLIST=n1 MAX.WCLIMIT=30:00
NODECFG[n1] FEATURES=intel,ib
"""
DATE = "%Y-%m-%dT%H:%M:%S"
RUNS_UNTIL_CANCELLED = "touch $SLURM_JOB_ID.up; exec sleep 600"
pytestmark = pytest.mark.xdist_group("slurm-callers")


@pytest.fixture(scope="module")
def shared(prefix, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    (home / "first.cfg").write_text(CONFIG)
    cluster = Cluster(prefix, home, tmp_path_factory.mktemp("site"))
    cluster.up("--replicas", 1, "--nodes", 2, "--procs", 4, "--config", home / "first.cfg")
    yield cluster
    cluster.down()


@pytest.fixture
def site(shared):
    """The cluster, with nothing in its queue."""
    yield shared
    shared.run("scancel --me")
    wait_until(lambda: not out(shared, "squeue -h"), "the queue to empty")


def out(site, *words, **options):
    result = site.run(*words, **options)
    assert result.stderr == ""
    return result.stdout


def submit(site, *options, script=RUNS_UNTIL_CANCELLED):
    return out(site, "sbatch", "--parsable", *options, stdin=f"#!/bin/sh\n{script}\n").strip()


def await_start(site, job):
    wait_until((site.cwd / f"{job}.up").exists, f"the script of job {job}")


def await_end(site, job):
    wait_until(lambda: not out(site, "squeue", "-h", "-j", job), f"job {job} to end")


def output_of(site, script, *options):
    job = submit(site, *options, script=script)
    await_end(site, job)
    return (site.cwd / f"slurm-{job}.out").read_text()


def keys_of(record):
    return dict(word.split("=", 1) for word in record.split() if "=" in word)


def test_nextflow(site):
    (site.cwd / ".command.run").write_text(
        f"#!/bin/bash\n#SBATCH -J nf-align_(1)\n#SBATCH -o {site.cwd}/.command.log\n"
        "#SBATCH --no-requeue\n#SBATCH --signal B:USR2@30\n#SBATCH -c 2\n#SBATCH -t 01:00:00\n"
        f"#SBATCH --mem 100M\n#SBATCH -p batch\n{RUNS_UNTIL_CANCELLED}\n")
    job = re.match(r"Submitted batch job (\d+)", out(site, "sbatch .command.run"))[1]

    def state():
        listing = out(site, f"squeue --noheader -o '%i %t' -t all -p batch -u {USER}")
        return dict(line.split() for line in listing.splitlines())[job]

    await_start(site, job)
    assert state() == "R"
    assert out(site, "scancel", job) == ""
    wait_until(lambda: state() == "CA", "the job to be cancelled")


def test_snakemake_plugin(site):
    assert [name for name in out(site, "sinfo -o %P").split() if "*" in name] == ["batch*"]
    assert re.search(r"^MinJobAge\s*=\s*60 sec$", out(site, "scontrol show config"), re.M)
    job = out(site, "sbatch", "--parsable", "--job-name", "8c1f", "--output", "logs/%j.log",
              "--export=ALL", "--comment", "rule_align", "-p", "batch", "-t", 5, "--mem", 100,
              "--ntasks=1", "--cpus-per-task=2", "-D", site.cwd,
              "--wrap=srun -n1 --cpu-bind=q sh -c 'echo $SLURM_CPUS_PER_TASK'").strip()
    await_end(site, job)
    assert (site.cwd / "logs" / f"{job}.log").read_text() == "2\n"


def test_psij(site):
    failed, held = submit(site, script="exit 3"), submit(site, "--hold")
    impossible = site.run("sbatch --parsable -N3 --wrap true").stdout.strip()
    await_end(site, failed)
    _, *lines = out(site, "squeue -O JobArrayID,StateCompact,Reason -t all --me").splitlines()
    rows = {job: (state, reason) for job, state, reason in map(str.split, lines)}
    assert [rows[job] for job in (failed, held, impossible)] == [
        ("F", "NonZeroExitCode"), ("PD", "JobHeldUser"), ("PD", "ReqNodeNotAvail")]
    assert out(site, "scancel -Q " + failed) == ""
    assert out(site, "squeue --me -o %i -h -r -t all").split().count(held) == 1
    assert output_of(site, "scontrol show hostnames", "-N2") == "n1\nn2\n"


def test_batchspawner(site):
    script = (f"#!/bin/bash\n#SBATCH --output={site.cwd}/spawner_%j.log\n"
              f"#SBATCH --job-name=spawner-jupyterhub\n#SBATCH --chdir={site.cwd}\n"
              "#SBATCH --export=PATH,HUB_TOKEN\n#SBATCH --get-user-env=L\n#SBATCH -w n2\n"
              "srun sh -c 'echo $HUB_TOKEN >token; touch $SLURM_JOB_ID.up; exec sleep 600'\n")
    job = out(site, "sbatch --parsable", stdin=script, env={"HUB_TOKEN": "t0"}).strip()
    await_start(site, job)
    assert (site.cwd / "token").read_text() == "t0\n"
    query = f"squeue -h -j {job} -o '%T %B'"
    assert out(site, query) == "RUNNING n2\n"

    # It asks again on this message, and takes any other failure or silence for the job's end.
    away = {"WAKA_SERVER": str(site.cwd / "nothing.sock"), "WAKA_TIMEOUT": "0.1"}
    result = site.run(query, env=away, status=1)
    assert result.stdout == ""
    assert result.stderr.startswith("slurm_load_jobs error: Unable to contact slurm controller")
    out(site, "scancel", job)
    wait_until(lambda: out(site, query) == "", "the job to end")


ON_DEMAND_FIELDS = """
    Account JobID BatchHost MinCpus NumCPUs MinTmpDisk NumNodes EndTime Dependency Feature
    ArrayJobID GroupName GroupID OverSubscribe Sockets JobArrayID Cores Name Threads Comment
    ArrayTaskID TimeLimit TimeLeft MinMemory TimeUsed ReqNodes NodeList Command Contiguous QOS
    Partition PriorityLong Reason StartTime StateCompact State UserName UserID Reservation
    SubmitTime WCKey Licenses ExcNodes CoreSpec Nice SchedNodes SCT WorkDir tres-alloc
    tres-per-node""".split()


def test_open_ondemand(site):
    (site.cwd / "a\x1fb\nc").mkdir()
    job = out(site, "sbatch", "--parsable", "--export", "NONE", "-M", "local", "--mem=1G", "-t", 90,
              "-H", "-D", "a\x1fb\nc", stdin="#!/bin/sh\ntrue\n").strip().split(";")[0]
    names = ",".join(f"{name}:\x1f" for name in ON_DEMAND_FIELDS)
    cluster, _, record = out(site, "squeue", "--all", "--states=all", "--noconvert", "-O", names,
                             "-j", job, "-M", "local").removesuffix("\n").split("\n")
    *values, rest = record.split("\x1f")
    assert (cluster, len(values), rest) == ("CLUSTER: local", len(ON_DEMAND_FIELDS), "")
    fields = dict(zip(ON_DEMAND_FIELDS, values))
    assert [fields[name] for name in ("JobID", "State", "MinMemory", "TimeLimit", "WorkDir")] == [
        job, "PENDING", "1024M", "1:30:00", f"{site.cwd}/a?b?c"]
    time.strptime(fields["SubmitTime"], DATE)

    assert out(site, "sinfo -aho %F/%C") == "0/2/0/2/0/8/0/8\n"
    partitions = map(keys_of, out(site, "scontrol show part -o -M local").splitlines())
    assert [(keys["PartitionName"], keys["MaxTime"], keys["AllowAccounts"]) for keys in partitions
            ] == [("batch", "2-00:00:00", "ALL"), ("debug", "00:30:00", "ALL")]
    assert out(site, "scontrol", "hold", job, "-M", "local") == ""
    assert "No cluster 'other'" in site.run("scancel", job, "-M", "other", status=1).stderr


def test_aiida(site):
    job = submit(site, "--no-requeue", "--job-name=aiida-7", "--get-user-env", "--nodes=1",
                 "--ntasks-per-node=2", "--time=00:30:00", "-w", "n1")
    await_start(site, job)
    codes = "^^^".join(f"%{letter}" for letter in "itrBuDCRPlMSjV")

    def rows(job):
        return out(site, "squeue", "--noheader", "-o", codes, f"--jobs={job},{job}",
                   env={"SLURM_TIME_FORMAT": "standard"}).splitlines()

    [row] = rows(job)
    *known, used, start, name, submitted = row.split("^^^")
    assert known == [job, "R", "None", "n1", USER, "1", "2", "n1", "batch", "30:00"]
    assert name == "aiida-7" and re.fullmatch(r"\d+:\d\d", used)
    assert time.strptime(submitted, DATE) <= time.strptime(start, DATE)
    assert rows(999999) == []


def test_cromwell(site):
    printed = out(site, "sbatch", "-J", "cromwell_1_task", "-D", site.cwd, "-o", "stdout", "-e",
                  "stderr", "-t", 600, "-p", "batch", "-c", 2, "--mem-per-cpu=100",
                  "--wrap", RUNS_UNTIL_CANCELLED)
    job = re.match(r"Submitted batch job (\d+)", printed)[1]
    assert job in out(site, "squeue", "-j", job)
    gone = site.run("squeue -j 999999", status=1)
    assert (gone.stdout, gone.stderr) == ("", "slurm_load_jobs error: Invalid job id specified\n")


def test_reframe(site):
    job = submit(site, "--constraint=ib")
    await_start(site, job)
    nodes = map(keys_of, out(site, "scontrol -a show -o nodes").splitlines())
    assert [(keys["NodeName"], keys["Partitions"], keys["ActiveFeatures"], keys["State"])
            for keys in nodes] == [("n1", "batch,debug", "intel,ib", "MIXED"),
                                   ("n2", "batch", "(null)", "IDLE")]
    listing = out(site, "scontrol -a show -o partitions")
    assert re.search(r"PartitionName=(\S+)\s+.*Default=YES", listing)[1] == "batch"
    assert out(site, "squeue", "-h", "-j", job, "-o", "%%i|%T|%N|%r") == f"{job}|RUNNING|n1|None\n"


def test_prometheus_exporter(site):
    job, array = submit(site, "-w", "n2", "--mem=100"), submit(site, "-H", "-a", "1-2")
    await_start(site, job)
    listing = out(site, "squeue", "-a", "-r", "-h", "-o %A,%T,%r", "--states=all").splitlines()
    assert {f" {job},RUNNING,None", f" {array},PENDING,JobHeldUser",
            f" {int(array) + 1},PENDING,JobHeldUser"} <= set(listing)
    nodes = out(site, "sinfo -h -N -O NodeList,AllocMem,Memory,CPUsState,StateLong").splitlines()
    name, used, memory, cpus, state = nodes[-1].split()
    assert (name, used, cpus, state) == ("n2", "100", "1/3/0/4", "mixed") and int(memory) > 100
    assert out(site, "sinfo", "-h", "-o %C") == " 1/7/0/8\n"
    assert out(site, "sinfo", "-h", "-o%R,%C") == "batch,1/7/0/8\ndebug,0/4/0/4\n"


def test_lightning_and_jax(site):
    """Each task works out its rank, the world's size and the first host from these alone."""
    names = "PROCID LOCALID NODEID NTASKS NTASKS_PER_NODE NODELIST STEP_NODELIST JOB_NAME".split()
    task = "echo " + " ".join(f"$SLURM_{name}" for name in names) + " $((SLURM_JOB_ID > 0))"
    printed = output_of(site, f"srun sh -fc '{task}'", "-J", "train", "-N2", "--ntasks-per-node=2")
    assert sorted(printed.splitlines()) == [
        f"{rank} {rank % 2} {rank // 2} 4 2 n[1-2] n[1-2] train 1" for rank in range(4)]
    assert output_of(site, "echo ${SLURM_NTASKS-unset}") == "unset\n"
