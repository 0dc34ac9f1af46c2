"""What all commands have in common: help, mistakes and exit codes."""

import re

import pytest


def test_every_command_has_help_with_examples(shell):
    listed = re.findall(r"^  (\S+(?: \S+)*)  ", shell.run("waka --help").stdout, re.MULTILINE)
    assert "submit" in listed
    for name in listed:
        assert "Examples:" in shell.run(f"waka {name} --help").stdout, name


def test_every_classic_name_is_installed(shell):
    names = shell.run("waka --help").stdout.split("--help:\n")[1].split("\n\n")[0].split()
    assert "qsub" in names
    for name in names:
        assert shell.run(name, "--help").stdout.startswith("Usage: ")


@pytest.mark.parametrize("line, said", [
    ("waka sumbit", "did you mean 'waka submit'?"),
    ("waka jobs --jsno", "did you mean --json?"),
    ("waka jobs --user", "--user needs a value"),
    ("waka jobs --all=1", "--all takes no value"),
    ("waka cancel", "JOB... is missing"),
    ("waka cancel 7 seven", "'seven' is not a job id"),
    ("waka script 1 2", "unexpected '2'"),
    ("qstat -Z", "unknown option -Z"),
    ("qhold -h x 1", "u, o and s"),
    ("mdiag -Z", "unknown topic -Z"),
    ("waka \x1b[2J", "'?[2J'"),
])
def test_bad_usage_gets_one_line(shell, line, said):
    result = shell.run(line, status=2)
    assert said in result.stderr
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)


def test_a_classic_name_works_after_waka(shell):
    assert shell.run("waka qdel", status=2).stderr.startswith("qdel: ")
