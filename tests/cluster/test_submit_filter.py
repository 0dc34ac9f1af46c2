"""A site's filter program, asked by a real cluster."""

import getpass
import json
import shutil
from contextlib import ExitStack
from signal import SIGTERM

from harness import ROOT
from harness.protocol import Connection, new_id, status_of
from harness.waiting import is_running, wait_until

SUBMIT = {"submit": {"script": b"true", "held": True, "spec": {"name": "raw"}}}


def install(cluster, script, limit_s=5):
    """The script runs in the test's folder, with its input in $job."""
    program = cluster.program("filter", f'cd {cluster.cwd}\njob=$(cat)\n{script}')
    cluster.run("changeparam", "SUBMITFILTERTIMEOUT", limit_s)
    cluster.run("changeparam", "SUBMITFILTERPROGRAM", program)


def lines_of(path):
    return path.read_text().splitlines() if path.exists() else []


def connect(cluster, replica):
    return Connection.unix(cluster.via(replica)["WAKA_SERVER"]).send(hello={})


def test_it_sees_the_job_as_it_would_be_stored_and_no_secret(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1, config=(
        "CLASSCFG[route] ROUTE=short\nCLASSCFG[short] DEFAULT.WCLIMIT=0:10:00 DEFAULT.PMEM=10mb\n"
        'SYSCFG QLIST=high\nSUBMITCFG[wide] IF="procs>100" REFUSE=wide\n'))
    install(cluster, """printf '%s\\n' "$job" >> seen
        case $job in *'"job":{"name":"bad"'* | *'"qos":"high"'*) echo '{"refuse": "no way"}';;
                     *) echo '{"warn": ["one", "two\\u001b[2J"]}';; esac""")

    accepted = cluster.run("qsub -h -q route -l nodes=1:ppn=2 -v KEY=hunter2", stdin="echo secret")
    assert accepted.stderr.splitlines()[0] == "qsub: warning: one"
    assert "two" in accepted.stderr and "\x1b" not in accepted.stderr
    assert "no way (submit filter)" in cluster.run("qsub -N bad", stdin="true", status=None).stderr
    assert "no way" in cluster.run("qalter -N bad 1", status=None).stderr
    assert "no way" in cluster.run("setqos high 1", status=None).stderr
    assert "wide" in cluster.run("qsub -l procs=101", stdin="true", status=None).stderr
    assert [(job["name"], job["qos"]) for job in cluster.jobs().values()] == [("STDIN", "DEFAULT")]

    seen = [json.loads(line) for line in lines_of(cluster.cwd / "seen")]
    assert [each["action"] for each in seen] == ["submit", "submit", "alter", "alter"]
    assert {key: seen[0]["job"][key] for key in ("user", "class", "walltime_s", "memory_mb")} == {
        "user": getpass.getuser(), "class": "short", "walltime_s": 600, "memory_mb": 20}
    assert (seen[2]["id"], seen[2]["before"]["name"], seen[2]["job"]["name"]) == (
        "1", "STDIN", "bad")
    assert "hunter2" not in str(seen) and "secret" not in str(seen[0]["job"]).replace(
        str(cluster.cwd), "")

    assert "warning: no way" in cluster.run("waka alter 1 --force -N bad").stderr
    assert cluster.jobs()[1]["name"] == "bad"


def test_it_is_told_the_most_that_a_job_could_get(start_cluster):
    cluster = start_cluster(replicas=1, nodes=2, procs=4)
    install(cluster, 'echo "$job" > seen')
    cluster.run("sbatch -H -N1-2 -c2 --mem=10 --wrap true")
    seen = json.loads((cluster.cwd / "seen").read_text())
    assert seen["job"]["memory_mb"] == 10
    assert seen["at_most"] == {"procs": 4, "memory_mb": 20, "gpus": 0}


