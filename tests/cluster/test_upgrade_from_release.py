"""From the last release to the working tree: a live cluster, its clients and its backups."""

import os
import signal

import pytest

from harness import Cluster, wait_until
from harness.clocks import DAY_S, Clocks
from harness.records import (add_jobs_of_format_2, add_records, configure, fairshare_use,
                             stored_history, stored_state)
from harness.steady import Steady
from harness.versions import released_tree, restart_command, roll

pytestmark = pytest.mark.long
NODES = "n1", "n2", "n3"


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return released_tree(tmp_path_factory.mktemp("release"))


@pytest.fixture
def old(start_cluster, release):
    """A cluster of the release, with its commands."""
    cluster = start_cluster(nodes=3, procs=16, programs=release)
    configure(cluster)
    add_records(cluster, "old", day=2)
    return cluster


@pytest.fixture
def new(old, prefix):
    """The same cluster, with the commands of the working tree."""
    cluster = Cluster(prefix, old.cwd, old.directory)
    cluster.env["WAKA_SERVER"] = old.env["WAKA_SERVER"]
    return cluster


def runs(cluster, daemon):
    """Whether the daemon is from the same tree as the cluster's commands."""
    return os.readlink(f"/proc/{cluster.pid(daemon)}/exe").startswith(str(cluster.prefix))


def replace_replica(cluster, replica):
    command = restart_command(cluster, cluster.prefix).replace("{id}", str(replica))
    cluster.run(command)
    wait_until(lambda: cluster.run("waka jobs", env=cluster.via(replica), status=None).stdout,
               f"replica {replica} to answer")
    assert runs(cluster, f"replica-{replica}")


def replace_agent(cluster, node):
    cluster.kill_agent(node, signal.SIGTERM)
    cluster.restart()
    assert runs(cluster, f"agent-{node}")


class Records:
    """What the cluster held, which the commands of both versions must go on showing."""

    def __init__(self, *clients):
        self.clients = clients
        self.note()

    def note(self):
        self.state = stored_state(self.clients[0])
        self.history = stored_history(self.clients[0])
        self.use = fairshare_use(self.clients[0])

    def check(self):
        for client in self.clients:
            assert stored_state(client) == self.state
            assert stored_history(client) == self.history
            assert fairshare_use(client) >= self.use > 0
        self.clients[0].run("waka cluster verify")


def check_format_2_is_refused(new):
    assert new.status()["format"] == 1
    assert "format 2" in new.run("waka licence report lic=1", status=1).stderr
    (new.cwd / "typed.cfg").write_text("NODECFG[n1] GRES=gpus:h100:1\n")
    (new.cwd / "hooks.cfg").write_text("NODECFG[n1] PROLOGUE=setup\n")
    for command in ["waka revoke --replica 9", f"waka rotate begin {new.directory}",
                    "waka config apply --force hooks.cfg", "waka nodes reboot n1",
                    "waka nodes remove n3", f"waka invite {new.directory} --nodes n9",
                    "waka config apply --force typed.cfg", "waka account add new",
                    "changeparam ACCOUNTCFG[closed] SHARES=1", "waka allocation grant closed 1",
                    "changeparam USERCFG[ann] MAXGPU=1",
                    "changeparam SUBMITFILTERPROGRAM /bin/true",
                    "changeparam SUBMITCFG[all] IF=ALL WARN=hello"]:
        said = new.run(command, status=1).stderr
        assert "needs format 2" in said and "waka cluster finalize" in said, command
    assert "needs format 2" in new.run("qsub -cwd -i in", stdin="true", status=170).stderr
    assert "no warning signal" in new.run("qsub -cwd -notify -l h_rt=60", stdin="true").stderr


