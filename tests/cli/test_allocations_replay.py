"""HPC2N's jobs, played through the real rules and store with accounts, failovers and restores.

The charges are worked out again here from the trace, and must equal the books to the last unit.
"""

import gzip
import json
import re
from collections import Counter, namedtuple
from itertools import islice

import pytest
from harness import shared_file

DAY_S = 86400
HOUR_MS = 3600000
FACULTIES = 4
RATES = [1000, 1375, 333]  # In thousandths. Each period has the next.

Job = namedtuple("Job", "submit_s run_s procs walltime_s user")


def read_jobs(count):
    with gzip.open(shared_file("traces/HPC2N-2002-2.1-cln.swf.gz"), "rt") as trace:
        lines = (line for line in trace if line.strip() and not line.startswith(";"))
        rows = [[int(float(word)) for word in line.split()] for line in islice(lines, count)]
    return [Job(row[1], min(row[3], row[8]), row[7] if row[7] > 0 else row[4], row[8], row[11])
            for row in sorted(rows, key=lambda row: row[1])]


def payers(job):
    return f"p{job.user}", f"f{job.user % FACULTIES}"


def site(jobs):
    yield "nodes n[1-120] np=2\nfile waka.cfg\n  KEEPCOMPLETED 0"
    for faculty in range(FACULTIES):
        yield f"  ACCOUNTCFG[f{faculty}]"
    for user in sorted({job.user for job in jobs}):
        yield f"  ACCOUNTCFG[p{user}] PARENT=f{user % FACULTIES} MEMBERULIST=u{user}"


def grant_hours(jobs, period_s):
    """For each account and period: enough, but for the projects with few jobs, which must wait."""
    needs, counts = Counter(), Counter(job.user for job in jobs)
    for job in jobs:
        scale = 0.8 if counts[job.user] < 40 else 2
        for payer, part in zip(payers(job), (scale, 2)):
            needs[payer, job.submit_s // period_s] += part * job.procs * job.walltime_s / 3600
    return {key: int(hours) + 1 for key, hours in needs.items()}


def steps(jobs, grants, period_s, failover_s):
    end_s = jobs[-1].submit_s + 2 * period_s
    for (account, period), hours in grants.items():
        yield (f"at 0 waka allocation grant {account} {hours} "
               f"--from +{period * period_s} --until +{(period + 2) * period_s}")
    for period, at_s in enumerate(range(0, end_s, period_s)):
        rate = RATES[period % len(RATES)] / 1000
        yield f"at {at_s}s changeparam CLASSCFG[DEFAULT] CHARGERATE=procs:{rate}"
    for turn, at_s in enumerate(range(failover_s, end_s, failover_s)):
        yield f"at {at_s}s {'failover' if turn % 5 else 'restart'}"
        if turn % 3 == 0:  # Those that are submitted meanwhile and still wait are lost.
            yield f"at {at_s + 1}s backup"
            yield f"at {at_s + DAY_S // 4}s restore"
            yield f"at {at_s + DAY_S // 4}s waka recovery release"
    for job in jobs:
        yield (f"at {job.submit_s}s as u{job.user} runs {job.run_s}s "
               f"qsub -l procs={job.procs},walltime={job.walltime_s}")
    yield f"at {end_s + 30 * DAY_S}s waka allocation list --json"


def charges_in(story, jobs):
    """Each start, at the rate of its time. Job numbers go by the order of submission."""
    charges, rate, started = Counter(), 0, 0
    for new_rate, number in re.findall(r"config.applied .*procs:(\S+)|job.started (\d+)", story):
        if new_rate:
            rate = round(float(new_rate) * 1000)
            continue
        job = jobs[int(number) - 1]
        started += 1
        for payer in payers(job):
            charges[payer] += rate * job.procs * job.run_s
    return charges, started


@pytest.mark.parametrize("count, period_s, failover_s", [
    (400, 3 * DAY_S, DAY_S // 2),
    pytest.param(None, 182 * DAY_S, 3 * DAY_S, marks=pytest.mark.long)], ids=["start", "whole"])
def test_grants_less_charges_are_the_balances(shell, count, period_s, failover_s):
    jobs = read_jobs(count)
    grants = grant_hours(jobs, period_s)
    lines = [*site(jobs), *steps(jobs, grants, period_s, failover_s)]
    (shell.cwd / "hpc2n.scn").write_text("\n".join(lines) + "\n")
    story = shell.run("waka sim --verbose hpc2n.scn", timeout_s=7200).stdout

    charges, started = charges_in(story, jobs)
    books, _ = json.JSONDecoder().raw_decode(story.split("allocation list --json\n")[1])
    granted = Counter()
    for (account, _), hours in grants.items():
        granted[account] += hours * HOUR_MS
    assert {book["account"]: book["balance_ms"] + book["expired_ms"] for book in books} == {
        account: granted[account] - charges[account] for account in granted}
    assert all(grant["held_ms"] == 0 and grant["used_ms"] <= grant["amount_ms"]
               for book in books for grant in book["grants"])
    assert "job.adopted" in story
    assert started > 0.9 * len(jobs) and "this job will wait" in story
    print(f"{started} of {len(jobs)} jobs ran, in {len(books)} accounts, through "
          f"{sum(line.endswith(('failover', 'restart')) for line in lines)} failovers; "
          f"{sum(charges.values()) // 2} charge-milliseconds")
