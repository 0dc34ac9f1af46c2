"""One cluster's rounds, and what must hold after each and at the end."""

import argparse
import random
import time
from collections import Counter
from pathlib import Path

from harness import wait_until
from harness.shell import SANITIZER_REPORT

from .checker import violations
from .clients import Users
from .records import check_records
from .round import FAULTS, Round
from .site import NODES, PATIENCE_S, Site

VIOLATIONS_SHOWN = 10
AMNESIA = "has lost entries that it had acknowledged"


def play(site: Site, users: Users, name: str, chance: random.Random) -> str:
    """Afterwards every daemon is up and small, jobs start, and the replicas agree and lack no
    record."""
    round = Round(site, users, chance)
    round.linger(0.3)
    amnesias = site.count_in_logs(AMNESIA)
    FAULTS[name](round)
    site.network.heal()
    site.wait_for_index(users.prove_service(site.replicas))
    site.check_memory()
    users.prove_start()
    check_records(site, list(users.answers))

    def all_agree() -> bool:
        verdicts = site.verdicts()
        assert "differs" not in verdicts.values(), verdicts
        return set(verdicts.values()) == {"agrees"}
    wait_until(all_agree, "the replicas to be compared", PATIENCE_S)
    assert name == "damage-log" or site.count_in_logs(AMNESIA) == amnesias, f"a replica {AMNESIA}"
    return round.outcome


def check(site: Site, users: Users, totals: Counter[str]) -> None:
    history = users.finish()
    found = violations(history)
    assert not found, "\n".join([f"{len(found)} violations", *found[:VIOLATIONS_SHOWN]])
    check_records(site, history.answers)
    for node in NODES:
        wait_until(lambda: site.network.processes(node) == [site.daemons[node].pid],
                   f"the processes that jobs left on {node} to end")
    for host in site.daemons:
        assert not SANITIZER_REPORT.search(site.log(host).read_text()), site.log(host).read_text()
    reads = sum(bool(answer.covers) for answer in history.answers)
    totals.update({"acknowledged writes": len(history.answers) - reads, "reads": reads,
                   "jobs": len(history.final),
                   "runs": sum(mark.event == "begin" for mark in history.marks)})


def run_cluster(options: argparse.Namespace, folder: Path, seed: int, count: int,
                totals: Counter[str]) -> None:
    chance = random.Random(seed)
    names = chance.sample(options.faults, len(options.faults)) * count
    folder.mkdir()
    site = Site(options.prefix, folder, options.replicas)
    users = Users(site, seed, options.read_stale)
    try:
        site.found()
        users.start()
        for number, name in enumerate(names[:count], 1):
            began_s = time.monotonic()
            title = f"seed {seed}, round {number}: {name}"
            print(f"{time.strftime('%T')} {title}\n", end="")
            outcome = play(site, users, name, random.Random(f"{seed} {number}"))
            print(f"         {title} took {time.monotonic() - began_s:.1f} s, "
                  f"peak {site.peak_mb} MB {outcome}\n", end="")
            totals[f"{name} ({outcome})" if outcome else name] += 1
        check(site, users, totals)
    finally:
        users.abandon()
        site.close()
