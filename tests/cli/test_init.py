"""`waka init`, `waka certify` and `waka token`."""

import pytest


def test_init_makes_a_folder_for_each_host(shell):
    printed = shell.run("waka init hpc --replicas a,b:99,[::1] --nodes n[1-2],a --logins l1").stdout
    hpc = shell.cwd / "hpc"
    assert sorted(path.name for path in hpc.iterdir()) == [
        "agent-a", "agent-l1", "agent-n1", "agent-n2", "ca-key.pem", "ca.pem",
        "replica-1", "replica-2", "replica-3"]
    assert "members=1=a:15100, 2=b:99, 3=[::1]:15100" in (hpc / "replica-2/wakad.conf").read_text()
    assert "listen=*:99" in (hpc / "replica-2/wakad.conf").read_text()
    assert "socket=/run/waka/agent.sock" in (hpc / "agent-a/agent.conf").read_text()
    assert {path.stat().st_mode & 0o777 for path in hpc.rglob("*key.pem")} == {0o600}
    assert "l1 as /var/lib/waka/login, then: systemctl start waka-login" in printed


def test_nothing_that_exists_is_replaced(shell):
    shell.run("waka init hpc --replicas a --nodes n1")
    before = {path: path.read_bytes() for path in shell.cwd.rglob("*.pem")}
    assert "already holds" in shell.run("waka init hpc --replicas a", status=1).stderr
    assert "agent-n1 exists" in shell.run("waka certify hpc --nodes n2,n1", status=1).stderr
    assert {path: path.read_bytes() for path in shell.cwd.rglob("*.pem")} == before


@pytest.mark.parametrize("command, message", [
    ("init x", "--replicas is missing"),
    ("init x --replicas a,b", "1, 3 or 5 replicas, not 2"),
    ("init x --replicas a,b,a", "a:15100 is there twice"),
    ("init x --replicas a:port", "not an address"),
    ("init x --replicas a --name 'my cluster'", "--name: 'my cluster' is not a name"),
    ("init x --replicas a --nodes ../n1", "../n1"),
    ("init x --replicas a --nodes n1 --logins n1", "n1 is named twice"),
    ("certify x", "name some hosts"),
    ("token x --valid 0", "one second to 366 days"),
    ("token x ann --groups a,,b", "must be a name"),
    ("local up x --replicas 2", "1, 3 or 5 replicas"),
])
def test_bad_usage_creates_nothing(shell, command, message):
    assert message in shell.run(f"waka {command}", status=2).stderr
    assert not list(shell.cwd.iterdir())


def test_a_token_has_the_groups_of_this_host_unless_told(shell):
    shell.run("waka init hpc --replicas a")
    assert shell.json("waka token hpc root --offline")["groups"][0] == "root"
    assert shell.json("waka token hpc portal --groups web,staff --offline")["groups"] == [
        "web", "staff"]
    assert "--groups" in shell.run("waka token hpc no-such-user", status=1).stderr
    assert "cannot read ./ca-key.pem" in shell.run("waka token .", status=1).stderr
