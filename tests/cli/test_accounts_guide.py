"""Types the commands of docs/admin/accounts.md into the simulator, and expects what it shows.

There, `ann$ COMMAND` is followed by lines that it prints. A comment is a line of the scenario, but
`at TIME` only moves the clock, and `file NAME` names the block after it.
"""

import re

from harness import ROOT

PART = re.compile(r"^<!-- (?P<comment>[^\n]*) -->$|(?P<block>(?:^    [^\n]*\n)+)", re.M)


def expectations(block, time):
    for user, command, printed in re.findall(r"^(\w+)\$ (.*)\n((?:(?!\w+\$ ).*\n)*)", block, re.M):
        yield f"at {time} as {user} {command}"
        verb = "refused" if re.match(r"(waka|qsub): (?!warning)", printed) else "output"
        yield from (f"expect {verb} {line.strip()}" for line in printed.splitlines())


def scenario_of(guide):
    time, is_file = "0", False
    yield "file job.sh\n  true"
    for part in PART.finditer(guide):
        comment = part["comment"] or ""
        block = re.sub(r"^    ", "", part["block"] or "", flags=re.M)
        if comment.startswith("at "):
            time = comment.split()[1]
        elif comment:
            yield comment
        elif is_file:
            yield from (f"  {line}" for line in block.splitlines())
        else:
            yield from expectations(block, time)
        is_file = comment.startswith("file ")


def test_the_guide_does_what_it_says(shell):
    lines = list(scenario_of((ROOT / "docs/admin/accounts.md").read_text()))
    assert sum(line.startswith("expect") for line in lines) > 30
    (shell.cwd / "guide.scn").write_text("\n".join(lines) + "\n")
    assert "guide.scn: ok" in shell.run("waka sim --verbose guide.scn").stdout