def go_forward_replicas_first(old, new, records):
    """The first new replica leads two old ones, and writes every kind of record."""
    for replica in old.replicas():
        replace_replica(new, replica)
        records.check()
        if replica == 1:
            new.run("waka cluster transfer 1")
            assert "runs version" in new.run("waka cluster finalize", status=1).stderr
            add_records(new, "mixed", day=3)
            records.note()
    for node in NODES:
        replace_agent(new, node)
        records.check()
    check_format_2_is_refused(new)
    add_records(new, "new", day=4)
    records.note()


def go_agents_first(operator, target, records):
    for node in NODES:
        replace_agent(target, node)
    records.check()
    roll(operator, target.prefix)
    assert all(runs(target, f"replica-{replica}") for replica in target.replicas())
    records.check()


def finish_jobs(cluster):
    """Those that waited or ran through it all end well, and their mail is sent once."""
    unfinished = {job["name"]: id for id, job in cluster.jobs().items()
                  if job["state"] != "completed"}
    for name, job in unfinished.items():
        if name.endswith("suspended"):
            cluster.run("mjobctl", "-r", job)
        elif name.endswith("tomorrow"):
            cluster.run("qalter", "-a", "+1", job)
        elif name.endswith(("held", "array")):
            cluster.run("qrls", job)
    (cluster.cwd / "go").touch()
    jobs = cluster.wait_for_all()
    for name, job in unfinished.items():
        wanted = ("cancelled", "failed") if name.endswith("array") else ("succeeded",)
        assert jobs[job]["outcome"] in wanted and jobs[job]["attempt"] <= 1, jobs[job]
    mailed = [job for job in jobs.values() if job["mail"]]
    box = cluster.cwd / "mail"
    wait_until(lambda: len(box.read_text().splitlines()) >= len(mailed), "the mail")
    assert len(set(box.read_text().splitlines())) == len(box.read_text().splitlines())


def check_old_runs_are_split(new, usage):
    lines = new.json("waka usage -A chem --by node,gpu")
    assert {(line["gpu_type"], line["charge_ms"]) for line in lines} == {(None, 0)}
    assert sum(line["proc_s"] for line in lines) == usage[0]["proc_s"] > 0


def test_forward_back_forward_and_finalize(old, new):
    token = old.json("waka", "token", old.directory, "bob", "--groups", "lab")["token"]
    revoked = old.json("waka", "token", old.directory, "eve", "--groups", "lab")["token"]
    old.run("waka revoke --user eve")
    records = Records(old, new)
    with Steady(old, new) as steady:
        go_forward_replicas_first(old, new, records)
        go_agents_first(new, old, records)
        add_records(old, "back", day=5)
        records.note()
        go_agents_first(old, new, records)
        assert "format 2" in new.run("waka cluster finalize").stdout
        records.check()
        check_old_runs_are_split(new, records.history["usage"])
        add_records(old, "final", day=6)
        new.run("waka revoke --replica 9")
    steady.check()
    finish_jobs(new)

    address = new.status()["replicas"][0]["address"]
    for client in old, new:
        for bearer, status in (token, 0), (revoked, 1):
            client.run("waka jobs", env={"WAKA_TOKEN": bearer, "WAKA_SERVER": address},
                       status=status)
    new.kill_replica(1, signal.SIGTERM)
    refused = old.run("wakad", old.directory / "replica-1", status=1)
    assert "has format 2, newer than this version of Waka reads (1)" in refused.stderr


def restore(cluster, backup, restorer=None):
    """Loses every replica's data, and starts them again from the backup."""
    restorer = restorer or cluster
    folders = [cluster.directory / f"replica-{replica}" for replica in cluster.replicas()]
    cluster.kill(*(folder.name for folder in folders))
    for folder in folders:
        (folder / "data").rename(folder / f"lost-{len(list(folder.glob('lost-*')))}")
    restorer.run("waka", "backup", "--check", backup)
    restorer.run("waka", "restore", backup, *folders)
    cluster.restart()
    wait_until(lambda: not cluster.json("waka recovery status")["awaited"], "the nodes")
    cluster.run("waka recovery release")
    assert all(runs(cluster, folder.name) for folder in folders)


