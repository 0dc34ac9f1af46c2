"""`waka import slurm`, `slurm-usage` and `slurm-jobs`."""

import os
import pwd
import re
import shutil
import time
from pathlib import Path

import pytest
from harness import shared_file

SITE = Path(__file__).with_name("slurm_site")
COMMAND = ("waka import slurm slurm.conf --gres gres.conf --topology topology.conf "
           "--accounts dump.cfg --qos qos.txt")
HOUR_MS = 3_600_000


@pytest.fixture
def site(shell):
    shutil.copytree(SITE, shell.cwd, dirs_exist_ok=True)
    return shell


def test_a_site_imports_as_expected(site):
    assert site.run(COMMAND).stdout == (SITE / "expected.cfg").read_text()


def test_the_imported_policy_holds(site):
    text = "".join(f"  {line}\n" for line in site.run(COMMAND).stdout.splitlines() if line)
    scenario = (SITE / "policy.scn").read_text().replace("  IMPORTED\n", text)
    (site.cwd / "policy.scn").write_text(scenario)
    site.run("waka sim policy.scn")


def test_what_slurm_closed_stays_closed(shell):
    (shell.cwd / "slurm.conf").write_text("""NodeName=n[1-2] NodeHostname=h[1-2] CPUs=8
        NodeName=t1 CoresPerSocket=4 ThreadsPerCore=2
        SelectTypeParameters=CR_Core_Memory
        PreemptType=preempt/partition_prio
        PreemptMode=CANCEL
        PartitionName=DEFAULT Nodes=ALL
        PartitionName=main Default=YES PriorityTier=2
        PartitionName=picky DenyAccounts=Default DenyQos=LONG PriorityTier=3
        PartitionName=booked ReqResv=YES""")
    (shell.cwd / "dump.cfg").write_text("""Cluster - 'c':QOS='normal':MaxTRESPerJob=cpu=4
        Account - 'default':MaxWallDurationPerJob=60
        Account - 'lab':QOS='all,long':MaxTRESPerJob=node=1:GrpTRESMins=cpu=60,gres/gpu=6
        Parent - 'default'
        User - 'ann':MaxWallDurationPerJob=120
        Parent - 'lab'
        User - 'bob'""")
    (shell.cwd / "qos.txt").write_text("Name|MaxWall\nnormal|\nall|\nlong|7-00:00:00\nvip|\n")
    config = shell.run("waka import slurm slurm.conf --accounts dump.cfg --qos qos.txt").stdout
    for said in ("account default_ Name = default_: without the _", "QOS all_ Name",
                 "QOS long MaxWall = 7-00:00:00: in Slurm it lifts",
                 "ann in default_ MaxWallDurationPerJob = 120: in Slurm it lifts",
                 "gres/gpu=6: an account has one budget", "NodeHostname = h[1-2]: each agent",
                 "two jobs may share a core", "main PriorityTier = 2: a job of the same tier"):
        assert said in config
    refusals = {"ann sbatch -A lab": "not a member", "ann sbatch -p picky": "closed to account",
                "ann sbatch -p booked": "in a reservation", "bob sbatch": "no default QOS",
                "bob sbatch -q vip": "no access", "bob sbatch -q long -n5": "is 4",
                "bob sbatch -q long -p picky": "closed to QOS"}
    (shell.cwd / "closed.scn").write_text("\n".join([
        "nodes n[1-2] np=8", "file waka.cfg", *(f"  {line}" for line in config.split("\n") if line),
        *(f"at 0 as {line}\nexpect refused {said}" for line, said in refusals.items()),
        "at 0 as ann sbatch -J ann", "at 0 as bob sbatch -J bob -A LAB -q Long -t 1-0",
        "expect job ann,bob starts 0"]))
    shell.run("waka sim closed.scn")


def test_files_as_people_save_them_import_as_clean_ones(site):
    clean = site.json(COMMAND)["config"]
    for path in site.cwd.iterdir():
        text = path.read_text()
        if path.suffix == ".conf":
            text = re.sub(r"(?<![,\"/\w])(\w+) ?= ?", lambda key: f"{key[1].upper()}\t= ", text)
        path.write_bytes(("\ufeff" + text.replace("\n", " \r\n") + "\r\n").encode())
    assert site.json(COMMAND)["config"] == clean


def test_includes_are_read_from_beside_the_file(shell):
    (shell.cwd / "etc").mkdir()
    (shell.cwd / "etc/slurm.conf").write_text("ClusterName=c\ninclude %c.nodes\n")
    (shell.cwd / "etc/c.nodes").write_text("NodeName=r[1-2]n[1-2] CPUs=4\n")
    config = shell.run("waka import slurm etc/slurm.conf").stdout
    assert "NODECFG[r1n[1-2],r2n[1-2]] PROCS=4" in config


