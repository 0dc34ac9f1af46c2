"""Runs each C unit program that Meson knows of."""

import json

import pytest

from harness import BUILD

PROGRAMS = json.loads((BUILD / "meson-info/intro-tests.json").read_text())


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program["name"])
def test_unit(shell, program):
    output = shell.run(*program["cmd"], "--tap", env=program["env"], timeout_s=300).stdout
    assert "\nok " in output, "the program ran no test"
