"""A share of the deterministic simulation's seeds; docs/internals/testing.md has the campaign."""

import re

import pytest

from harness import BUILD, ROOT

SIMULATE = BUILD / "tests/simulation/simulate"


def play(shell, first, count):
    """Returns how often the seeds met with each thing."""
    output = shell.run(SIMULATE, "--seed", first, "--count", count, timeout_s=900).stdout
    assert f"\n{count} seeds, 0 failed" in output
    return {what: int(times) for times, what in re.findall(r"^ *(\d+)  (.+)$", output, re.M)}


def test_seeds_pass_and_meet_with_faults(shell):
    met = play(shell, 1, 40)
    assert met["seeds passed on three replicas"] == met["seeds passed on five replicas"] == 20
    assert met["runs launched"] > 400 and met["leaders"] > 80
    assert met.keys() >= {
        "configurations applied", "jobs preempted", "reservations acknowledged", "replicas added",
        "replicas removed", "snapshots installed", "fault: a clock jump", "fault: a full disk",
        "fault: a host cut off", "fault: a host cut off one way", "fault: a pause", "fault: delay",
        "fault: a replica crashed", "fault: an agent crashed", "fault: a long pause",
        "fault: a flood", "fault: every replica's clock jumped alike",
        "entries held to the true time", "parts launched on other nodes",
        "grants made", "refunds made", "walltimes changed", "changes to allocations",
        "fault: a request, reply or order lost with its connection",
    }


@pytest.mark.parametrize("seed", [1, 2])
def test_a_seed_replays_exactly(shell, seed):
    """Each run has its memory at other addresses, and other bytes in what is uninitialised."""
    first, again, other = (
        shell.run(SIMULATE, "--trace", "--seed", number, env={"MALLOC_PERTURB_": filling}).stdout
        for number, filling in [(seed, "1"), (seed, "170"), (seed + 2, "1")])
    assert "the digest of the run is" in first
    assert first == again
    assert first != other


def test_a_failure_names_its_seed_and_replays(shell):
    """The stores cannot grow past the limit on a file's size, which ends the seed's process."""
    def cramped(*arguments):
        return shell.run("prlimit", "--fsize=60000", "--core=0", SIMULATE, *arguments, status=1,
                         env={"ASAN_OPTIONS": "detect_leaks=0"}).stdout

    advice = re.search(r"^seed 7 failed; replay it with: \S+ (.+)$",
                       cramped("--seed", 7, "--count", 5), re.M)
    replay = cramped(*advice[1].split())
    assert "this replica leads" in replay and "seed 7 failed" in replay
    assert replay == cramped(*advice[1].split())


@pytest.mark.long
def test_more_seeds_pass(shell):
    play(shell, 41, 300)


@pytest.mark.long
def test_planted_bugs_are_caught(shell):
    output = shell.run(ROOT / "tests/simulation/plant", timeout_s=1800).stdout
    assert output.count("caught ") == len(list(ROOT.glob("tests/simulation/planted/*.patch")))
