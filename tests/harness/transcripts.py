"""Reads and runs the cases in tests/slurm/cases/. docs/internals/testing.md has their form."""

import re
import uuid
from dataclasses import dataclass, field
from pathlib import Path

from .login import Login
from .places import ROOT

FOLDER = ROOT / "tests" / "slurm"
END = "\x1e"
# A job's id, and a date other than the fixed ones of the 2090s that the cases use.
JOB_ID = re.compile(r"(?<!\d)(?<!0\.)7\d{5}(?!\d)")
DATE = re.compile(r"20[0-8]\d-\d\d-\d\dT\d\d:\d\d:\d\d")
PROLOGUE = (FOLDER / "functions.sh").read_text() + f"""
report() {{
    printf '{END}%s{END}' $?
    [[ ! -s $errors ]] || printf '%s\\n' "$(<"$errors")"
    printf '{END}'
}}
"""
EPILOGUE = """
left=$(squeue -h -o %F)
[[ -z $left ]] || { scancel $left; await '[[ -z $(squeue -h) ]]'; }
"""


@dataclass
class Command:
    text: str
    lines: list[str] = field(default_factory=list)  # Each after its mark: a blank, S or W.

    def expected(self, system: str) -> list[str]:
        return [line[2:] for line in self.lines if line[0] in (" ", system[0].upper())]


@dataclass
class Case:
    topic: str
    title: str
    user: str = "alice"
    is_long: bool = False
    differences: list[str] = field(default_factory=list)
    commands: list[Command] = field(default_factory=list)

    @property
    def name(self) -> str:
        return f"{self.topic}/" + "-".join(re.findall(r"\w+", self.title.lower()))

    def add(self, line: str) -> None:
        if line.startswith("$ "):
            self.commands.append(Command(line[2:]))
        elif line.startswith(">"):
            self.commands[-1].text += "\n" + line[2:]
        elif line.startswith(("  ", "S ", "W ")):
            self.commands[-1].lines.append(line)
        elif line.startswith("differs: "):
            self.differences.append(line.removeprefix("differs: "))
        elif line == "as root":
            self.user = "root"
        else:
            assert line == "long", f"{self.name}: {line}"
            self.is_long = True

    def transcript(self, outputs: list[list[str]]) -> str:
        return "".join(f"$ {command.text}\n" + "".join(f"  {line}\n" for line in lines)
                       for command, lines in zip(self.commands, outputs))


def read_cases(path: Path) -> list[Case]:
    cases: list[Case] = []
    for line in path.read_text().splitlines():
        if line.startswith("== "):
            cases.append(Case(path.stem, line[3:]))
        elif line and not line.startswith("#"):
            cases[-1].add(line)
    return cases


def all_cases() -> list[Case]:
    return [case for path in sorted(FOLDER.glob("cases/*.txt")) for case in read_cases(path)]


def normalised(text: str, folder: str) -> str:
    """Numbers the ids as they first appear. Ids and dates keep their width."""
    ids: dict[str, int] = {}
    text = text.replace(folder, "<work>")
    text = JOB_ID.sub(lambda found: f"<id{ids.setdefault(found[0], len(ids) + 1):02}>", text)
    return DATE.sub("YYYY-MM-DDThh:mm:ss", text)


def outcome(output: str, status: str, errors: str) -> list[str]:
    *lines, rest = output.split("\n")
    lines += [f"{rest}[no newline]"] if rest else []
    lines = [line if line[-1:].strip() else f"{line}$" for line in lines]
    return lines + ["[stderr]"] * bool(errors) + [f"[exit {status}]"] * (status != "0")


def run_case(case: Case, host: Login) -> tuple[list[list[str]], str]:
    """What each command gave, and the text of all standard error. It leaves the queue empty."""
    folder = f"/home/{case.user}/{uuid.uuid4()}"
    script = f"errors={folder}.errors; mkdir -m 777 {folder}; cd {folder}\n{PROLOGUE}" + "".join(
        f"{{ {command.text}\n}} 2>$errors; report\n" for command in case.commands) + EPILOGUE
    result = host.run(script, case.user, timeout_s=600)
    parts = normalised(result.stdout, folder).split(END)
    assert len(parts) == 3 * len(case.commands) + 1, result.stdout + result.stderr
    return list(map(outcome, parts[0::3], parts[1::3], parts[2::3])), "".join(parts[2::3])