def test_backups_cross_versions(old, new):
    state = stored_state(old)
    old.run("waka backup of-release")
    restore(new, "of-release")
    assert stored_state(new) == state and new.status()["format"] == 1

    # Until it is finalized, a backup is still a way back.
    old.run("waka backup by-old-command")
    new.run("waka backup --without-history by-new-command")
    new.run("waka backup with-history")
    for backup, restorer in ("by-old-command", old), ("by-new-command", old), ("with-history", new):
        restore(old, backup, restorer)
        assert stored_state(old) == state

    roll(new, new.prefix)
    new.run("waka cluster finalize")
    add_records(new, "final", day=3)
    add_jobs_of_format_2(new, "final")
    state, history = stored_state(new), stored_history(new)
    old.run("waka backup finalized")
    restore(new, "finalized")
    assert (stored_state(new), stored_history(new)["runs"]) == (state, history["runs"])
    finish_jobs(new)


def test_a_store_that_the_release_left_refusing_writes_heals(start_cluster, release, prefix,
                                                             scratch):
    clocks = Clocks(scratch / "clocks", ["replica-1"])
    old = start_cluster(replicas=1, nodes=0, programs=release, env=clocks.env())
    for offset_s in DAY_S, DAY_S + 660:
        clocks.set("replica-1", offset_s)
        old.qsub("true", "-h", env=clocks.env("replica-1"))
    clocks.set("replica-1", 0)
    assert "minutes old" in old.run("qsub -h", stdin="true", status=1).stderr

    old.kill("replica-1", how=signal.SIGINT)
    new = Cluster(prefix, old.cwd, old.directory)
    new.restart()
    assert runs(new, "replica-1") and new.qsub("true", "-h") == 3


def test_jobs_are_altered_across_versions(start_cluster, release, prefix):
    old = start_cluster(replicas=1, nodes=1, programs=release)
    new = Cluster(prefix, old.cwd, old.directory)
    new.env["WAKA_SERVER"] = old.env["WAKA_SERVER"]

    def size_after(client, change, job):
        client.run(f"qalter {change} {job}")
        [chunk] = new.jobs()[job]["chunks"]
        return chunk["count"], chunk["procs"], chunk["memory_mb"]

    first = old.qsub("true", "-h", "-l", "nodes=1:ppn=2,pmem=1gb")
    assert size_after(new, "-l nodes=1:ppn=4", first) == (1, 4, 4096)
    for command in "waka submit --comment x", "waka submit -cwd -i in", "waka submit --nodes 2", \
            f"waka alter --comment x {first}", "qsub -W depend=singleton", \
            "qsub -l excludenodes=n2", "sbatch --wrap true":
        refused = 170 if command.startswith("qsub") else 1  # Torque's code for a wrong state.
        assert "needs format 2" in new.run(command, status=refused).stderr
    for options in "-cwd -notify", "-l select=1:ncpus=2:mpiprocs=1", "-q batch,other":
        assert "finalized" in new.run(f"qsub -h {options}").stderr
    by_index = "qsub -cwd -t 1-2 -hold_jid_ad STDIN"
    new.run(by_index)
    replace_replica(new, 1)
    new.run(by_index)
    assert "needs format 2" in new.run("sbatch --wrap true", status=1).stderr
    assert size_after(new, "-l nodes=2:ppn=3", first) == (2, 3, 3072)
    for options in "--comment x", "--nodes 2", "-N a/b", "--whole-nodes", "-l 'feature=a|b'":
        assert "needs format 2" in new.run(f"waka submit {options}", status=1).stderr
    assert "finalized" in new.run("qsub -h -l select=1:ncpus=2:mpiprocs=1").stderr

    new.run("waka cluster finalize")
    second = new.qsub("true", "-h", "-l", "nodes=1:ppn=2,mem=1gb", "-W", "comment=kept")
    assert size_after(old, "-l nodes=2:ppn=2", second) == (2, 2, 512)
    assert size_after(new, "-l mem=4gb", second) == (2, 2, 2048)
    assert new.jobs()[second]["comment"] == "kept"
    third = new.json("waka submit --hold --tasks 4 --procs-per-task 2", stdin="true")["id"]
    assert "a newer one" in old.run(f"qalter -l mem=1gb {third}", status=1).stderr
    assert size_after(old, "-l walltime=60", third) == (4, 2, 0)


