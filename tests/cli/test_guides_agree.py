"""The guides' links lead somewhere, and their references are complete."""

import re

import pytest

from harness import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text()):
        name, _, anchor = target.partition("#")
        yield ((page.parent / name).resolve() if name else page), anchor


def test_every_link_leads_somewhere():
    broken = [f"{page.relative_to(ROOT)}: {path.name}#{anchor}"
              for page in PAGES for path, anchor in links_of(page)
              if not path.exists() or (anchor and anchor not in anchors_of(path))]
    assert broken == []


def test_the_readme_names_every_page():
    assert set(PAGES[1:]) - {path for path, _ in links_of(PAGES[0])} == set()


def test_source_files_that_the_guides_name_exist():
    named = {path for page in PAGES[2:] for path in re.findall(
        r"`((?:cmd|proto|sched|store|raft|tests|ops)/[\w/.-]+)`", page.read_text())}
    assert len(named) > 20
    assert {path for path in named if not (ROOT / path).exists()} == set()


@pytest.mark.parametrize("program, name, section", [("wakad", "wakad.conf", "replica"),
                                                    ("waka-agent", "agent.conf", "agent")])
def test_the_reference_has_every_key_of_a_daemon(shell, scratch, program, name, section):
    (scratch / name).write_text(f"[{section}]\nnonsense = 1\n")
    refusal = shell.run(program, scratch, status=1).stderr
    keys = set(refusal.split("the keys are ")[1].strip().split(", "))
    text = (ROOT / "docs/reference/daemons.md").read_text().split(f"## `{name}`")[1].split("##")[0]
    cells = re.findall(r"^\| (`.*?) \|", text, re.MULTILINE)
    assert set(re.findall(r"`(\w+)`", " ".join(cells))) == keys
