"""The commands for jobs, on a real cluster."""

from xml.etree import ElementTree

from harness import wait_until


def test_a_script_from_windows_runs_with_its_directives(cluster):
    (cluster.cwd / "my job.sh").write_bytes(
        b"#!/bin/sh\r\n#PBS -j oe -o out.$PBS_JOBID -v GREETING\r\n"
        b"echo $GREETING $1 $PBS_JOBNAME\r\nexit 3\r\n")
    full_id = cluster.run("qsub -F there 'my job.sh'", env={"GREETING": "hello"}).stdout.strip()
    assert "status 3" in cluster.run("waka", "wait", full_id, status=1).stderr
    assert (cluster.cwd / f"out.{full_id}").read_text() == "hello there my job.sh\n"
    job = ElementTree.fromstring(cluster.run("qstat", "-f", "-x", full_id).stdout)[0]
    assert (job.findtext("Job_Id"), job.findtext("exit_status")) == (full_id, "3")
    cluster.run("waka submit --wait", stdin="true")


def test_hold_release_and_cancel(cluster):
    job = cluster.qsub("sleep 100", "-h", "-l", "nodes=2:ppn=4")
    assert "user hold" in cluster.run("waka jobs").stdout
    cluster.run("qrls", job)
    cluster.wait_for_state(job, "running")
    cluster.run("qdel", job)
    ended = cluster.wait_for_state(job)
    assert ended["exit_status"] == 271 and ended["note"].startswith("cancelled by")
    cluster.run("qdel", job, status=170)
    cluster.run("qstat", job + 1, status=153)


def test_members_know_their_index_and_name_their_output(cluster):
    (cluster.cwd / "é logs").mkdir()
    full_id = cluster.run("qsub -N a -t 1-2,7%2 -o 'é logs' -e err", stdin=(
        "echo $PBS_JOBID $PBS_ARRAYID $PBS_JOBNAME; echo oops >&2; [ $PBS_ARRAYID != 7 ]")).stdout
    assert full_id == "1[].local\n"
    assert "1 of 3 members failed" in cluster.run("waka wait 1", status=1).stderr
    assert (cluster.cwd / "é logs/a.o1-7").read_text() == "1[7].local 7 a-7\n"
    assert (cluster.cwd / "err-2").read_text() == "oops\n"
    assert cluster.run("waka logs -e 1[2]").stdout == "oops\n"
    assert cluster.run("qselect -s C").stdout.split() == [f"1[{i}].local" for i in (1, 2, 7)]
    assert cluster.qsub("true") == 2


def test_a_pipeline_outlives_the_leader(cluster):
    first = cluster.qsub("#$ -cwd -N part -t 1-39:2\necho $SGE_TASK_ID/$SGE_TASK_LAST", "-h")
    cluster.run("qsub -cwd -N sum -hold_jid part -b y cat 'part.o*'")
    cluster.run("qrls", first)
    cluster.kill_replica(cluster.leader())
    assert cluster.run("msub -l depend=afterok:2", stdin="echo $MOAB_JOBID").stdout == "3\n"
    assert cluster.run("waka logs -f 3").stdout == "3\n"
    assert sorted((cluster.cwd / "sum.o2").read_text().split()) == sorted(
        f"{index}/39" for index in range(1, 40, 2))


def test_a_signal_arrives_once_and_a_rerun_starts_afresh(cluster):
    job = cluster.qsub("trap 'echo usr1' USR1; trap 'echo usr2' USR2; echo up\n"
                       "while :; do sleep 60 & wait; done", "-l", "nodes=n1")
    output = cluster.cwd / f"STDIN.o{job}"

    def wait_for_output(text):
        wait_until(lambda: output.exists() and output.read_text().split() == text.split(), text)
    wait_for_output("up")
    cluster.run("qsig -s USR1 1")
    wait_for_output("up usr1")
    cluster.kill_agent("n1")
    cluster.restart()
    cluster.run("qsig -s SIGUSR2 1")
    wait_for_output("up usr1 usr2")
    cluster.run("qrerun", job)
    wait_for_output("up usr1 usr2 up")
    cluster.run("qdel -m enough 1")
    assert cluster.wait_for_state(job)["note"].endswith(": enough")


def test_mail_is_sent_once_and_keeps_text_as_text(shell, start_cluster):
    box = shell.cwd / "box"
    program = shell.cwd / "sendmail"
    program.write_text(f'#!/bin/sh\n(echo "$*"; cat; echo END) >> {box}\n')
    program.chmod(0o755)
    cluster = start_cluster(config=f"MAILPROGRAM {program}\n")
    cluster.qsub("true", "-m", "n")
    cluster.qsub("exit 3", "-m", "be", "-M", "a@x.org,b", "-N", "$(reboot); Bcc: c")
    cluster.qsub("true", "-m", "e", "-t", "1-3", "-W", "depend=afterany:2")
    cluster.qsub("true", "-m", "a", "-W", "depend=afternotok:3")
    wait_until(lambda: box.exists() and box.read_text().count("END") >= 4, "four letters")
    letters = box.read_text().split("END\n")[:-1]
    assert sorted(letter.split("Subject: PBS JOB ")[1].split("\n")[0] for letter in letters) == [
        "2.local has begun", "2.local has failed", "3[].local has ended", "4.local was aborted"]
    head, body = letters[1].split("\n\n", 1)
    assert head.startswith("-oi -- a@x.org b\n") and "Bcc" not in head
    assert "Job Name: $(reboot); Bcc: c\n" in body and "Exit_status=3\n" in body


def test_waka_jobs_says_why_a_job_waits(cluster):
    cluster.qsub("true", "-l", "nodes=1:ppn=64")
    reason = cluster.jobs()[1]["reason"]
    assert reason and reason in cluster.run("waka jobs").stdout


def test_altering_an_array_warns_only_if_it_passes_over_a_member(cluster):
    array = cluster.qsub("true", "-h", "-t", "1-3")
    cluster.run("qalter", "-l", "walltime=60", f"{array}[2]")
    for change in "-t %2", "-a +1:00:00":
        assert cluster.run(f"qalter {change} {array}[]").stderr == ""
    assert "by themselves" in cluster.run(f"qalter -l walltime=90 {array}[]").stderr