def test_hooks_reach_upgraded_agents_and_close_the_others(start_cluster, release, prefix):
    old = start_cluster(replicas=1, nodes=2, programs=release)
    new = Cluster(prefix, old.cwd, old.directory)
    new.env["WAKA_SERVER"] = old.env["WAKA_SERVER"]
    replace_replica(new, 1)
    (new.cwd / "hooks").mkdir(mode=0o755)
    new.program("hooks/setup", f"touch {new.cwd}/was-set-up")
    new.configure_agent("n1", hook_folders=new.cwd / "hooks")
    new.run("waka cluster finalize")
    (new.cwd / "hooks.cfg").write_text("NODECFG[DEFAULT] PROLOGUE=setup\n")
    new.run("waka config apply hooks.cfg")
    assert new.wait_for_state(new.qsub("true"))["exit_status"] == 0
    assert (new.cwd / "was-set-up").exists()
    assert "too old to run the hooks" in new.json("waka nodes n2")[0]["note"]
    settings = new.directory / "agent-n1" / "agent.conf"  # The release stops the cluster.
    settings.write_text(settings.read_text().partition("hook_folders")[0])


def test_an_upgrade_changes_no_count_of_processors(start_cluster, release, prefix):
    threads = len(os.sched_getaffinity(0))
    if threads < 2:
        pytest.skip("needs two processors")
    old = start_cluster(replicas=1, nodes=1, programs=release)
    settings = old.directory / "agent-n1" / "agent.conf"
    settings.write_text("".join(line for line in settings.read_text().splitlines(True)
                                if not line.startswith("procs")))
    old.configure_agent("n1")
    new = Cluster(prefix, old.cwd, old.directory)
    new.env |= {"WAKA_SERVER": old.env["WAKA_SERVER"], "HWLOC_SYNTHETIC": f"core:1 pu:{threads}"}
    replace_replica(new, 1)
    replace_agent(new, "n1")
    new.run("waka cluster finalize")

    def node():
        return new.json("waka nodes n1 --json")[0]

    assert wait_until(lambda: node()["hardware"])["cores"] == 1
    replace_agent(new, "n1")
    assert new.wait_for_state(new.qsub("true", "-l", f"nodes=1:ppn={threads}"))["exit_status"] == 0
    new.run("waka", "config", "apply", new.program("cores.cfg", "NODECFG[DEFAULT] PROCUNIT=CORE"))
    assert (node()["procs"], node()["state"]) == (1, "idle")


def test_a_job_spans_agents_of_both_versions(start_cluster, release, prefix):
    old = start_cluster(replicas=1, nodes=2, programs=release)
    new = Cluster(prefix, old.cwd, old.directory)
    new.env["WAKA_SERVER"] = old.env["WAKA_SERVER"]

    def check():
        for client, nodes in (old, "n1+n2"), (new, "n2+n1"):
            job = client.qsub("pbsdsh -u -s printenv PBS_NODENUM", "-N", "j",
                              "-l", f"nodes={nodes}")
            assert new.wait_for_state(job)["exit_status"] == 0
            assert (new.cwd / f"j.o{job}").read_text() == "0\n1\n"

    replace_agent(new, "n1")
    check()
    replace_replica(new, 1)
    check()
    assert "needs format 2" in new.run("waka submit --signal USR1", stdin="true", status=1).stderr
    new.run("waka cluster finalize")
    check()
    replace_agent(new, "n2")
    check()
