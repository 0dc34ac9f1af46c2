"""sacct and its kin in the simulator, and the exact calls that other tools make of them."""

import re

import pytest

SITE = """\
nodes n[1-2] np=8 mem=16gb
nodes g1 np=8 mem=16gb gpus:a100=2
file waka.cfg
  ACCOUNTCFG[science] SHARES=3 MAXPROC=100
  ACCOUNTCFG[chem] PARENT=science MEMBERULIST=ann MAXJOBPERUSER=9
  ACCOUNTCFG[bio] PARENT=science MEMBERULIST=ann,cat
  ACCOUNTCFG[arts] MEMBERULIST=bob
  USERCFG[ann] ADEF=chem QLIST=high MAXGPU=4
  QOSCFG[high] PRIORITY=10 MAXJOBPERUSER=2 MAX.WCLIMIT=48:00:00
  QOSWEIGHT 100
  KEEPCOMPLETED 1:00
at 0 waka allocation grant science 1000
at 0 as ann runs 10m sbatch -J one -N2 -n4 --mem=200M -t 60 -w n[1-2] --comment hi --wrap true
at 0 as ann sbatch -J held -H -t 60 --wrap true
at 0 as bob runs 2h sbatch -J gpu --gpus=1 --mem=1536M -t 60 --wrap true
at 0 as ann runs 30m sbatch -J members -a 0-5%1 -t 40 --wrap true
at 11m as ann sbatch -J big -N3 -n24 -q high --nice=5 -t 600 --wrap true
at 15m scontrol requeue 3
at 20m scancel 4_[3-4]
at 25m failover
"""
XDMOD_FIELDS = ("jobid,jobidraw,cluster,partition,qos,account,group,gid,user,uid,submit,eligible,"
                "start,end,elapsed,exitcode,state,nnodes,ncpus,reqcpus,reqmem,reqtres,alloctres,"
                "timelimit,nodelist,jobname")


@pytest.fixture
def ask(shell):
    def run(*commands, at="40m", site=SITE, status=0):
        """The lines that each prints. One may begin with `as USER`."""
        (shell.cwd / "site.scn").write_text(site + "".join(
            f"at {at} {command}\nat {at} waka licence list --json\n" for command in commands))
        text = shell.run("waka sim --verbose site.scn", status=status).stdout
        printed = re.findall(r"\$ s(?:acct|eff|prio|share)[^\n]*\n(.*?)^[^\n]*\$ waka licence",
                             text, re.S | re.M)
        assert len(printed) == len(commands)
        return [lines.splitlines() for lines in printed]
    return run


def check(ask, expected, **options):
    assert dict(zip(expected, ask(*expected, **options))) == expected


def test_the_usual_table_has_slurms_widths(ask):
    check(ask, {
        "as ann sacct": [
            "JobID           JobName  Partition    Account  AllocCPUS      State ExitCode ",
            "------------ ---------- ---------- ---------- ---------- ---------- -------- ",
            "1                   one      batch       chem          4  COMPLETED      0:0 ",
            "1.batch           batch                  chem          1  COMPLETED      0:0 ",
            "2                  held      batch       chem          1    PENDING      0:0 ",
            "4_0             members      batch       chem          1  COMPLETED      0:0 ",
            "4_0.batch         batch                  chem          1  COMPLETED      0:0 ",
            "4_1             members      batch       chem          1    RUNNING      0:0 ",
            "4_1.batch         batch                  chem          1    RUNNING      0:0 ",
            "4_[3-4%1]       members      batch       chem          1 CANCELLED+      0:0 ",
            "4_[2,5%1]       members      batch       chem          1    PENDING      0:0 ",
            "10                  big      batch       chem         24    PENDING      0:0 "],
        "sacct -X -j 1 -o JOBNAME%-5,st%7,alloc%3 -o exit": [
            "JobNa   Start All ExitCode ", "----- ------- --- -------- ",
            "one   2027-0+   4      0:0 "],
        "sacct -Xp -j 1 -o jobid,comment --delimiter=;;": ["JobID;;Comment;;", "1;;hi;;"],
        "sacct -XnP -j 3 -o reqmem,alloctres": [
            "1.50G|billing=1,cpu=1,gres/gpu:a100=1,gres/gpu=1,mem=1.50G,node=1"],
        "sacct -XnP -j 1,3 -o reqmem --units=G": ["0.39G", "1.50G"],
        "sacct -XnP -j 3 -o reqmem --noconvert": ["1536M"],
    })


