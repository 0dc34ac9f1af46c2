"""A real Slurm with accounting, and a Waka configured like it, each on a login host of its own.

Both are the site of tests/slurm/site/. Slurm runs from Debian's unpacked packages.
"""

from pathlib import Path

from .login import Login
from .places import ROOT
from .waiting import wait_until

SITE = ROOT / "tests" / "slurm" / "site"
NODES = ("n1", "n2", "n3", "n4")
DATABASE = ("--no-defaults --user=root --datadir=/home/root/database --innodb-log-file-size=8M "
            "--innodb-flush-log-at-trx-commit=0 --tmpdir=/run")


def all_idle(host: Login) -> bool:
    return host.run("sinfo -h -p batch -o '%D %t'", status=None).stdout == f"{len(NODES)} idle\n"


def start_daemon(host: Login, name: str, command: str, is_up: str = "true") -> None:
    host.run(f"setsid {command} &>{name}.log &")
    wait_until(lambda: host.succeeds(is_up), name, timeout_s=180)


def start_slurm(packages: Path, folder: Path) -> Login:
    files = {f"etc/slurm/{path.name}": path.read_text() for path in SITE.glob("*.conf")}
    files["etc/munge/munge.key"] = "Nothing else can reach this host, so the key is no secret."
    layers = {"/usr/bin": packages / "usr/bin", "/usr/sbin": packages / "usr/sbin"}
    host = Login(folder, files, layers)
    host.env["RESTART_PAUSE_S"] = "3"
    for name in "etc/slurm/slurmdbd.conf", "etc/munge/munge.key":
        (folder / name).chmod(0o600)
    host.run("mkdir database state /run/munge && for n in 0 1 2 3; do mknod /run/gpu$n c 1 3; done")
    start_daemon(host, "munged", "munged --foreground --force --seed-file=seed", "munge -n")
    host.run(f"mariadb-install-db {DATABASE} --skip-test-db")
    start_daemon(host, "mariadbd", f"mariadbd {DATABASE} --skip-grant-tables "
                 "--socket=/run/mariadb.sock --bind-address=127.0.0.1", "ss -Hltn | grep :3306")
    start_daemon(host, "slurmdbd", "slurmdbd -D", "sacctmgr show cluster")
    host.run((SITE / "accounts.sh").read_text())
    start_daemon(host, "slurmctld", "slurmctld -D", "scontrol ping | grep UP")
    for node in NODES:
        start_daemon(host, node, f"unshare --uts sh -c 'hostname {node}; exec slurmd -D'")
    wait_until(lambda: all_idle(host), "Slurm's nodes")
    return host


def start_waka(prefix: Path, folder: Path) -> Login:
    files = {"home/waka.cfg": (SITE / "waka.cfg").read_text()}
    host = Login(folder, files, {"/usr/local": prefix})
    host.env["WAKA_SERVER"] = "/home/cluster/replica-1/waka.sock"
    host.run(f"waka local up /home/cluster --replicas 1 --nodes {len(NODES)} --procs 8 "
             "--config /home/waka.cfg")
    wait_until(lambda: all_idle(host), "Waka's nodes")
    return host
