"""A cluster of real processes, made by `waka local up`."""

import os
import shlex
from pathlib import Path
from signal import SIGKILL
from typing import Any, Optional

from .shell import Shell
from .waiting import is_running, wait_until


class Cluster(Shell):
    """Its commands reach the cluster in `directory`, and run in `cwd`, where job output lands."""

    def __init__(self, prefix: Path, cwd: Path, directory: Path) -> None:
        super().__init__(prefix, cwd)
        self.directory = directory

    def up(self, *options: object, env: Optional[dict[str, str]] = None) -> None:
        """Starts whatever is not running, with `env` added to its environment."""
        exports = self.run("waka", "local", "up", self.directory, *options, env=env).stdout
        for line in exports.splitlines():
            for assignment in shlex.split(line)[1:]:
                name, _, value = assignment.partition("=")
                if name.startswith("WAKA_"):
                    self.env[name] = value

    def restart(self, env: Optional[dict[str, str]] = None) -> None:
        self.up(env=env)

    def down(self) -> None:
        self.run("waka", "local", "down", self.directory)

    def logs(self) -> dict[str, str]:
        """What each process has written, by its name, such as `replica-1`."""
        return {path.parent.name: path.read_text(errors="replace")
                for path in sorted(self.directory.glob("*/log"))}

    def replicas(self) -> list[int]:
        return sorted(int(path.name.removeprefix("replica-"))
                      for path in self.directory.glob("replica-*"))

    def via(self, replica: int) -> dict[str, str]:
        """The `env` that makes a command talk to this replica alone."""
        return {"WAKA_SERVER": str(self.directory / f"replica-{replica}" / "waka.sock")}

    def status(self, **options: Any) -> dict[str, Any]:
        return self.json("waka cluster status", status=None, **options)

    def leader(self) -> int:
        """Waits until a running replica is named as the leader."""
        def running_leader() -> int:
            leader = self.status()["leader"]
            return leader if leader and is_running(self.pid(f"replica-{leader}")) else 0
        return wait_until(running_leader, "a leader")

    def followers(self) -> list[int]:
        leader = self.leader()
        return [replica for replica in self.replicas()
                if replica != leader and is_running(self.pid(f"replica-{replica}"))]

    def pid(self, process: str) -> int:
        """Of `replica-ID` or `agent-NAME`."""
        return int((self.directory / process / "pid").read_text())

    def signal(self, process: str, how: int) -> None:
        os.kill(self.pid(process), how)

    def kill(self, *processes: str, how: int = SIGKILL) -> None:
        """Signals them all, then waits until they have gone."""
        pids = [self.pid(process) for process in processes]
        for pid in pids:
            os.kill(pid, how)
        wait_until(lambda: not any(map(is_running, pids)), f"{processes} to end")

    def kill_replica(self, replica: int, how: int = SIGKILL) -> None:
        self.kill(f"replica-{replica}", how=how)

    def kill_agent(self, node: str, how: int = SIGKILL) -> None:
        self.kill(f"agent-{node}", how=how)

    def configure_agent(self, node: str, **settings: object) -> None:
        """Restarts the agent with these added to its agent.conf."""
        self.kill_agent(node)
        with (self.directory / f"agent-{node}" / "agent.conf").open("a") as file:
            file.writelines(f"{key} = {value}\n" for key, value in settings.items())
        self.restart()

    def stop_vouching(self, *nodes: str) -> None:
        """Gives them certificates as `waka init` makes them without --vouch."""
        for node in nodes:
            self.kill_agent(node)
            folder = self.directory / f"agent-{node}"
            old = folder.rename(self.directory / f"old-{node}")
            self.run("waka", "certify", self.directory, "--nodes", node)
            for name in "agent.conf", "spool":
                (old / name).replace(folder / name)
        self.restart()

    def program(self, name: str, script: str) -> Path:
        path = self.cwd / name
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return path

    def qsub(self, script: str, *flags: object, **options: Any) -> int:
        """Submits the text of a script, and returns the job's number."""
        printed = self.run("qsub", *flags, stdin=script, **options).stdout
        return int(printed.split(".")[0].split("[")[0])

    def store_file(self, replica: int) -> Path:
        return self.directory / f"replica-{replica}" / "data" / "data.mdb"

    def submit_and_store(self, replica: int, name: str, script: str = "true") -> int:
        """Submits a held job, and waits until the replica's store would have it after a kill."""
        job = self.qsub(script, "-h", "-N", name)
        wait_until(lambda: name.encode() in self.store_file(replica).read_bytes(),
                   "the job to be stored")
        # The pages reach the file before their commit is done. The replica answers only after.
        self.jobs("--stale", env=self.via(replica))
        return job

    def jobs(self, *flags: str, **options: Any) -> dict[int, dict[str, Any]]:
        """Every job that `waka jobs --all` lists, by id."""
        listed = self.json("waka", "jobs", "--all", *flags, **options)
        return {int(job["id"]): job for job in listed}

    def wait_for_state(self, job: int, state: str = "completed",
                       timeout_s: float = 30) -> dict[str, Any]:
        def in_state() -> dict[str, Any]:
            record = self.jobs()[job]
            return record if record["state"] == state else {}
        return wait_until(in_state, f"job {job} to be {state}", timeout_s)

    def wait_for_all(self, timeout_s: float = 60) -> dict[int, dict[str, Any]]:
        """Waits until there are jobs and all have ended, and returns them."""
        def all_ended() -> dict[int, dict[str, Any]]:
            jobs = self.jobs()
            return jobs if all(job["state"] == "completed" for job in jobs.values()) else {}
        return wait_until(all_ended, "every job to end", timeout_s)
