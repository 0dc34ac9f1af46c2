"""Giving a cluster every kind of record, and reading them back."""

from typing import Any

from .cluster import Cluster
from .waiting import wait_until

ACCOUNT = "chem"
CONFIG = """\
FSPOLICY DEDICATEDPS
FSDECAY 1
MAILPROGRAM {home}/sendmail
NODECFG[GLOBAL] GRES=lic:8
NODECFG[n1] FEATURES=a
NODECFG[n2] FEATURES=b
SRCFG[night] HOSTLIST=n3 PERIOD=INFINITY USERLIST=nobody
SRCFG[count] TASKCOUNT=1 RESOURCES=PROCS:1 PERIOD=INFINITY USERLIST=nobody
# 0.1.0 took these two, at which `apply` now stops.
ACCOUNTCFG[closed] MAXJOB=0
CLASSCFG[batch] REQUIREDGROUPSLIST=lab
#INCLUDE limits.cfg
"""
LIMITS = """\
USERCFG[DEFAULT] MAXJOB=500 QLIST=high
{
  name per_user
  enabled true
  limit users {*} to slots=1000
}
"""
UNTIL_END = ("trap 'exit 0' TERM; cd $PBS_O_WORKDIR; touch up-$PBS_JOBNAME\n"
             "until [ -e go ]; do sleep 0.2; done\n")


def configure(cluster: Cluster) -> None:
    """For nodes n1 to n3. No job runs on n3."""
    cluster.program("sendmail", f"grep '^Subject' >> {cluster.cwd}/mail")
    (cluster.cwd / "limits.cfg").write_text(LIMITS)
    (cluster.cwd / "site.cfg").write_text(CONFIG.format(home=cluster.cwd))
    cluster.run("waka config apply site.cfg")
    cluster.run("pbsnodes -o -N 'a bad disk' n3")
    cluster.run("waka revoke --hosts gone")


def add_jobs(cluster: Cluster, tag: str) -> None:
    def submit(name: str, script: str, *flags: object) -> int:
        return cluster.qsub(script, "-N", f"{tag}-{name}", "-A", ACCOUNT, *flags)

    def start(name: str, *flags: object) -> int:
        job = submit(name, UNTIL_END, "-l", "walltime=2:00:00", *flags)
        wait_until((cluster.cwd / f"up-{tag}-{name}").exists, f"{name} to begin")
        return job

    short = "-l", "walltime=10:00"
    ended = [submit("good", "true", *short, "-m", "e"), submit("bad", "exit 3", *short),
             submit("late", "sleep 60", "-l", "walltime=1"), start("cancelled")]
    cluster.run("qdel", ended[-1])
    running = start("running", "-l", "nodes=n1+n2,gres=lic,qos=high", "-m", "e")
    cluster.run("mjobctl", "-s", suspended := start("suspended"))
    submit("dependent", "true", *short, "-W", f"depend=afterok:{running}")
    submit("by-name", "true", *short, "--after-jobs", f"{tag}-run*")
    submit("tomorrow", "true", *short, "-a", "+24:00:00", "-v", "A=1")
    cluster.run("setspri", 5, submit("held", f"echo {tag}", *short, "-h"))
    array = submit("array", "true", *short, "-h", "-t", "1-4")
    cluster.run("qalter", "-l", "mem=10mb", f"{array}[4]")
    cluster.run("qdel", f"{array}[2]")
    cluster.run("qrls", f"{array}[1]")
    cluster.run("waka", "wait", f"{array}[1]", *ended, status=1)
    cluster.wait_for_state(suspended, "suspended")


def add_jobs_of_format_2(cluster: Cluster, tag: str) -> None:
    """They wait, each with something that format 1 cannot store."""
    def submit(name: str, *flags: object) -> int:
        return cluster.json("waka", "submit", "-N", f"{tag}-{name}", "-A", ACCOUNT, "-l",
                            "walltime=10:00", *flags, stdin="true")["id"]

    first = submit("split-held", "--hold", "-t", "1-3", "--any-split", "--nodes", "1-2",
                   "--tasks", 3, "--include-nodes", "n1", "--exclude-nodes", "n3",
                   "-l", "feature=a|b")
    submit("paired", "-t", "1-3", "-W", f"depend=aftercorr:{first}")
    submit("either", "-W", f"depend=afterany:{first}?after:{first}+5")


def add_records(cluster: Cluster, tag: str, day: int) -> None:
    """Jobs in every state, and one more of each thing that an administrator makes."""
    add_jobs(cluster, tag)
    window = "-s", f"+{day}:00:00:00", "-d", "1:00:00"
    cluster.run("setres", "-n", f"{tag}all", *window, "ALL")
    cluster.run("setres", "-n", f"{tag}gone", *window, "n1")
    cluster.run("releaseres", f"{tag}gone")
    cluster.run("changeparam", "RESERVATIONDEPTH", day)
    cluster.run("waka", "revoke", "--user", tag)
    token = cluster.json("waka", "token", cluster.directory, "ann", "--groups", "lab")
    cluster.run("waka", "revoke", "--token", token["token"])
    cluster.run("waka cluster verify")


def only(records: list[dict[str, Any]], keys: str) -> list[dict[str, Any]]:
    return [{key: record.get(key) for key in keys.split()} for record in records]


def reservation(cluster: Cluster, name: str) -> list[dict[str, Any]]:
    """With the changes that people made. Nodes add their own, as when they return."""
    shown = cluster.json("waka", "reservation", "show", name)
    changes = [change for change in shown[0]["history"] if change["actor"]]
    return only(shown, "id state start_s end_s acl shares") + changes


def stored_state(cluster: Cluster) -> dict[str, Any]:
    """What the replicated tables hold of the above, in terms that every release has."""
    jobs = [job for job in cluster.jobs("--members").values() if job["account"] == ACCOUNT]
    held = [job["id"] for job in jobs if job["name"].endswith("-held")]
    names = [each["name"] for each in cluster.json("waka reservation list")]
    names += [name.replace("all", "gone") for name in names if name.endswith("all")]
    return {
        "jobs": only(jobs, "id name state user exit_status holds attempt submitted_s started_s "
                           "ended_s nodes qos walltime_s chunks tokens array depend not_before_s "
                           "mail launch"),
        "scripts": [cluster.run("waka", "script", job).stdout for job in held],
        "nodes": only(cluster.json("waka nodes"), "name offline procs note"),
        "reservations": [reservation(cluster, name) for name in names],
        "configuration": only(cluster.json("waka config log"), "version author cause diff"),
        "revocations": only(cluster.json("waka revocations"), "kind name revoked_s"),
    }


def stored_history(cluster: Cluster) -> dict[str, Any]:
    audit = [event for event in cluster.json("waka audit")
             if not event["kind"].startswith(("cluster.", "replica."))]
    return {
        "runs": only(cluster.json("waka", "history", "-A", ACCOUNT),
                     "id attempt name exit_status started_s ended_s nodes usage"),
        "usage": only(cluster.json("waka", "usage", "-A", ACCOUNT),
                      "user runs proc_s gpu_s cpu_ms"),
        "audit": only(audit, "position kind subject actor text"),
    }


def fairshare_use(cluster: Cluster) -> float:
    """It grows while the jobs run."""
    return next(each["usage"] for each in cluster.json("waka fairshare")["credentials"]
                if each["name"] == ACCOUNT)