def test_options_choose_jobs(ask):
    def ids(options):
        return f"sacct -XnP -o jobid {options}"
    check(ask, {command: jobs.split() for command, jobs in {
        "as bob " + ids(""): "3",
        "as bob " + ids("-j 1"): "1",
        "as bob " + ids("-u ann,cat --name=one,big"): "1 10",
        "as bob " + ids("-a -A arts"): "3",
        ids("-j 4_1,4_2,4_3,77"): "4_1 4_2 4_3",
        ids("-j 4_[0-2] -j 4_0"): "4_0 4_1 4_2",
        ids("-j 4_[3-9]"): "4_[3-4%1] 4_5",
        ids("-j 5,6,7"): "4_0 4_1 4_2",
        ids("-j 3 -D"): "3 3",
        ids("-j 1 -u bob"): "",
        ids("-q high"): "10",
        ids("-N g1 -u bob"): "3",
        ids("-i 2-3"): "1 10",
        ids("-I 24"): "10",
        ids("-k 600"): "10",
        ids("-r other"): "",
        ids("-M other"): "",
        ids("-s R"): "3 4_1",
        ids("-s CD"): "",
        ids("-s CF -S 00:00"): "",
        ids("-s cd,CANCELLED -S 00:15"): "4_0 4_[3-4%1]",
        ids("-s R -S 00:05"): "1 3 4_0",
        ids("-s RQ -S 00:00"): "3",
        ids("-S 00:31 -E 00:35 -u ann"): "2 4_1 4_[2,5%1] 10",
        ids("-S 00:00 -E 00:05 --name big"): "",
        "sacct -nP -o jobid -j 1.batch,2": "1.batch 2",
    }.items()})


def test_fields_tell_of_each_run(ask):
    check(ask, {
        "sacct -DnP -j 3 -o state,exitcode,start,end,elapsed": [
            "REQUEUED|0:0|2027-03-01T00:00:00|2027-03-01T00:15:00|00:15:00",
            "CANCELLED|0:15|2027-03-01T00:00:00|2027-03-01T00:15:00|00:15:00",
            "TIMEOUT|0:0|2027-03-01T00:15:00|2027-03-01T01:15:00|01:00:00",
            "CANCELLED|0:15|2027-03-01T00:15:00|2027-03-01T01:15:00|01:00:00"],
        "sacct -XnP -j 2,4_3 -o state,reason,eligible,start,nodelist,allocnodes,nnodes": [
            "PENDING|JobHeldUser|Unknown|Unknown|None assigned|0|1",
            "CANCELLED by 0|None|2027-03-01T00:00:00|None|None assigned|0|1"],
        "sacct -XnPT -j 3 -S 00:30 -E 00:50 -o start,end,elapsedraw": [
            "2027-03-01T00:30:00|2027-03-01T00:50:00|1200"],
        "as ann sacct -XnP -j 1,3 -o workdir,timelimitraw,cputime": [
            "/|60|00:40:00", "|60|01:00:00"],
        "seff 1": [
            "Job ID: 1", "Cluster: sim", "User/Group: ann/ann", "State: COMPLETED (exit code 0)",
            "Nodes: 2", "Cores per node: 2", "CPU Utilized: 00:40:00",
            "CPU Efficiency: 100.00% of 00:40:00 core-walltime", "Job Wall-clock time: 00:10:00",
            "Memory Utilized: 0.00 MB", "Memory Efficiency: 0.00% of 400.00 MB"],
    }, at="2h")


def test_a_member_that_is_rerun_is_shown_once(ask):
    site = """\
nodes n1 np=1
at 0 as ann runs 2h sbatch -a 1-3%1 -t 60 --wrap true
at 1m as ann scancel 1_3
at 3h as ann waka rerun --failed 1[1-3]
"""
    check(ask, {"sacct -XnP -j 1 -o jobid,state": ["1_3|RUNNING", "1_[1-2%1]|PENDING"]},
          site=site, at="3h10m")


def test_billing_is_the_charge_rate_and_licences_stand_apart(ask):
    site = """\
nodes g1 np=8 gpus=2
file waka.cfg
  NODECFG[GLOBAL] GRES=matlab:2
  CLASSCFG[DEFAULT] CHARGERATE=procs:1,gpus:8
at 0 as ann runs 1m sbatch --gpus=1 -L matlab -t 60 --wrap true
at 0 as ann sbatch --gpus=1 -L matlab -t 60 --wrap true
"""
    check(ask, {"sacct -XnP -o alloctres": [
        "billing=9,cpu=1,gres/gpu=1,license/matlab=1,node=1"] * 2}, site=site)


def test_history_keeps_no_copy_of_a_long_request(ask):
    site = f"""\
nodes n[1-400] np=1
at 0 as ann runs 1m qsub -l nodes={'+'.join(f'n{number}' for number in range(1, 401))}
at 0 as ann qsub -h -l nodes={'+'.join(f'n{number}' for number in range(1, 401))}
at 0 as ann qdel 2
"""
    check(ask, {"sacct -XnP -o reqcpus,alloccpus": ["400|400", "0|0"]}, site=site)


