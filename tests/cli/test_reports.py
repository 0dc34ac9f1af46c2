"""`waka usage`, and the filters of `history` and `jobs`, over months in the simulator."""

import csv
import itertools
import json
import re

import pytest

HOUR_S = 3600
SITE = """\
clock 2027-02-27T00:00 Europe/Stockholm
nodes n[1-3] np=8
nodes g1 np=8 gpus:a100=2
nodes g2 np=8 gpus:h100=2 gpus:a100=1
file waka.cfg
  ACCOUNTCFG[science] MEMBERULIST=dean
  ACCOUNTCFG[chem] PARENT=science MEMBERULIST=ann
  ACCOUNTCFG[bio] PARENT=science MEMBERULIST=bob
  ACCOUNTCFG[arts] MEMBERULIST=eve
  CLASSCFG[DEFAULT] CHARGERATE=procs:1.001,gpus:8,gpus:h100:20
  CLASSCFG[short] MAX.WCLIMIT=10:00:00
  NODECFG[GLOBAL] GRES=matlab:4
  QOSCFG[low] CHARGEFACTOR=0.333
  SYSCFG QLIST=low
"""
# The first runs from February into April, through the night on which summer time begins.
JOBS = """\
at 0 as ann qsub -N long -l nodes=n1:ppn=5+n2:ppn=2,qos=low,walltime=900:00:07
at 1s as bob qsub -N gpus -l nodes=g1:ppn=1:gpus=1+g2:ppn=2:gpus=3,gres=matlab:2,walltime=49:00:01
at 1h as eve runs 2h qsub -N late -q short -l nodes=n3:ppn=8,walltime=1:00:00
at 1h as eve qsub -N next -q short -l nodes=n3:ppn=8,walltime=1:00:00
at 1h as dean qsub -N held -h -l nodes=n1,walltime=1:00:00
at 9h qrls 5
at 10h as eve qsub -N members -t 1-3 -l nodes=n3:ppn=4,walltime=1:00:00
at 5d failover
at 6d restart
"""


@pytest.fixture
def ask(shell):
    def run(*commands, jobs=JOBS, at="60d"):
        """What each prints. One may begin with a time of its own."""
        lines = [command if command.startswith("at ") else f"at {at} {command}"
                 for command in commands]
        (shell.cwd / "site.scn").write_text(SITE + jobs + "".join(
            f"{line}\nat {line.split()[1]} waka licence list --json\n" for line in lines))
        text = shell.run("waka sim --verbose site.scn").stdout
        return re.findall(r"\$ waka (?:usage|history|jobs)[^\n]*\n(.*?)^[^\n]*\$ waka licence",
                          text, re.S | re.M)
    return run


def by(key, text, value="proc_s"):
    return {line[key]: line[value] for line in json.loads(text)}


def test_however_it_is_split_the_parts_add_up(ask):
    words = ["user", "account", "class", "qos", "node", "gpu", "month"]
    choices = [",".join(chosen) for size in (1, 2, 7)
               for chosen in itertools.combinations(words, size)]
    history, *reports = map(json.loads, ask(
        "waka history --json --since 2027-01-01",
        *(f"waka usage --json --since 2027-01-01 --by {choice}" for choice in choices)))
    whole = {"charge_ms": sum(run["charge_ms"] for run in history),
             "cpu_ms": sum(run["usage"]["cpu_ms"] for run in history),
             "proc_s": sum(run["procs"] * run["elapsed_s"] for run in history),
             "gpu_s": sum(run["gpus"] * run["elapsed_s"] for run in history)}
    assert len(reports) == len(choices) and all(whole.values())
    for report in reports:
        assert {key: sum(line[key] for line in report) for key in whole} == whole


def test_months_are_the_clusters_and_do_not_change_when_a_run_ends(ask):
    during, after, months, unsplit = ask(
        "at 2027-04-01T06:00 waka usage --json --month last -u ann",
        "waka usage --json --month 2027-03 -u ann", "waka usage --json --by month -u ann",
        "waka usage --json --since 2027-03-01 --until 2027-04-01 -u ann")
    march_s = (31 * 24 - 1) * HOUR_S
    assert by("month", months) == {"2027-02": 7 * 48 * HOUR_S, "2027-03": 7 * march_s,
                                   "2027-04": 7 * (852 * HOUR_S + 7 - march_s)}
    assert by("month", months, "waits") == {"2027-02": 1, "2027-03": 0, "2027-04": 0}
    assert by("user", during, "charge_ms") == by("user", after, "charge_ms") == {
        "ann": 2334 * march_s}
    assert json.loads(unsplit) == []


