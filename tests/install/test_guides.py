"""Follows the guides' command blocks on hosts with their own network, files and systemd."""

import json

import pytest

from harness import ROOT, wait_until
from harness.guides import read_sections

FIRST_HOSTS = ["admin", "head1", "head2", "head3", "n1", "n2", "login1"]
SPARES = {"head4": "server", "head5": "server", "head6": "server", "n3": "agent"}
LATER_GUIDES = [path.name for path in sorted((ROOT / "docs/admin").glob("*.md"))
                if path.name != "install.md" and "```sh\n# on " in path.read_text()]


def sections_of(guide):
    return read_sections((ROOT / "docs/admin" / guide).read_text())


def check_a_job_runs(network):
    output = network["login1"].run("""
        job=$(echo 'echo "$PBS_JOBID $(id -un)"' | qsub -l walltime=60 -o check.out)
        waka wait "$job" >&2
        echo "$job alice"
        cat check.out
        rm check.out""", user="alice").stdout.splitlines()
    assert output[0] == output[1]


@pytest.fixture
def site(network, packages):
    """The hosts as docs/admin/install.md leaves them."""
    network.boot(*FIRST_HOSTS)
    network["admin"].put(packages, "/root/packages")
    for steps in sections_of("install.md").values():
        for step in steps:
            step.follow(network)
    return network


@pytest.mark.parametrize("guide", ["install.md", *LATER_GUIDES])
def test_every_block_names_its_host(guide):
    steps = [step for section in sections_of(guide).values() for step in section]
    assert steps
    assert {host for step in steps for host in step.hosts} <= {*FIRST_HOSTS, *SPARES}


@pytest.mark.long
def test_the_install_guide_gives_a_cluster_that_outlives_its_leader(site):
    assert (site.home / "alice/hello.out").read_text() in ("Hello from n1\n", "Hello from n2\n")
    assert sorted((site.home / "alice/both.out").read_text().split()) == ["n1", "n2"]

    def ask(host, command):
        return json.loads(site[host].run(f"{command} --json").stdout)

    def leader(host):
        return ask(host, "waka cluster status")["leader"]

    assert [node["name"] for node in ask("login1", "waka nodes")] == ["n1", "n2"]
    first = leader("head1")
    other = f"head{first % 3 + 1}"
    site.partition(f"head{first}")
    wait_until(lambda: leader(other) not in (None, first), "another leader")
    check_a_job_runs(site)

    site.partition()
    assert len(ask(f"head{first}", "waka jobs --all")) == 3


@pytest.mark.long
@pytest.mark.parametrize("guide", LATER_GUIDES)
def test_each_section_of_a_guide_leaves_a_working_cluster(site, next_packages, guide):
    site.boot(*SPARES)
    for host in site.hosts.values():
        host.run("rm -rf packages")
        host.put(next_packages, "/root/packages")
    for name, role in SPARES.items():
        site[name].run(f"dpkg -i packages/waka-{{{role},client,classic}}_*.deb")
    for heading, steps in sections_of(guide).items():
        print(f"== {heading}")
        for step in steps:
            step.follow(site)
        check_a_job_runs(site)