def test_the_calls_of_clients(ask):
    check(ask, {
        # Snakemake
        "as ann sacct -X --parsable2 --clusters all --noheader --format=JobIdRaw,State "
        "--starttime 2027-02-27T00:00 --endtime now --name one": ["1|COMPLETED"],
        "as ann sacctmgr -n -s list user ann format=account%256": [
            "bio ".rjust(257), "chem ".rjust(257)],
        # submitit
        "as ann sacct -o JobID,State,NodeList --parsable2 -j 1 -j 2": [
            "JobID|State|NodeList", "1|COMPLETED|n[1-2]", "1.batch|COMPLETED|n1",
            "2|PENDING|None assigned"],
        # Parsl
        "as ann sacct -X --noheader --format=jobid,state%20 --job 1,2": [
            "1                       COMPLETED ", "2                         PENDING "],
        # Toil
        "as ann sacct -n -j 1 --format JobIDRaw,State,ExitCode -P -S 2027-02-22T00:40:00 "
        "-E 2027-03-01T00:41:00": ["1|COMPLETED|0:0", "1.batch|COMPLETED|0:0"],
        # Open OnDemand
        "as ann sacctmgr -nP show users withassoc format=account,qos where user=ann cluster=sim": [
            "bio|high,normal", "chem|high,normal"],
        # XDMoD
        "sacct --clusters sim --allusers --parsable2 --noheader --allocations --duplicates "
        f"--format {XDMOD_FIELDS} --state CANCELLED,COMPLETED,FAILED,NODE_FAIL,PREEMPTED,TIMEOUT "
        "--starttime 2027-03-01T00:00:00 --endtime 2027-03-01T00:12:00": [
            "1|1|sim|batch|normal|chem|ann||ann||2027-03-01T00:00:00|2027-03-01T00:00:00|"
            "2027-03-01T00:00:00|2027-03-01T00:10:00|00:10:00|0:0|COMPLETED|2|4|4|400M|"
            "billing=4,cpu=4,mem=400M,node=2|billing=4,cpu=4,mem=400M,node=2|01:00:00|n[1-2]|one"],
        # prometheus-slurm-exporter
        "as cat sshare -n -P -o account,fairshare": [
            "root|", " arts|", " science|", "  bio|", "   bio|0.800000", "  chem|"],
    })


def test_every_field_can_be_asked_for_at_once(ask, shell):
    """As AiiDA does."""
    names = shell.run("sacct --helpformat").stdout.split()
    (heading, *rows), = ask(f"as ann sacct --parsable --jobs=1,2,4 --format={','.join(names)}")
    assert len(names) == 109 and heading.split("|") == [*names, ""]
    assert {row.count("|") for row in rows} == {len(names)}


def test_priorities_shares_and_associations(ask):
    check(ask, {
        "sprio": [
            "          JOBID PARTITION   PRIORITY       SITE        AGE  FAIRSHARE        QOS",
            "             10 batch          31024          0         29      30000       1000"],
        "sprio -h -u ann -j10 -o %i|%u|%N|%q": ["10|ann|5|10.0000000"],
        "sprio -h -u bob": [],
        "sprio -j 2": ["Unable to find jobs matching user/id(s) specified"],
        "sprio -wh -o %A|%F|%Q": ["1|1000|100"],
        "as ann sshare -nP": [
            "root|||0.000000|7200|1.000000|", " arts||1|0.250000|2400|0.333333|",
            " science||3|0.750000|4800|0.666667|", "  bio||1|0.500000|0|0.000000|",
            "   bio|ann|1|0.500000|0|0.000000|0.800000", "  chem||1|0.500000|4800|1.000000|",
            "   chem|ann|1|1.000000|4800|1.000000|0.300000"],
        "sshare -nP -U -a -A bio,arts -o account,user": ["arts|bob", "bio|ann", "bio|cat"],
        "sacctmgr -nP show assoc account=science,chem "
        "format=acct,user,grptres,grptresmins,maxjobs": [
            "science||cpu=100|billing=60000|", "chem||||9", "chem|ann|gres/gpu=4||9"],
        "sacctmgr -P list qos format=name,priority,maxwall,maxjobspu": [
            "Name|Priority|MaxWall|MaxJobsPU", "high|10|2-00:00:00|2", "normal|0||"],
        "sacctmgr -nP show user": ["ann|chem|None", "bob|arts|None", "cat|bio|None"],
        "as cat sacctmgr -nP show assoc tree format=account,user": [
            "root|", " science|", "  bio|", "   bio|cat"],
    })


def test_mistakes_and_changes_are_refused(ask):
    refusals = {
        "sacct -o jobid,frog": 'Invalid field requested: "frog"',
        "sacct -o state%wide": "width of state",
        "sacct -j x": "x",
        "sacct -s frog": "Invalid job state",
        "sacct -S now+1hour": "start time is after the end time",
        "sacct -S yesteryear": "--starttime",
        "sacct -i 2-": "--nnodes",
        "sacct --units=X": "--units",
        "sacct --json": "waka history --json",
        "seff 77": "Job not found",
        "sacctmgr -i add account physics": "waka account add",
        "sacctmgr modify qos high set priority=1": "waka config apply",
        "sacctmgr show event": "it can show",
        "sacctmgr show assoc colour=red": "Unknown condition",
        "as cat sacctmgr show user ann": "another user's accounts",
    }
    for (command, words), lines in zip(refusals.items(), ask(*refusals, status=1)):
        assert len(lines) <= 2 and words in lines[0], command