def test_nodes_and_types_of_gpu_get_what_they_held(ask):
    nodes, types, one, history = ask(
        "waka usage --json --by month,node --name long --month 2027-02",
        "waka usage --json --by gpu --since 2027-01-01",
        "waka usage --json --node g2 --since 2027-01-01", "waka history --json 2")
    assert by("node", nodes) == {"n1": 5 * 48 * HOUR_S, "n2": 2 * 48 * HOUR_S}
    ran_s = 49 * HOUR_S + 1
    assert by("gpu_type", types, "gpu_s") == {None: 0, "a100": 2 * ran_s, "h100": 2 * ran_s}
    assert by("gpu_type", types, "runs")["a100"] == 1
    assert by("user", one, "gpu_s") == {"bob": 3 * ran_s}
    assert json.loads(history)[0]["gres"] == {"gpus:a100": 2, "gpus:h100": 2, "matlab": 2}


def test_an_account_has_its_subtree_as_it_was(ask):
    flat, tree, below, leaf = ask(
        *(f"waka usage --json --since 2027-01-01 {flags}"
          for flags in ["--by account", "--tree", "-A science", "--tree -A chem"]),
        jobs=JOBS + "at 50d waka account set chem PARENT=arts\nat 50d waka account remove bio\n")
    own = by("account", flat)
    assert by("account", tree) == own | {"science": own["science"] + own["bio"] + own["chem"]}
    assert list(by("account", tree, "parent").items()) == [
        ("arts", None), ("science", None), ("bio", "science"), ("chem", "science")]
    assert set(by("user", below)) == {"ann", "bob", "dean"}
    assert by("account", leaf) == {"chem": own["chem"]}


def test_waits_leave_out_holds(ask):
    [names] = ask("waka usage --json --by user,class --since 2027-01-01")
    lines = {(line["user"], line["queue"]): line for line in json.loads(names)}
    assert lines["dean", "batch"]["wait_max_s"] == 0
    assert lines["eve", "short"].items() >= {
        "waits": 2, "wait_total_s": HOUR_S, "wait_max_s": HOUR_S, "efficiency_percent": 100}.items()


def test_history_and_jobs_choose_by_node_name_and_outcome(ask):
    shown = ask(
        "at 2h30m waka jobs --json --outcome Timeout", "at 2h30m waka jobs --json --name 'l*'",
        "at 2h30m waka jobs --json --node 'n[2-3]'", "at 10h30m waka jobs --json --node n3",
        *(f"waka history --json --since 2027-01-01 {flags}" for flags in [
            "--outcome failed,timeout", "--name l??g", "--node g2,n2", "--node n3 --name next",
            "--outcome requeued"]))
    assert [[job["name"] for job in json.loads(text)] for text in shown] == [
        ["late"], ["long"], ["long", "next"], ["members"] * 2,
        ["late"], ["long"], ["gpus", "long"], ["next"], []]


def test_names_stay_text_in_a_spreadsheet(ask):
    names = ["=1+1", "+1", "-1", "@SUM(A1)", 'a,"b";=c', " =1", "plain", 'a;"=1;b']
    jobs = "".join(f"at 0 as ann waka submit '--name={name}' -l walltime=60 --command true\n"
                   for name in names)
    jobs += "user bob group==cmd\nat 1h as bob qsub -N b -l walltime=1:00:00\n"
    history, usage = ask("waka history --csv -u ann", "waka usage --csv --by group -u bob",
                         jobs=jobs, at="1d")
    assert sorted(row["name"] for row in csv.DictReader(history.splitlines())) == sorted(
        ["'=1+1", "'+1", "'-1", "'@SUM(A1)", "a,\"b\";'=c", "' =1", "plain", "a;'\"=1;b"])
    cells = [cell for row in csv.reader(history.splitlines(), delimiter=";") for cell in row]
    assert not [cell for cell in cells if cell.startswith("=")]
    assert list(csv.DictReader(usage.splitlines())) == [{
        "group": "'=cmd", "runs": "1", "proc_hours": "1.000", "cpu_hours": "1.000",
        "gpu_hours": "0.000", "charge": "1.001", "charge_ms": "3603600",
        "efficiency_percent": "100.0", "wait_mean_s": "0", "wait_max_s": "0"}]


def test_months_stay_exact_however_often_a_run_is_suspended(ask):
    """Past 32, suspensions within one day are stored together. March begins at 48 hours."""
    pauses = [(20 * 60 + 40 * turn, 5 + turn % 30) for turn in range(60)]
    jobs = "at 0 as ann qsub -l nodes=n1,walltime=100:00:00\n" + "".join(
        f"at {at}m mjobctl -s 1\nat {at + length}m mjobctl -r 1\n" for at, length in pauses)
    february = 48 * 60 - sum(length for at, length in pauses if at < 48 * 60)
    text, = ask("waka usage --by month --json", jobs=jobs)
    assert by("month", text) == {"2027-02": february * 60, "2027-03": (6000 - february) * 60}
