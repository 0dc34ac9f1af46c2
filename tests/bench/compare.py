"""Measures Waka, then Slurm, and prints a table. Started by tests/bench/run."""
import shutil
import sys
import tempfile
from pathlib import Path

from measures import MEASURES
from systems import SLURM_SCRIPT, Slurm, Waka


def measure_all(system):
    system.start()
    try:
        figures = []
        for title, measure, _ in MEASURES:
            figures.append(measure(system))
            print(f"{system.name}: {title}: {figures[-1]:.1f}", file=sys.stderr)
        return figures
    finally:
        system.stop()


def print_table(ours, theirs):
    print("| Measure | Waka | Slurm | Times better |\n|---|---|---|---|")
    for (title, _, more_is_better), our, their in zip(MEASURES, ours, theirs):
        ratio = our / their if more_is_better else their / our
        print(f"| {title} | {our:.1f} | {their:.1f} | {ratio:.1f} |")


def main(prefix):
    # Not /tmp, which may be in memory, where a sync costs nothing.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
        ours = measure_all(Waka(Path(scratch) / "waka", prefix))
        if SLURM_SCRIPT.exists() and shutil.which("sbatch"):
            print_table(ours, measure_all(Slurm(Path(scratch) / "slurm")))
        else:
            print("Slurm was skipped: it needs its Debian packages and ../shared/peers/slurm.sh")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
