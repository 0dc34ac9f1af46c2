"""Measures Waka, then Slurm, and prints tables. Started by tests/bench/run."""
import sys
import tempfile
from pathlib import Path

import containment
import growth
import large
import small
import soak
import steps
from systems import Slurm, Waka

# What to measure on Waka and on Slurm. Each yields titles with figures.
PARTS = {
    "small": (small.measure, small.measure),
    "steps": (steps.measure, steps.measure),
    "large": (large.measure_large, large.measure_slurm),
    "million": (large.measure_million, None),
    "soak": (soak.measure, None),
    "containment": (containment.measure, None),
}
NAMES = [*PARTS, "growth"]


def collect(system, measure):
    figures = {}
    with system:
        for title, figure in measure(system):
            print(f"{system.name}: {title}: {figure:.1f}", file=sys.stderr)
            figures[title] = figure
    return figures


def shown(figure):
    if figure is None:
        return ""
    return f"{figure:,.0f}" if figure >= 100 or figure == int(figure) else f"{figure:.1f}"


def times_better(title, ours, theirs):
    if not ours or not theirs:
        return None
    return theirs / ours if title.endswith((", ms", ", MB")) else ours / theirs


def print_table(part, ours, theirs):
    print(f"\n| {part} | Waka | Slurm | Times better |\n|---|---|---|---|")
    for title in ours | theirs:
        pair = ours.get(title), theirs.get(title)
        print("|", " | ".join([title, *map(shown, [*pair, times_better(title, *pair)])]), "|")


def main(build, arguments):
    parts = [word for word in arguments if word != "--alone"] or NAMES
    if not set(parts) <= set(NAMES):
        sys.exit(f"usage: tests/bench/run [--alone] [{' | '.join(NAMES)}]...")
    with_slurm = "--alone" not in arguments and Slurm.is_available(build)
    if not with_slurm:
        print("Slurm was skipped: see tests/bench/run for what it needs")
    # Not /tmp, which may be in memory, where a sync costs nothing.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
        for part in filter(PARTS.get, parts):
            on_waka, on_slurm = PARTS[part]
            ours = collect(Waka(Path(scratch) / "waka", build), on_waka)
            theirs = {}
            if with_slurm and on_slurm:
                theirs = collect(Slurm(Path(scratch) / "slurm", build), on_slurm)
            print_table(part, ours, theirs)
    if "growth" in parts and not growth.report(build):
        sys.exit("something grew faster than it should")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
