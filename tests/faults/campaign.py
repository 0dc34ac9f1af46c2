"""Does one fault after another to clusters at work, and checks what their users were told."""

import argparse
import random
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

from harness import BUILD, wait_until
from harness.shell import SANITIZER_REPORT

from .checker import violations
from .clients import Users
from .menu import FAULTS, Round
from .site import NODES, PATIENCE_S, Site

VIOLATIONS_SHOWN = 10
AMNESIA = "has lost entries that it had acknowledged"


def play(site: Site, users: Users, name: str, chance: random.Random) -> str:
    """Afterwards every daemon is up, and the replicas hold the same bytes."""
    round = Round(site, users, chance)
    round.linger(0.3)
    amnesias = site.count_in_logs(AMNESIA)
    FAULTS[name](round)
    site.network.heal()
    site.wait_for_index(users.prove_service(site.replicas))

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
            print(f"{time.strftime('%T')} seed {seed}, round {number}: {name}")
            outcome = play(site, users, name, random.Random(f"{seed} {number}"))
            print(f"  {time.monotonic() - began_s:.1f} s {outcome}")
            totals[f"{name} ({outcome})" if outcome else name] += 1
        check(site, users, totals)
    finally:
        users.abandon()
        site.close()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/faults/rounds", description=__doc__)
    parser.add_argument("count", type=int, help="how many rounds")
    parser.add_argument("--replicas", type=int, choices=[3, 5], default=3)
    parser.add_argument("--seed", type=int, default=1,
                        help="of the first cluster. It fixes the choices, but not the timing")
    parser.add_argument("--per-cluster", type=int, default=len(FAULTS), metavar="ROUNDS")
    parser.add_argument("--faults", nargs="+", choices=FAULTS, default=list(FAULTS), metavar="NAME",
                        help=f"only these of: {', '.join(FAULTS)}")
    parser.add_argument("--prefix", type=Path, help="an installed Waka; by default, the build")
    parser.add_argument("--read-stale", action="store_true",
                        help="read without a quorum, which the checker must then find")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    work = Path(tempfile.mkdtemp(prefix="waka-"))
    if not options.prefix:
        subprocess.run(["meson", "install", "-C", BUILD, "--quiet", "--no-rebuild", "--destdir",
                        work], check=True)
        options.prefix = next(work.rglob("bin/waka")).parents[1]
    totals: Counter[str] = Counter()
    failed = 0
    for seed, done in enumerate(range(0, options.count, options.per_cluster), options.seed):
        count = min(options.per_cluster, options.count - done)
        try:
            run_cluster(options, work / str(seed), seed, count, totals)
            shutil.rmtree(work / str(seed))
        except (AssertionError, OSError, subprocess.SubprocessError):
            traceback.print_exc(file=sys.stdout)
            print(f"seed {seed} failed; its logs are in {work / str(seed)}")
            failed += count
    for name, count in sorted(totals.items()):
        print(f"{count:7} {name}")
    print(f"{options.count - failed} of {options.count} rounds passed")
    if not failed:
        shutil.rmtree(work)
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
