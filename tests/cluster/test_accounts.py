"""Accounts and allocations on real replicas, with real jobs."""

import getpass
import time

from harness import wait_until

ME = getpass.getuser()
CONFIG = f"""\
ACCOUNTCFG[science] MANAGERS=dean\r
ACCOUNTCFG[chem] PARENT=science MEMBERULIST={ME}  # The first\r
CLASSCFG[DEFAULT] CHARGERATE=procs:1.5\r
"""
UNTIL_END = "cd $PBS_O_WORKDIR; touch up-$PBS_JOBNAME; until [ -e end ]; do sleep 0.1; done"
HOUR_MS = 3600000


def books(cluster, account="chem"):
    return cluster.json("waka", "allocation", "show", account)


def start(cluster, name, *flags):
    job = cluster.qsub(UNTIL_END, "-N", name, *flags)
    wait_until((cluster.cwd / f"up-{name}").exists, f"{name} to begin")
    return job


def run_for_a_second(cluster, job):
    started_s = cluster.jobs()[job]["started_s"]
    wait_until(lambda: time.time() > started_s + 2, "a second to be charged")


def test_a_run_is_charged_once_through_a_failover_and_refunded_once(start_cluster):
    cluster = start_cluster(config=CONFIG)
    cluster.run("waka allocation grant chem 10 --note '=first'")
    cluster.run("waka allocation grant science 100")
    job = start(cluster, "a", "-l", "nodes=1:ppn=2,walltime=2:00:00")
    waiter = cluster.qsub("true", "-l", "nodes=1:ppn=2,walltime=2:00:00")
    assert (books(cluster)["held"], books(cluster)["balance"]) == (6, 4)
    why = cluster.json("waka", "why", waiter)
    assert (why["cost_ms"], why["payable_within_s"]) == (6 * HOUR_MS, 4800)

    cluster.kill_replica(cluster.leader())
    run_for_a_second(cluster, job)
    (cluster.cwd / "end").touch()
    cluster.wait_for_all()
    runs = {run["id"]: run for run in cluster.json("waka history")}
    assert runs[job]["charge_ms"] == 3000 * runs[job]["elapsed_s"] > 0
    for account in ("chem", "science"):
        after = books(cluster, account)
        assert (after["held_ms"], after["used_ms"]) == (
            0, runs[job]["charge_ms"] + runs[waiter]["charge_ms"])

    cluster.run("waka", "allocation", "refund", job, "--note", "outage")
    assert books(cluster, "science")["used_ms"] == runs[waiter]["charge_ms"]
    assert "refunded already" in cluster.run("waka", "allocation", "refund", job, status=1).stderr
    assert "no charge" in cluster.run("waka allocation refund 99", status=1).stderr
    audit = cluster.run("waka audit").stdout
    assert "grant 1: 10 charge-hours: =first" in audit and f"for job {job}: outage" in audit


def test_a_restore_charges_the_runs_that_it_finds(start_cluster):
    cluster = start_cluster(replicas=1, config=CONFIG)
    cluster.run("waka allocation grant chem 4")
    known = start(cluster, "known", "-l", "walltime=2:00:00")
    cluster.run("waka backup backup")
    cluster.run("waka allocation grant chem 100")
    start(cluster, "unknown", "-l", "walltime=4:00:00")
    cluster.kill_replica(1)
    replica = cluster.directory / "replica-1"
    (replica / "data").rename(replica / "lost")
    cluster.run("waka", "restore", "backup", replica)
    cluster.restart()
    wait_until(lambda: not cluster.json("waka recovery status")["awaited"], "every inventory")
    cluster.run("waka recovery release")

    # The second grant was lost with the records, so the job that it paid for overdraws the first.
    assert (books(cluster)["held"], books(cluster)["balance"]) == (9, -5)
    assert "will wait" in cluster.run("qsub -h -l walltime=1", stdin="true").stderr
    run_for_a_second(cluster, known)
    (cluster.cwd / "end").touch()
    wait_until(lambda: books(cluster)["held_ms"] == 0, "both runs to be settled")
    charged_ms = sum(run["charge_ms"] for run in cluster.json("waka history"))
    assert books(cluster)["balance_ms"] == 4 * HOUR_MS - charged_ms < 4 * HOUR_MS


def test_a_manager_changes_members_and_the_file_keeps_its_form(start_cluster):
    cluster = start_cluster(nodes=1, config=CONFIG)
    token = cluster.json("waka", "token", cluster.directory, "dean", "--groups", "staff")["token"]
    dean = {"WAKA_TOKEN": token, "WAKA_SERVER": cluster.status()["replicas"][0]["address"]}
    cluster.run("waka account set chem --add-member ann,@chemists", env=dean)
    assert "ADMIN1" in cluster.run("waka account set chem SHARES=9", env=dean, status=1).stderr
    [file] = cluster.json("waka config show")["files"]
    assert file["text"] == CONFIG.replace(f"={ME}  #", f"={ME},ann MEMBERGLIST=chemists #")
    assert "dean" in cluster.run("waka audit").stdout

    # What `config show` prints is a file that has every change, and can then be edited freely.
    shown = cluster.run("waka config show").stdout
    (cluster.cwd / "site.cfg").write_text(shown)
    cluster.run("waka config apply site.cfg")
    (cluster.cwd / "site.cfg").write_text(shown.replace(",ann", ""))
    assert cluster.json("waka config plan site.cfg")["access_losses"] == [
        "user ann loses account chem"]
