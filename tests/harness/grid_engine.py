"""A real Grid Engine of one host, run from Debian's unpacked packages, to compare Waka with."""

import re
import subprocess
from pathlib import Path

from .shell import Shell
from .waiting import wait_until

NOTIFY_S = 2


def with_settings(text: str, **settings: object) -> str:
    """Replaces values in Grid Engine's `NAME VALUE` lines."""
    text = text.replace("\\\n", "")
    for name, value in settings.items():
        text, count = re.subn(rf"(?m)^{name}\s.*$", f"{name} {value}", text)
        assert count == 1, name
    return text


class GridEngine(Shell):
    """Its commands run in `cwd`. It needs namespaces of its own for the network and mounts."""

    def __init__(self, packages: Path, root: Path) -> None:
        self.packages = packages
        self.programs = Path("/usr/lib/gridengine")
        self.data = packages / "usr/share/gridengine"
        self.root = root
        self.daemons: list[subprocess.Popen[bytes]] = []
        super().__init__(root, root / "work")
        self.env |= {"SGE_ROOT": str(root), "SGE_CELL": "default", "SGE_QMASTER_PORT": "6444",
                     "SGE_EXECD_PORT": "6445"}

    def start(self) -> None:
        # Its programs look for each other at a fixed path.
        if not self.programs.exists():
            self.run("mount", "-t", "overlay", "overlay", "-o",
                     f"lowerdir={self.packages}/usr/lib:/usr/lib", "/usr/lib", cwd="/")
        self.make_cell()
        self.start_daemon("sge_qmaster")
        wait_until(lambda: self.run("qconf -sh", status=None).returncode == 0, "sge_qmaster")
        self.run("qconf -as n1")
        self.configure("-Msconf", self.run("qconf -ssconf").stdout, schedule_interval="0:0:1",
                       flush_submit_sec=1, flush_finish_sec=1, job_load_adjustments="NONE")
        for name in ("smp", "mpi"):
            self.configure("-Ap", (self.data / "util/resources/pe" / name).read_text())
        self.configure("-Aq", self.run("qconf -sq").stdout, qname="batch", hostlist="n1", slots=4,
                       load_thresholds="NONE", pe_list="smp mpi", shell="/bin/bash",
                       shell_start_mode="unix_behavior", notify=f"0:0:{NOTIFY_S}")
        self.start_daemon("sge_execd")
        wait_until(lambda: "batch@n1" not in self.run("qstat -f -qs u").stdout, "sge_execd")

    def stop(self) -> None:
        try:
            if len(self.daemons) == 2:
                self.run("qdel -u root", status=None)
                wait_until(lambda: not self.run("qstat").stdout, "Grid Engine's jobs to end")
        finally:
            for daemon in self.daemons:
                daemon.kill()
                daemon.wait()

    def make_cell(self) -> None:
        common = self.root / "default/common"
        for folder in (common, self.cwd, self.root / "qmaster", self.root / "execd",
                       self.root / "spool"):
            folder.mkdir(parents=True)
        for name in ("bin", "lib"):
            (self.root / name).symlink_to(self.programs)
        (common / "act_qmaster").write_text("n1\n")
        (common / "bootstrap").write_text(with_settings(
            (self.data / "default-bootstrap").read_text(), admin_user="none",
            spooling_params=self.root / "spool", binary_path=self.programs,
            qmaster_spool_dir=self.root / "qmaster"))
        (self.root / "configuration").write_text(with_settings(
            (self.data / "default-configuration").read_text(), min_uid=0, min_gid=0,
            execd_spool_dir=self.root / "execd", mailer="/bin/true", load_report_time="0:0:2",
            reporting_params="accounting=true reporting=false accounting_flush_time=0:0:0"))
        self.run("spoolinit", "berkeleydb", "libspoolb", self.root / "spool", "init")
        for kind, value in {"configuration": self.root / "configuration", "managers": "root",
                            "complexes": self.data / "util/resources/centry",
                            "usersets": self.data / "util/resources/usersets"}.items():
            self.run("spooldefaults.bin", kind, value, env={"LD_LIBRARY_PATH": str(self.programs)})

    def start_daemon(self, name: str) -> None:
        with (self.root / f"{name}.log").open("w") as log:
            # SGE_ND keeps it in the foreground.
            self.daemons.append(subprocess.Popen(
                [self.programs / name], env=self.env | {"SGE_ND": "1"}, stdin=subprocess.DEVNULL,
                stdout=log, stderr=log))

    def configure(self, option: str, text: str, **settings: object) -> None:
        path = self.root / "change"
        path.write_text(with_settings(text, **settings))
        self.run("qconf", option, path)
