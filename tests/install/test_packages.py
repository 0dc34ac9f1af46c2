"""The Debian packages, installed on a host that cannot see the checkout."""

import json
import subprocess

import pytest

from harness import wait_until

pytestmark = pytest.mark.long

START = """
    waka init hpc --replicas solo --nodes solo
    cp -a hpc/replica-1 /var/lib/waka/replica
    cp -a hpc/agent-solo /var/lib/waka/agent
    systemctl start waka-agent wakad"""
WAITING_JOB = "echo start >>log; until [ -e go ]; do sleep 0.1; done; echo end >>log"
PROGRAM = r"""
#include <proto/client.h>
#include <stdio.h>

int main(void)
{
    Waka__ListJobs list = WAKA__LIST_JOBS__INIT;
    Waka__JobRequest job = WAKA__JOB_REQUEST__INIT;
    Waka__Request request = WAKA__REQUEST__INIT;
    oneof_set(&job, list, &list);
    oneof_set(&request, job, &job);
    g_autoptr(WakaClient) client = waka_client_new(NULL, NULL);
    puts(waka_call(client, &request, NULL)->cluster_name);
}
"""


@pytest.fixture
def host(network, packages):
    [host] = network.boot("solo")
    host.put(packages, "/root/packages")
    host.run("apt-get install -y ./packages/*.deb")
    return host


def pids_of_daemons(host):
    return host.run("systemctl show --value -p MainPID wakad waka-agent").stdout.split()


def test_a_job_outlives_an_upgrade_and_whatever_happens_to_the_agent(network, host, next_packages):
    host.run(START)
    log = network.home / "alice/log"
    job = host.run(f"echo '{WAITING_JOB}' | qsub", user="alice").stdout.strip()
    wait_until(log.exists, "the job to start")

    before = pids_of_daemons(host)
    host.put(next_packages, "/root/next")
    host.run("apt-get install -y ./next/*.deb")
    assert pids_of_daemons(host) == before

    host.run("systemctl restart waka-agent wakad")
    restarted = pids_of_daemons(host)
    assert not set(restarted) & set(before)
    host.run("systemctl kill --kill-whom=main --signal=KILL waka-agent")
    wait_until(lambda: pids_of_daemons(host)[1] not in ("0", restarted[1]), "a new agent")
    host.run("systemctl stop waka-agent; systemctl start waka-agent")

    host.run(f"touch go; waka wait {job}", user="alice")
    assert log.read_text() == "start\nend\n"
    assert host.run("ps -o user= -C wakad").stdout == "waka\n"


def test_purging_stops_the_services_and_keeps_the_data(host):
    host.run(START)
    host.run("echo true | qsub -h", user="alice")

    host.run("apt-get purge -y waka-{server,agent,client,classic,slurm} libwaka0 libwaka-dev")
    assert host.run("ps -o comm= -C wakad,waka-agent", status=1).stdout == ""

    # As at boot, which is also what shows that the packages enable their services.
    host.run("""apt-get install -y ./packages/*.deb
                systemctl start $(ls /etc/systemd/system/multi-user.target.wants | grep ^waka)""")
    assert [job["id"] for job in json.loads(host.run("waka jobs --json").stdout)] == [1]
    assert "0" not in pids_of_daemons(host)


def test_the_units_and_manual_pages_are_sound(host):
    verified = host.run("systemd-analyze verify wakad.service waka-{agent,login}.service")
    assert verified.stdout + verified.stderr == ""
    host.run("""dpkg -L waka-{server,agent,client,classic,slurm} | sed -n 's|.*/bin/||p' |
                while read -r name; do man -w "$name" || exit; done""")


def test_a_program_builds_against_the_library_and_reaches_the_cluster(host):
    host.run(START)
    (host.root / "root/program.c").write_text(PROGRAM)
    host.run("cc -Wall -Werror program.c $(pkg-config --cflags --libs waka)")
    assert host.run("./a.out").stdout == "waka\n"


@pytest.mark.parametrize("ours, theirs, command", [("waka-classic", "gridengine-client", "qsub"),
                                                   ("waka-slurm", "slurm-client", "sbatch")])
def test_names_displace_another_scheduler_only_when_asked(network, packages, ours, theirs, command):
    [host] = network.boot("solo")
    host.put(packages, "/root/packages")
    host.run(rf"""
        mkdir -p other/DEBIAN other/usr/bin
        touch other/usr/bin/{command}
        printf '%s\n' 'Package: {theirs}' 'Version: 1' 'Architecture: all' \
            'Maintainer: none' 'Description: stand-in' >other/DEBIAN/control
        dpkg-deb --build other
        dpkg -i other.deb packages/waka-{{server,agent,client}}_*.deb
        waka {command} --help""")
    refused = host.run(f"dpkg -i packages/{ours}_*.deb", status=1)
    assert f"{ours} conflicts with {theirs}" in refused.stderr


def test_the_packages_hold_all_that_meson_installs(packages, prefix, scratch):
    def names(folder):
        return {path.name.removesuffix(".gz") for path in folder.rglob("*") if not path.is_dir()}

    for package in packages.glob("*.deb"):
        subprocess.run(["dpkg-deb", "--extract", package, scratch / "all"], check=True)
    assert names(prefix) - names(scratch / "all") == set()
