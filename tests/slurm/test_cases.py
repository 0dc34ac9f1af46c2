"""The same commands on Waka and on Debian's Slurm, held to the same transcripts.

Waka's half is in the usual suite, and Slurm's runs with --clients. So every line of cases/ that is
not marked W is one that Slurm 22.05 gave.
"""

import os
import re

import pytest

from harness import ROOT
from harness.places import CLIENTS
from harness.slurm import start_slurm, start_waka
from harness.transcripts import all_cases, run_case

CASES = all_cases()
GUIDE = ROOT / "docs" / "admin" / "slurm.md"
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to make a login host")


@pytest.fixture(scope="module")
def waka_login(prefix, tmp_path_factory):
    with start_waka(prefix, tmp_path_factory.mktemp("waka")) as host:
        yield host


@pytest.fixture(scope="module")
def slurm_login(tmp_path_factory):
    if not (CLIENTS / "slurm").exists():
        pytest.skip("ops/setup --clients has not unpacked Slurm")
    with start_slurm(CLIENTS / "slurm", tmp_path_factory.mktemp("slurm")) as host:
        yield host


def check(case, system, host):
    outputs, errors = run_case(case, host)
    expected = [command.expected(system) for command in case.commands]
    print(f"It gave:\n{case.transcript(outputs)}\nOn standard error:\n{errors}")
    assert case.transcript(outputs) == case.transcript(expected)


@needs_root
@pytest.mark.parametrize("case", [
    pytest.param(case, id=case.name, marks=[pytest.mark.long] * case.is_long) for case in CASES])
def test_on_waka(case, waka_login):
    check(case, "waka", waka_login)


@needs_root
@pytest.mark.clients
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_on_slurm(case, slurm_login):
    check(case, "slurm", slurm_login)


def test_a_case_names_a_difference_if_and_only_if_it_has_one():
    def differs(case):
        return any(command.expected("slurm") != command.expected("waka")
                   for command in case.commands)
    assert [case.name for case in CASES if differs(case) != bool(case.differences)] == []


def test_the_guide_has_exactly_the_differences_of_the_cases():
    in_guide = re.findall(r"^\| \*\*(.+?)\*\* \|", GUIDE.read_text(), re.M)
    assert sorted(in_guide) == sorted({name for case in CASES for name in case.differences})