@pytest.mark.parametrize("name, line, said", [
    ("slurm.conf", "MaxTime 5", "slurm.conf:1: 'MaxTime' is not of the form Key=value"),
    ("slurm.conf", "NodeName=n[2-1]", "slurm.conf:1: 'n[2-1]' is not a list of hosts"),
    ("slurm.conf", 'NodeName=n1 Reason="open', "slurm.conf:1: a quotation mark is not closed"),
    ("slurm.conf", "PartitionName=a\nPartitionName=a", "slurm.conf:2: a is also at slurm.conf:1"),
    ("slurm.conf", "Include slurm.conf", "files include each other"),
    ("slurm.conf", "Include gone.conf", "slurm.conf:1: "),
    ("slurm.conf", "SwitchName=s Nodes=n1", "belongs in topology.conf"),
    ("slurm.conf", "# nothing", "has no node and no partition"),
    ("dump.cfg", "Parent - 'lost'", "dump.cfg:1: no line before this one adds the account lost"),
    ("dump.cfg", "Account - 'a b'", "dump.cfg:1: 'a b' is not a name"),
    ("dump.cfg", "User - 'all'", "dump.cfg:1: a user called all would stand for every user"),
    ("dump.cfg", "Account - 'root'", "dump.cfg:1: root is the cluster's own account"),
    ("dump.cfg", "chem|ann|1", "dump.cfg:1: a line of `sacctmgr dump` is like"),
    ("qos.txt", "Name   Priority\n---- ----", "qos.txt:1: the first line has no column Name"),
    ("qos.txt", "Name|Priority\nlow|1|2", "qos.txt:2: this has more columns"),
])
def test_a_bad_line_is_refused(site, name, line, said):
    (site.cwd / name).write_text(line + "\n")
    result = site.run(COMMAND, status=1)
    assert said in result.stderr and not result.stdout


@pytest.mark.parametrize("number, line", [
    ("01", "DEFAULT.PMEM=7150mb"),
    ("02", "NODECFG[alpha] GRES=gpus:rtx_3090:8"),
    ("03", "NODECFG[n[001-087]] PROCS=32 "),
    ("04", "DEFAULTCLASS normal"),
    ("05", "CLASSCFG[std.q] HOSTLIST=n[10-60] MAX.WCLIMIT=72:00:00"),
    ("06", "CLASSCFG[backfill] QFLAGS=PREEMPTEE"),
    ("07", "ACCOUNTCFG[science] SHARES=60 MAXPROC=24"),
    ("08", "CLASSCFG[normal] HOSTLIST=ash,birch,cedar,elm,fir MAX.WCLIMIT=120:00:00"),
    ("09", "NODECFG[cn-[137-142]] PROCS=32 PROCUNIT=THREAD MEM=125gb"),
    ("10", "NODECFG[worker[8-10]] GRES=gpus:2"),
])
def test_real_sites(shell, number, line):
    conf = shared_file(f"sites/slurm/slurm-{number}.conf")
    names = {"gres": "gres-{}.conf", "topology": "topology-{}.conf",
             "accounts": "sacctmgr-{}.cfg", "qos": "qos-{}.txt"}
    options = [f"--{option}={path}" for option, name in names.items()
               if (path := conf.with_name(name.format(number))).exists()]
    config = shell.run("waka", "import", "slurm", conf, *options).stdout
    assert line in config and "cannot take that value" not in config
    checked = shell.json("waka config check --offline -", stdin=config)
    assert not [line for line in checked["lines"] if line["verdict"] in ("unknown", "error")]


def test_past_usage_counts_once(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1, config="""
        ACCOUNTCFG[science] SHARES=1
        ACCOUNTCFG[chem] PARENT=science MEMBERULIST=ann
        CLASSCFG[DEFAULT] CHARGERATE=procs:1,gpus:8,gpus:a100:20""")

    def row(job, hours_ago, hours, tres="cpu=4,mem=1.50G"):
        start = int(time.time()) - hours_ago * 3600
        dates = [time.strftime("%FT%T", time.gmtime(start + n * 3600)) for n in (0, hours or 0)]
        end = dates[1] if hours else "Unknown"
        return f"{job}|ann|lab|chem|batch|normal|{dates[0]}|{end}|{tres}"

    def bring(*rows):
        text = "\n".join(["JobIDRaw|User|Group|Account|Partition|QOS|Start|End|AllocTRES", *rows])
        return cluster.json("waka import slurm-usage -", stdin=text, env={"TZ": "UTC"})

    def used(account):
        return cluster.json(f"waka allocation show {account}")["used_ms"] / HOUR_MS

    cluster.run("waka allocation grant chem 1000")
    rows = [row(2, 9, 2, "billing=9,cpu=1,gres/gpu=2,gres/gpu:a100=1"), row("2.batch", 9, 2),
            row(1, 24 * 100, 10)]
    assert bring(*rows, row(3, 5, None)) == {
        "runs": 2, "counted": 1, "charged": 2, "passed_over": 0, "unfinished": 1}
    assert used("chem") == 2 * (1 + 8 + 20) + 10 * 4

    cluster.run("waka allocation grant science 50")
    rows.append(row(3, 5, 1))
    assert bring(*rows)["charged"] == 3 and bring(*rows)["passed_over"] == 3
    assert used("chem") == used("science") == 102
    assert re.search(r"user ann +1 +100.0 +62.0 ", cluster.run("waka fairshare").stdout)

    rows = [*(row(job, 3, 1) for job in range(5, 300)), row(4, 1, 9)]
    future = cluster.run("waka import slurm-usage -", status=1, env={"TZ": "UTC"}, stdin="\n".join(
        ["JobIDRaw|User|Group|Account|Partition|QOS|Start|End|AllocTRES", *rows]))
    assert "is the time zone right?" in future.stderr and used("chem") == 102


