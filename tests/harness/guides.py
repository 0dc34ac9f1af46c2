"""Reads the steps of a guide in docs/. docs/internals/testing.md says how they are written."""

import re
from dataclasses import dataclass
from typing import Optional

from .hosts import Network

PART = re.compile(r"^```(?P<language>\w*)\n(?P<block>.*?)^```$"
                  r"|^## (?P<heading>[^\n]+)"
                  r"|^<!-- lose (?P<lost>[\w ]+) -->$", re.M | re.S)
PLACE = re.compile(r"# on (?P<hosts>[\w ]+?)(?: as (?P<user>\w+))?\n")


@dataclass
class Step:
    hosts: list[str]
    script: Optional[str]  # None: the hosts lose power.
    user: str = "root"

    def follow(self, network: Network) -> None:
        for name in self.hosts:
            if self.script is None:
                network[name].power_off()
                continue
            result = network[name].run(self.script, self.user)
            print(f"{self.script}-- {name} printed:\n{result.stdout}{result.stderr}")


def read_sections(text: str) -> dict[str, list[Step]]:
    """The steps under each heading that has any, in order."""
    sections: dict[str, list[Step]] = {}
    heading = ""
    for part in PART.finditer(text):
        if part["heading"]:
            heading = part["heading"]
        elif part["lost"]:
            sections.setdefault(heading, []).append(Step(part["lost"].split(), None))
        elif part["language"] == "sh":
            place = PLACE.match(part["block"])
            assert place, f"this block does not begin with `# on HOST`:\n{part['block']}"
            step = Step(place["hosts"].split(), part["block"], place["user"] or "root")
            sections.setdefault(heading, []).append(step)
    return sections
