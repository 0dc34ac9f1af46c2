"""A cluster in a virtual machine, installed from the packages and run by their units.

The node n1 is as shipped. A second node, n2, shares the machine, with a cgroup that its agent.conf
names.
"""

import shlex
from pathlib import Path
from typing import Any

from .hosts import USER
from .vm import VirtualMachine

AGENT_CONF = "/var/lib/waka/agent/agent.conf"
HOLD = "echo holding; exec sleep 3000"
SET_UP = r"""
    waka init hpc --replicas localhost --nodes n1,n2
    cp -a hpc/replica-1 /var/lib/waka/replica
    sed -i 's|^socket=.*|socket=/run/waka/replica.sock|' /var/lib/waka/replica/wakad.conf
    cp -a hpc/agent-n1 /var/lib/waka/agent
    cp -a hpc/agent-n2 /var/lib/waka/n2
    sed -i '/^socket=/d; /^listen=/d' /var/lib/waka/n2/agent.conf
    printf '%s\n' socket=/run/waka/n2.sock 'listen=*:0' cgroup=/sys/fs/cgroup/n2 memory_mb=300 \
        >>/var/lib/waka/n2/agent.conf
    sed 's|/var/lib/waka/agent|/var/lib/waka/n2|' /lib/systemd/system/waka-agent.service \
        >/etc/systemd/system/n2.service
    systemctl enable --now wakad waka-agent n2"""


def numbers(ranges: str) -> set[int]:
    """Of a list of processors, such as 0-2,5."""
    bounds = [[int(end) for end in part.split("-")] for part in ranges.split(",")]
    return {number for each in bounds for number in range(each[0], each[-1] + 1)}


class Site(VirtualMachine):
    def set_up(self, packages: Path) -> None:
        self.wait_for_boot()
        self.install(packages, "waka-client", "waka-classic", "waka-server", "waka-agent")
        self.run(SET_UP)
        self.plain_agent_conf = self.run(f"cat {AGENT_CONF}").stdout
        self.wait_for_nodes()

    def wait_for_nodes(self) -> None:
        self.wait_for(lambda: self.run("waka nodes", status=None).stdout.count(" idle ") == 2,
                      "both nodes to be idle")

    def start(self, script: str, user: str = "root") -> Path:
        """At the replica's socket, since a node speaks only for those who have a job on it."""
        return super().start(f"export WAKA_SERVER=/run/waka/replica.sock\n{script}", user)

    def configure_agent(self, **settings: object) -> None:
        """Restarts n1's agent with these added to what `waka init` wrote."""
        text = self.plain_agent_conf + "".join(f"{key}={settings[key]}\n" for key in settings)
        self.run(f"echo {shlex.quote(text)} >{AGENT_CONF}; systemctl restart waka-agent")

    def submit(self, script: str, resources: str = "nodes=n1", *flags: str) -> int:
        """As the user, who finds all of its output in JOB.out."""
        text = f'#!/bin/bash\nexec >"${{PBS_JOBID%%.*}}.out" 2>&1\n{script}'
        command = f"echo {shlex.quote(text)} | qsub -l {resources} {shlex.join(flags)}"
        return int(self.run(command, USER).stdout.split(".")[0])

    def output(self, job: int) -> str:
        path = self.home / f"{job}.out"
        return path.read_text() if path.exists() else ""

    def wait_for_output(self, job: int, text: str) -> str:
        self.wait_for(lambda: text in self.output(job), f"job {job} to print {text}")
        return self.output(job)

    def job(self, job: int) -> dict[str, Any]:
        return next(each for each in self.json("waka jobs --all") if int(each["id"]) == job)

    def wait_for_end(self, job: int) -> dict[str, Any]:
        self.run(f"waka wait {job}", status=None)
        return self.job(job)

    def finish(self, script: str, resources: str = "nodes=n1") -> dict[str, Any]:
        """Runs a job, and returns its record with its `output`."""
        job = self.submit(script, resources)
        return self.wait_for_end(job) | {"output": self.output(job)}

    def clear(self) -> None:
        """Leaves it as the next test expects it."""
        for job in self.json("waka jobs"):
            self.run(f"qdel {job['id']}; waka wait {job['id']}", USER, status=None)
        if self.run(f"cat {AGENT_CONF}").stdout.strip() != self.plain_agent_conf.strip():
            self.configure_agent()
        self.wait_for_nodes()
