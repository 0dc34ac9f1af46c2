"""The manual pages and bash completion say what --help says."""

import re

import pytest

OPTION = re.compile(r"^ +(?:(-\w), )?(-[-\w]+)", re.M)


def page_of(shell, name):
    [path] = (shell.prefix / "share/man").glob(f"man*/{name}.?")
    shown = shell.run("groff", "-man", "-Tutf8", "-ww", "-P-cbou", "-rLL=120n", path)
    assert shown.stderr == ""
    return shown.stdout


def complete(shell, line):
    words = line.split(" ")
    script = shell.prefix / "share/bash-completion/completions" / words[0]
    return set(shell.run("bash", "-c", """
        source "$0"
        complete -p "$1" >/dev/null || exit
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _waka "$1" "${@: -1}"
        echo "${COMPREPLY[@]}" """, script, *words).stdout.split())


def options_in(text):
    """Those that begin a line, as each does where it is described."""
    return {option for pair in OPTION.findall(text) for option in pair if option}


def test_every_program_has_a_page_with_all_its_options(shell):
    programs = [path.name for path in (shell.prefix / "bin").iterdir()]
    assert {"waka", "wakad", "qsub", "diagnose"} <= set(programs)
    for name in programs:
        page = re.sub(f"(?m)^( +){name} (?=-)", r"\1", page_of(shell, name))  # A topic's heading.
        helped = options_in(shell.run(name, "--help").stdout)
        assert helped or name == "waka", name
        assert helped - options_in(page) == set(), name


def test_wakas_page_has_every_command_and_examples_that_can_be_copied(shell):
    page = page_of(shell, "waka")
    listing = shell.run("waka --help").stdout.split("\n\n")[1]
    commands = re.findall(r"^  (\w[-\w]*(?: [-\w]+)*)", listing, re.M)
    assert "cluster status" in commands
    assert [command for command in commands if f"   waka {command}\n" not in page] == []
    assert "--nodes 'n[1-64]'" in page


@pytest.mark.parametrize("line, expected", [
    ("waka loc", {"local"}),
    ("waka local ", {"up", "down"}),
    ("waka local up dir --re", {"--replicas"}),
    ("waka local up ", set()),
    ("waka cluster status --js", {"--json"}),
    ("waka qsub -N", {"-N"}),
    ("qsub script --he", {"--help"}),
    ("diagnose -r", {"-r"}),
    ("waka $(false) * --x", set()),
])
def test_completion(shell, line, expected):
    assert complete(shell, line) == expected
