"""Does one fault after another to clusters at work, and checks what their users were told."""

import argparse
import ctypes
import shutil
import subprocess
import sys
import tempfile
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from harness import BUILD
from harness.profile import hide_login_profile
from harness.parallel import CLONE_NEWNET

from . import clocks, floods, fault_types  # noqa: F401 (each adds to FAULTS)
from .network import shell
from .play import run_cluster
from .round import FAULTS

CLONE_NEWNS = 0x20000
PASSED = "rounds passed"


def take_own_namespaces() -> None:
    """Every cluster has the same names for its hosts and its switch."""
    assert ctypes.CDLL(None).unshare(CLONE_NEWNS | CLONE_NEWNET) == 0, "unshare failed"
    shell("mount -t tmpfs -o mode=755 none /run")


def try_cluster(options: argparse.Namespace, folder: Path, seed: int, count: int) -> Counter[str]:
    """If it fails, none of its rounds counts as passed."""
    totals: Counter[str] = Counter()
    try:
        run_cluster(options, folder, seed, count, totals)
        shutil.rmtree(folder)
        totals[PASSED] = count
    except (AssertionError, OSError, subprocess.SubprocessError):
        print(f"{traceback.format_exc()}seed {seed} failed; its logs are in {folder}")
    return totals


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/faults/rounds", description=__doc__)
    parser.add_argument("count", type=int, help="how many rounds")
    parser.add_argument("--replicas", type=int, choices=[3, 5], default=3)
    parser.add_argument("--seed", type=int, default=1,
                        help="of the first cluster. It fixes the choices, but not the timing")
    parser.add_argument("--jobs", "-j", type=int, default=1, metavar="CLUSTERS",
                        help="how many clusters at a time")
    parser.add_argument("--per-cluster", type=int, default=len(FAULTS), metavar="ROUNDS")
    parser.add_argument("--faults", nargs="+", choices=FAULTS, default=list(FAULTS), metavar="NAME",
                        help=f"only these of: {', '.join(FAULTS)}")
    parser.add_argument("--prefix", type=Path, help="an installed Waka; by default, the build")
    parser.add_argument("--read-stale", action="store_true",
                        help="read without a quorum, which the checker must then find")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    hide_login_profile()
    work = Path(tempfile.mkdtemp(prefix="waka-"))
    work.chmod(0o755)
    if not options.prefix:
        subprocess.run(["meson", "install", "-C", BUILD, "--quiet", "--no-rebuild", "--destdir",
                        work], check=True)
        options.prefix = next(work.rglob("bin/waka")).parents[1]
    with ProcessPoolExecutor(options.jobs, initializer=take_own_namespaces) as pool:
        clusters = [pool.submit(try_cluster, options, work / str(seed), seed,
                                min(options.per_cluster, options.count - done))
                    for seed, done in enumerate(range(0, options.count, options.per_cluster),
                                                options.seed)]
    totals = sum((cluster.result() for cluster in clusters), Counter())
    passed = totals.pop(PASSED, 0)
    for name, count in sorted(totals.items()):
        print(f"{count:7} {name}")
    print(f"{passed} of {options.count} {PASSED}")
    if passed == options.count:
        shutil.rmtree(work)
    return int(passed < options.count)


if __name__ == "__main__":
    sys.exit(main())
