"""The simulator's own behaviour: it must fail when it should, and say why."""

import re
import textwrap

import pytest

from harness import ROOT

CLUSTER = """\
nodes n[1-2] np=2
file waka.cfg
  SRCFG[lab] HOSTLIST=n1 PERIOD=INFINITY USERLIST=ann
at 1m as bob runs 30m qsub -N job -l nodes=1:ppn=2,walltime=1:00:00
"""


def play(shell, text, *flags, status):
    (shell.cwd / "case.scn").write_bytes(text if isinstance(text, bytes) else text.encode())
    return shell.run("waka", "sim", *flags, "case.scn", status=status)


@pytest.mark.parametrize("line, got", [
    ("expect job job starts 2m", "a start at 1m on n2"),
    ("expect job job restarts 1m", "a start at 1m"),
    ("expect job job ends 1h1m", "its end at 31m"),
    ("expect job job on n1", "on n2"),
    ("expect job job never starts", "a start at 1m"),
    ("expect job jbo never starts", "no job of that name"),
    ("expect preemptions 1", "got 0"),
    ("expect reservation lab starts 1h", "a start at 0"),
    ("expect at 0 reservation lab holds n[1-2]", "got n1"),
    ("expect at 0 reservation lab holds 2 nodes", "got n1"),
    ("expect output nonsense", "success: 1.sim"),
    ("expect refused 1.sim", "success: 1.sim"),
    ("at 2m qdel 9", "Unknown Job Id"),
    ("at 2m down n9", "no node n9"),
    ("at 2m qsbu", "no such command"),
    ("at 2m waka local up cluster", "real host"),
    ("at 2m waka cluster upgrade --restart-with true", "real host"),
    ("at 2m waka backup file", "real host"),
    ("at 2m waka config apply case.scn", "no such file"),
])
def test_a_false_line_fails_by_its_number(shell, line, got):
    printed = play(shell, CLUSTER + line, status=1).stdout
    assert re.match(rf"case\.scn:5: wanted .*{re.escape(got)}", printed)


@pytest.mark.parametrize("line, why", [
    ("at soon qsub", "2h30m"),
    ("at 5m3h qsub", "2h30m"),
    ("at 2020-01-01T00:00 qsub", "follow time 0"),
    ("at 5m", "command is missing"),
    ("at 5m repeat 0 qsub", "from 1 to"),
    ("at 5m failover now", "left over"),
    ("nodes m1 np=many", "np=N"),
    ("clock 2027-01-01T00:00 Mars/Olympus", "time zone"),
    ("expect job job flies", "never starts"),
    ("USERCFG[ann] MAXJOB=1", "two blanks"),
    ("file waka.cfg", "already"),
])
def test_an_unreadable_line_is_named(shell, line, why):
    complaint = play(shell, CLUSTER + line, status=2).stderr
    assert "case.scn:5: " in complaint and why in complaint


def test_walltime_ends_a_job(shell):
    play(shell, "nodes n1\nfile waka.cfg\n  JOBMAXOVERRUN 00:05:00\n"
         "at 0 as ann runs 9h qsub -N slow -l walltime=1:00:00\nexpect job slow ends 1h5m",
         status=0)


def test_a_file_saved_on_windows_reads_the_same(shell):
    text = CLUSTER.replace("  SRCFG", "\n\tSRCFG") + "EXPECT Job job Starts 1M \n"
    play(shell, b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(), status=0)


def test_json_tells_each_job(shell):
    (shell.cwd / "case.scn").write_text(CLUSTER)
    [verdict] = shell.json("waka sim case.scn")
    assert verdict["passed"]
    assert verdict["jobs"] == [
        {"id": 1, "name": "job", "starts_s": [60], "hosts": ["n2"], "ended_s": 1860}]


def test_every_file_is_played_and_the_worst_status_wins(shell):
    (shell.cwd / "good.scn").write_text(CLUSTER)
    assert "good.scn: ok" in shell.run("waka sim missing.scn good.scn", status=2).stdout


@pytest.mark.parametrize("page, count", [("reservations.md", 4), ("simulator.md", 1)])
def test_scenarios_in_the_manual_hold(shell, page, count):
    text = (ROOT / "docs/admin" / page).read_text()
    blocks = re.findall(r"(?:^(?: {4}.*)?\n)+", text, re.MULTILINE)
    recipes = [textwrap.dedent(block) for block in blocks if "    expect " in block]
    assert len(recipes) == count
    for recipe in recipes:
        play(shell, recipe, status=0)
