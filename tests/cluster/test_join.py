"""Hosts fetch their folders with a token from `waka invite`."""

import base64
import subprocess

import pytest

from harness import wait_until


@pytest.fixture
def site(start_cluster):
    return start_cluster(replicas=1, nodes=1)


def invite(site, hosts, *flags):
    return site.run("waka", "invite", site.directory, "--nodes", hosts, *flags).stdout


def join(site, token, name, folder=None, status=0):
    return site.run("waka", "join", "--name", name, "--folder", site.cwd / (folder or name),
                    stdin=token, status=status)


def node_names(site):
    return [node["name"] for node in site.json("waka nodes")]


def test_a_joined_node_runs_jobs_and_can_be_revoked(site):
    token = invite(site, "g[1-300]")
    join(site, token, "g299")
    folder = site.cwd / "g299"
    assert (folder / "key.pem").stat().st_mode & 0o777 == 0o600
    with (folder / "agent.conf").open("a") as file:
        file.write("socket = waka.sock\nlisten = 127.0.0.1:0\nprocs = 1\nbind = off\n")
    with subprocess.Popen(["waka-agent", folder], env=site.env) as agent:
        try:
            wait_until(lambda: "g299" in node_names(site), "the node to register")
            assert site.wait_for_state(site.qsub("exit 4", "-l", "nodes=g299"))["exit_status"] == 4
            site.run("waka nodes remove g299")
            assert node_names(site) == ["n1"]
            join(site, invite(site, "g299"), "g299")
            wait_until(lambda: "g299" in node_names(site), "its new certificate to count")
        finally:
            agent.terminate()


def test_the_cluster_holds_neither_the_token_nor_a_key(site):
    token = invite(site, "g[1-2]")
    join(site, token, "g1")
    site.down()
    kept = b"".join(path.read_bytes() for path in (site.directory / "replica-1").rglob("*")
                    if path.is_file())
    packed = base64.b64decode(token.split(".")[1])
    secret = packed[packed.index(b"\x12\x20") + 2:][:32]
    keys = [(site.directory / f"agent-{name}/key.pem").read_bytes().split(b"\n")[2]
            for name in ("g1", "g2")]
    assert b"g2" in kept
    assert not any(text in kept for text in [secret, packed[20:120], token[20:80].encode(), *keys])


def test_a_token_works_once_for_each_of_its_hosts(site):
    token = invite(site, "g[1-2]")
    join(site, token, "g1")
    assert "already used for g1" in join(site, token, "g1", "thief", status=1).stderr
    assert "not for a host named g3" in join(site, token, "g3", status=1).stderr
    assert "is the folder of g1" in join(site, token, "g2", "g1", status=1).stderr
    assert not (site.cwd / "thief").exists()
    wrapped = "\ufeff" + "\r\n".join(token[at:at + 70] for at in range(0, len(token), 70))
    join(site, wrapped, "g2")


def test_a_wrong_token_is_a_clear_error(site, start_cluster):
    token = invite(site, "g1")
    slip = token[:300] + ("A" if token[300] != "A" else "B") + token[301:]
    for text, why in [("", "not a join token"), (token[:-40], "damaged"), (slip, "damaged"),
                      (site.run("waka", "token", site.directory).stdout, "not a join token")]:
        assert why in join(site, text, "g1", status=1).stderr
    assert "in a file" in site.run("waka", "join", token.strip(), status=2).stderr

    site.run("waka", "revoke", "--token", token.strip())
    assert "revoked" in join(site, token, "g1", status=1).stderr


def test_a_token_expires(site):
    made = site.json("waka", "invite", site.directory, "--nodes", "g1", "--valid", "1")
    wait_until(lambda: "expired" in join(site, made["token"], "g2", status=1).stderr)
    assert "`waka invite` makes a new one" in join(site, made["token"], "g1", status=1).stderr


def test_the_signed_part_of_a_token_is_good_for_nothing_else(site):
    packed = base64.b64decode(invite(site, "g1").split(".")[1])
    signed = packed[packed.index(b"waka1."):packed.index(b"\x12\x20")].decode()
    env = {"WAKA_TOKEN": signed, "WAKA_CA": str(site.directory / "ca.pem"),
           "WAKA_SERVER": site.status()["replicas"][0]["address"]}
    for command in ("waka jobs", "waka cluster status", "waka history"):
        assert "only for `waka join`" in site.run(command, env=env, status=1).stderr