SHOWN = """JobId={id} {array}JobName=my job
   Priority={priority} Nice=0 Account=(null) QOS=(null)
   JobState=PENDING Reason={reason} Dependency={dependency}
   SubmitTime=2020-01-01T00:00:00 EligibleTime={begin}
   Requeue=0 Restarts=0 BatchFlag=1
   RunTime=00:00:00 TimeLimit=01:30:00 TimeMin=N/A
   Partition=batch AllocNode:Sid=login:0
   NumNodes={nodes} NumCPUs=2 NumTasks=1 CPUs/Task=2
   MinCPUsNode=2 MinMemoryNode={memory}
   OverSubscribe=OK Contiguous=0 Licenses=(null)
   Command=/gone/job.sh first
   WorkDir={folder}
   StdErr={folder}/{output}
   StdIn=/dev/null
   StdOut={folder}/{output}
"""


def test_waiting_jobs_come_on_hold_as_their_owners(start_cluster):
    """Slurm is a stand-in here. Like the real one, it lists jobs by priority."""
    cluster = start_cluster(replicas=1, nodes=2)
    owner = pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid())
    home, state = cluster.cwd / "home", cluster.cwd / "state"
    home.mkdir()
    os.chown(home, owner.pw_uid, owner.pw_gid)
    jobs = {70: ("", "(null)", "slurm-70.out"),
            71: ("ArrayJobId=71 ArrayTaskId=1,3%1 ", "afterok:70(unfulfilled)", "o.71_%2a"),
            72: ("", "afterany:60(unfulfilled)", "never"),
            73: ("", "singleton(unfulfilled)", "never"),
            74: ("", "(null)", "never")}
    for job, (array, dependency, output) in jobs.items():
        folder = state / f"hash.{job % 10}/job.{job}"
        folder.mkdir(parents=True)
        (folder / "script").write_text("#!/bin/sh\n#SBATCH --wait -d afterok:5\n"
                                       "echo $1 $WORD $SLURM_CPUS_PER_TASK $(id -un)\n\0")
        (folder / "environment").write_text("\2\0\0\0WORD=kept\0PATH=/usr/bin:/bin\0")
        (state / str(job)).write_text(SHOWN.format(
            id=job, array=array, priority=job % 2, dependency=dependency, folder=home,
            output=output, reason="JobHeldAdmin" if job == 74 else "Resources",
            nodes="2-2" if job == 74 else 1, memory=0 if job == 74 else "10M",
            begin="2099-01-01T00:00:00" if job == 74 else "2020-01-01T00:00:00"))
    ids = f"{owner.pw_uid} {owner.pw_gid}"
    cluster.program("squeue", f"""case $3 in --user=*) echo 60 R my job; exit; esac
        echo 60 60 {ids} R; for j in 74 71 70 72 73; do echo $j $j {ids} PD; done""")
    slurm = cluster.program("scontrol", f"""case $2 in
        config) echo; echo SelectTypeParameters = CR_CORE_MEMORY
                echo StateSaveLocation = {state} ;;
        *) cat {state}/$3 ;; esac""").parent

    for printed in ("70 1 {0} held\n71 2 {0} waiting\n74 4 {0} held\n".format(owner.pw_name), ""):
        result = cluster.run("waka", "import", "slurm-jobs", slurm, "moved", status=1)
        assert result.stdout == printed
        assert "job 72 stays in Slurm: it waits for job 60" in result.stderr
        assert "job 73 stays in Slurm: it waits for job 60" in result.stderr
    assert "Reason=JobHeldAdmin" in (shown := cluster.run("scontrol show job 4").stdout)
    assert re.search(r"EligibleTime=2099-01-01T.*NumNodes=2.*MinMemoryNode=0 ", shown, re.S)
    cluster.run("scancel 4")
    assert cluster.run("squeue -h -o '%i %j %r %l %E'").stdout.splitlines()[0] == (
        "1 my job JobHeldUser 1:30:00 (null)")
    cluster.run("waka release 2 1")
    cluster.wait_for_all()
    assert {path.name: path.read_text() for path in home.iterdir()} == {
        name: f"first kept 2 {owner.pw_name}\n" for name in ("slurm-1.out", "o.2_01", "o.2_03")}
