"""Runs each scenario file through the simulator."""

import pytest

from harness import ROOT, SHARED, shared_file

OURS = ROOT / "tests/scenarios"


@pytest.mark.parametrize("name", sorted(str(p.relative_to(OURS)) for p in OURS.rglob("*.scn")))
def test_scenario(shell, name):
    shell.run("waka", "sim", OURS / name)


@pytest.mark.parametrize("name", sorted(p.name for p in SHARED.glob("scenarios/*.scn")) or ["all"])
def test_shared_scenario(shell, name):
    shell.run("waka", "sim", shared_file("scenarios") / name)