def test_it_is_asked_about_running_jobs_arrays_and_their_members(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    install(cluster, """case $job in *'"job":{"name":"bad"'*) echo '{"refuse": "no way"}';; esac""")
    running = cluster.qsub("sleep 60")
    cluster.wait_for_state(running, "running")
    array = cluster.qsub("true", "-h", "-t", "1-3", "-W", f"depend=afterany:{running}")
    for job in running, f"{array}[2]", f"{array}[]":
        assert "no way" in cluster.run("waka", "alter", job, "-N", "bad", status=1).stderr
        cluster.run("waka", "alter", job, "-N", "good")
    assert {job["name"] for job in cluster.jobs().values()} == {"good"}


def test_it_is_asked_before_members_are_rerun(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    install(cluster, """[ ! -e blocked ] || echo '{"refuse": "over quota"}'""")
    array = cluster.qsub("true", "-h", "-t", "1-2")
    for cancelled in f"{array}[1]", f"{array}[]":
        cluster.run("qdel", cancelled)
        (cluster.cwd / "blocked").touch()
        rerun = "waka", "rerun", "--failed", "--hold", f"{array}[1]"
        assert "over quota" in cluster.run(*rerun, status=1).stderr
        (cluster.cwd / "blocked").unlink()
        assert "held" in cluster.run(*rerun).stdout


def test_any_failure_refuses_the_job_and_keeps_the_programs_words_private(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    install(cluster, "true", limit_s=1)
    for script, said in [("echo password=swordfish >/dev/stderr; exit 3", "exited with status 3"),
                         ("echo yes", "other than a JSON object"),
                         ("""echo '{"refuze": "no"}'""", "other than a JSON object"),
                         ("""echo '{"refuse": true}'""", "other than a JSON object"),
                         ("head -c 5000 /dev/zero", "more than 4096 bytes"),
                         ("yes", "did not answer in 1 s"),
                         ("sleep 60 & echo $! > child; wait", "did not answer in 1 s"),
                         (None, "exited with status 127")]:
        program = cluster.program("filter", f"cd {cluster.cwd}\n{script}")
        if not script:
            program.unlink()
        refusal = cluster.run("waka submit --command true", status=1).stderr
        assert "submit filter failed" in refusal and said in refusal and "swordfish" not in refusal
    assert cluster.jobs() == {}
    assert any("swordfish" in log for log in cluster.logs().values())
    wait_until(lambda: not is_running(int((cluster.cwd / "child").read_text())))

    cluster.run("changeparam SUBMITFILTERPROGRAM NONE")
    assert cluster.qsub("true") == 1


def test_a_request_takes_effect_once_through_retries_and_a_failover(cluster):
    install(cluster, "echo run >> runs; until [ -e go ]; do sleep 0.05; done", limit_s=30)
    runs, same = cluster.cwd / "runs", new_id()
    leader, followers = cluster.leader(), cluster.followers()
    with connect(cluster, leader) as first:
        first.send(request={"tag": 1, "id": same, "job": SUBMIT})
        wait_until(lambda: len(lines_of(runs)) == 1, "the filter to start")
        assert cluster.jobs() == {}, "the cluster answers meanwhile"
        cluster.kill_replica(leader)
    cluster.leader()

    with ExitStack() as stack:
        retries = [stack.enter_context(connect(cluster, each)) for each in followers * 2]
        for retry in retries:
            retry.send(request={"tag": 1, "id": same, "job": SUBMIT})
        wait_until(lambda: len(lines_of(runs)) == 2, "the new leader to ask")
        (cluster.cwd / "go").touch()
        replies = [retry.receive().reply for retry in retries]
    assert [(status_of(reply), reply.job.submit.id) for reply in replies] == [("OK", 1)] * 4
    assert list(cluster.jobs()) == [1]
    assert len(lines_of(runs)) == 2


def test_a_job_that_changes_while_the_filter_runs_is_not_let_in_unseen(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    install(cluster, "touch asked; until [ -e go ]; do sleep 0.05; done", limit_s=30)
    with connect(cluster, 1) as connection:
        connection.send(request={"tag": 1, "id": new_id(), "job": SUBMIT})
        wait_until((cluster.cwd / "asked").exists)
        cluster.run("changeparam CLASSCFG[batch] DEFAULT.WCLIMIT=0:10:00")
        (cluster.cwd / "go").touch()
        assert "changed while the submit filter" in connection.receive().reply.message
    assert cluster.jobs() == {}


def test_users_take_turns_and_few_programs_run_at_once(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    install(cluster, """printf '%s\\n' "$job" >> seen; until [ -e go ]; do sleep 0.05; done""", 30)
    address = cluster.status()["replicas"][0]["address"]

    def submit_as(stack, user, count):
        token = cluster.run("waka", "token", cluster.directory, user, "--groups", "staff").stdout
        connection = stack.enter_context(Connection.tls(address, cluster.directory / "ca.pem"))
        connection.send(hello={"token": token.strip()})
        for tag in range(1, count + 1):
            connection.send(request={"tag": tag, "id": new_id(), "job": SUBMIT})
        return [connection] * count

    def users_seen():
        return [json.loads(line)["caller"] for line in lines_of(cluster.cwd / "seen")]

    with ExitStack() as stack:
        waiting = submit_as(stack, "flood", 20)
        wait_until(users_seen)
        for number in range(10):
            waiting += submit_as(stack, f"user{number}", 1)
        wait_until(lambda: len(users_seen()) >= 8)
        assert cluster.jobs() == {}
        assert len(users_seen()) == 8 and users_seen().count("flood") == 1
        (cluster.cwd / "go").touch()
        assert {status_of(each.receive().reply) for each in waiting} == {"OK"}
    assert len(cluster.jobs()) == 30


def test_a_replica_stops_while_its_filter_hangs(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    install(cluster, "touch asked; until [ -e go ]; do sleep 0.05; done", limit_s=60)
    with connect(cluster, 1) as connection:
        for tag in 1, 2:
            connection.send(request={"tag": tag, "id": new_id(), "job": SUBMIT})
        wait_until((cluster.cwd / "asked").exists)
        cluster.kill_replica(1, SIGTERM)
    (cluster.cwd / "go").touch()
    cluster.restart()
    assert cluster.jobs() == {}


def test_the_example(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    program = shutil.copy(ROOT / "ops/examples/submit-filter", cluster.cwd)
    cluster.run("changeparam", "SUBMITFILTERPROGRAM", program)
    assert "4gb of memory" in cluster.run("qsub -h -l gpus=1,mem=1gb", stdin="true").stderr
    (cluster.cwd / "blocked-users").write_text(getpass.getuser())
    assert "disk quota" in cluster.run("waka submit --command true", status=1).stderr
