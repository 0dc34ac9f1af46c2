"""`waka config check`, with no cluster."""

import re

import pytest

from harness import ROOT, shared_file

# For each site: the lines that are ignored, unsupported and unknown, and the used ones that have a
# warning, with some of its words. Every other line that says anything is used, and quiet.
SITES = {
    "01": ({2, 4, 5, 7, 8, 9, 10}, set(), set(),
           {11: "Maui read hours", 18: "nobody can get QOS batch", 22: "Maui ignored DEFAULT.TPN",
            31: "OWNERPREEMPT has no effect"}),
    "02": ({3, 8, 10, 12, 14, 17, 18, 19}, set(), set(),
           {45: "FSUSERWEIGHT is 0", 46: "FSUSERWEIGHT is 0", 48: "no PREEMPTOR"}),
    "03": ({4, 7, 8, 9, 11, 14, 15, 16, 17, 19, 44}, {24, 25, 26, 27, 33}, set(),
           {60: "percentage"}),
    "04": ({1, 3, 4, 5, 6, 8, 9, 10}, {70, 71}, {77}, {}),
    "05": ({4, 7, 8, 9, 11, 14, 16, 17, 18}, set(), set(), {}),
    "06": ({3, 6, 8, 13, 19, 22, 25, 36}, {21, 23, 27, 31, 34, 38, 40, 41, 43}, set(), {}),
    "07": ({3, 6, 8, 10, 12, 15, 16, 17}, set(), set(), {}),
    "08": (set(), set(), set(), {7: "FSWEIGHT is 0"}),
    "09": (set(), set(), set(), {2: "Maui read hours", 3: "QOS light", 4: "QOS v40z"}),
    "10": (set(), set(), set(), {3: "nothing declares acusim"}),
    "11": (set(), {7}, set(), {2: "without FSPOLICY"}),
}


def check(shell, *words, status=0):
    return shell.json("waka", "config", "check", "--offline", *words, status=status)["lines"]


def write(shell, name, text):
    path = shell.cwd / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode() if isinstance(text, str) else text)


@pytest.mark.parametrize("site", SITES)
def test_a_real_site_loads_with_a_verdict_on_every_line(shell, site):
    path = shared_file(f"sites/site-{site}.cfg")
    ignored, unsupported, unknown, warnings = SITES[site]
    wanted = {number: "used" for number, text in enumerate(path.read_text().splitlines(), 1)
              if text.split("#")[0].strip()}
    wanted |= dict.fromkeys(ignored, "ignored") | dict.fromkeys(unknown, "unknown")
    wanted |= dict.fromkeys(unsupported, "unsupported")

    lines = {line["line"]: line for line in check(shell, path)}
    assert {number: line["verdict"] for number, line in lines.items()} == wanted
    warned = {number for number, line in lines.items() if line["warning"]}
    assert warned == {*unsupported, *unknown, *warnings}
    for number, words in warnings.items():
        assert words in lines[number]["message"]


def test_the_example_passes_a_strict_check(shell):
    shell.run("waka", "config", "check", "--strict", "--nodes", "n[01-32]",
              ROOT / "ops/examples/waka.cfg")


def test_the_reference_page_is_current(shell):
    page = shell.run("waka config reference").stdout
    assert (ROOT / "docs/reference/configuration.md").read_text() == page, \
        "run: waka config reference > docs/reference/configuration.md"


def test_warnings_fail_only_a_strict_check(shell):
    write(shell, "a.cfg", "BACKFILPOLICY NONE\n")
    assert "a.cfg:1: unknown" in shell.run("waka config check a.cfg").stdout
    assert "did you mean BACKFILLPOLICY?" in shell.run("mdiag -C a.cfg --strict", status=1).stdout


def test_every_error_is_reported_at_once(shell):
    write(shell, "a.cfg", "FSDEPTH x\nDEFERCOUNT 1\n#INCLUDE b.cfg\n#INCLUDE gone.cfg\n")
    write(shell, "b.cfg", "{\n name q\n enabled true\n limit users * to slots=many\n}\n")
    for command in "check --offline", "apply", "plan":
        result = shell.run(f"waka config {command} a.cfg", status=1)
        places = re.findall(r"^\w+\.cfg:\d+", result.stdout + result.stderr, re.MULTILINE)
        assert places == ["a.cfg:1", "a.cfg:4", "b.cfg:4"]


def test_includes_are_found_beside_their_file_and_read_last(shell):
    write(shell, "site/main.cfg", '#INCLUDE "more/a.cfg"\nDEFERCOUNT 1\n')
    write(shell, "site/more/a.cfg", "#include ../b.cfg\n")
    write(shell, "site/b.cfg", "DEFERCOUNT 2\n")
    lines = check(shell, "site/main.cfg")
    assert [line["key"] for line in lines] == ["#INCLUDE", "DEFERCOUNT"] * 2
    assert "b.cfg:1, which wins" in lines[1]["message"]


@pytest.mark.parametrize("text, words", [
    ("#INCLUDE ./a.cfg\n", "include loop"),
    ("#INCLUDE d/../a.cfg\n", "limit of 64 files"),
    ("#INCLUDE /dev/zero\n", "larger than the limit"),
    ("\n" * 100_001, "100000 lines"),
    ("NODECFG[n[1-100000]] SPEED=1\n" * 50, "limit of 300000 settings"),
    ("DEFERCOUNT 1\n".encode("utf-16"), "UTF-16"),
    ("USERCFG[bj\xf8rn] MAXJOB=1\n".encode("latin-1"), "not UTF-8"),
], ids=lambda value: value if len(value) < 25 and isinstance(value, str) else "")
def test_what_is_past_a_limit_or_not_text_is_refused(shell, text, words):
    (shell.cwd / "d").mkdir()
    write(shell, "a.cfg", text)
    assert words in shell.run("waka config check --offline a.cfg", status=1).stdout


def test_host_lists_are_compared_with_the_nodes_given(shell):
    write(shell, "a.cfg", "SRCFG[a] USERLIST=ann HOSTLIST=n1,^gpu\n")
    [line] = check(shell, "a.cfg", "--nodes", "n[1-12]")
    assert "'^gpu' matches no node" in line["message"]
    assert "also have selected n[10-12]" in line["message"]
