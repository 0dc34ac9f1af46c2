"""Running the installed programs as a user would."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path
from typing import Any, Optional

SANITIZER_REPORT = re.compile(r"ERROR: \w+Sanitizer|: runtime error: ")


class Shell:
    """A working directory, and an environment with Waka's programs first on its PATH."""

    def __init__(self, prefix: Path, cwd: Path) -> None:
        self.prefix = prefix
        self.cwd = cwd
        self.env = {name: value for name, value in os.environ.items()
                    if not name.startswith(("WAKA_", "PBS_", "SLURM_", "SBATCH_"))}
        self.env["PATH"] = f"{prefix / 'bin'}:{self.env['PATH']}"
        # Never the cluster that this machine may really belong to.
        self.env["WAKA_SERVER"] = str(cwd / "no-cluster.sock")
        # Nor its Slurm, whose own commands would look for a controller in the DNS.
        self.env["SLURM_CONF"] = "/dev/null"

    def run(self, *words: object, stdin: str = "", status: Optional[int] = 0,
            env: Optional[dict[str, str]] = None, timeout_s: float = 60,
            **options: Any) -> subprocess.CompletedProcess[str]:
        """Runs a command, and checks its exit status unless `status` is None.

        A lone argument is split as a shell would. `env` adds to the environment, and `options`
        go to subprocess.run.
        """
        argv = shlex.split(str(words[0])) if len(words) == 1 else [str(word) for word in words]
        options.setdefault("cwd", self.cwd)
        result = subprocess.run(argv, input=stdin, env=self.env | (env or {}), timeout=timeout_s,
                                capture_output=True, text=True, errors="replace", **options)
        story = f"{shlex.join(argv)} exited {result.returncode}\n{result.stdout}{result.stderr}"
        assert not SANITIZER_REPORT.search(result.stderr), story
        assert status is None or result.returncode == status, story
        return result

    def json(self, *words: object, **options: Any) -> Any:
        """Runs a command with --json, and parses what it prints."""
        argv = shlex.split(str(words[0])) if len(words) == 1 else words
        return json.loads(self.run(*argv, "--json", **options).stdout)
