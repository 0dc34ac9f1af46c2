"""What was typed is what runs, its files are as private as the umask, and no output is lost."""

import pytest
from harness import wait_until

PRINT_WORDS = '#!/bin/sh\nfor word; do echo "<$word>"; done\n'
WORDS = ["in.fq", "-n", "5", "a b", "*.sh", "", "$HOME", "it's", "--", "-t", "8", "--wait"]


@pytest.fixture
def node(start_cluster):
    return start_cluster(replicas=1, nodes=1)


def marked(words):
    return "".join(f"<{word}>\n" for word in words)


def mode(path):
    return path.stat().st_mode & 0o777


def test_words_after_a_script_or_command_are_its_own(node):
    script = node.program("a.sh", PRINT_WORDS)
    fronts = [["qsub"], ["msub"], ["waka", "submit"], ["qsub", "-cwd"],
              ["waka", "submit", "--command"], ["waka", "submit", "--command", "--"],
              ["qsub", "-cwd", "-b", "y", "-shell", "n"]]
    for number, front in enumerate(fronts):
        at = 2 if front[0] == "waka" else 1
        node.run(*front[:at], "-o", f"out{number}", *front[at:], f"./{script.name}", *WORDS)
    jobs = node.wait_for_all()
    assert [job["array"] for job in jobs.values()] == [None] * len(fronts)
    for number in range(len(fronts)):
        assert (node.cwd / f"out{number}").read_text() == marked(WORDS), fronts[number]


def test_a_command_has_its_own_exit_status(node):
    node.run("waka submit --wait --command -- sh -c 'exit 3'", status=3)
    node.run("waka submit --wait --command 'test a = b || exit 4'", status=4)
    node.run("qsub -sync y -b y sh -c 'exit 5'", status=5)


def test_grid_engine_has_a_shell_read_a_command(node):
    node.program("a.sh", PRINT_WORDS)
    node.run("qsub -cwd -sync y -b y ./a.sh 'a b' '$JOB_ID' '>' result")
    assert (node.cwd / "result").read_text() == marked(["a b", "1"])


@pytest.mark.parametrize("umask, command, output, written", [
    (0o077, "qsub", 0o600, 0o600),
    (0o022, "qsub", 0o600, 0o644),
    (0o077, "qsub -W umask=0027", 0o640, 0o640),
    (0o007, "qsub -cwd", 0o660, 0o660),
    (0o027, "waka submit", 0o640, 0o640),
])
def test_files_follow_the_umask(node, umask, command, output, written):
    node.run(f"{command} -N j", stdin=f"echo > {node.cwd}/result\n", umask=umask)
    node.wait_for_all()
    assert [mode(node.cwd / name) for name in ("j.o1", "j.e1", "result")] == [
        output, output, written]


def test_replaced_output_does_not_keep_wider_permissions(node):
    log = node.cwd / "log"
    log.write_text("old and long\n")
    log.chmod(0o644)
    node.qsub("echo new", "-o", log, umask=0o077)
    node.wait_for_all()
    assert (log.read_text(), mode(log)) == ("new\n", 0o600)


def test_a_task_has_the_umask_of_its_job(node):
    node.qsub("pbsdsh sh -c umask", "-o", "log", "-v", "PATH", umask=0o027)
    node.wait_for_all()
    assert (node.cwd / "log").read_text() == "0027\n"


def test_tasks_of_a_grid_engine_array_share_one_file(node):
    node.qsub("#$ -cwd -t 1-4 -tc 1 -o all.log\necho $SGE_TASK_ID\n")
    node.wait_for_all()
    assert (node.cwd / "all.log").read_text() == "1\n2\n3\n4\n"


def test_a_job_does_not_empty_a_file_that_a_running_one_writes(node):
    log, go = node.cwd / "all.log", node.cwd / "go"
    node.qsub(f"echo first; until [ -e {go} ]; do sleep 0.05; done; echo last", "-o", log)
    wait_until(lambda: log.exists() and log.read_text(), "the first line")
    node.qsub(f"echo second; touch {go}", "-o", log)
    node.wait_for_all()
    assert log.read_text() == "first\nsecond\nlast\n"


def test_a_missing_output_folder_is_made_at_submission(node):
    node.run("waka submit --check -o logs/a/out", stdin="true")
    assert not (node.cwd / "logs").exists()
    node.qsub("echo hi", "-o", "logs/a/out", "-e", "errors/", "-N", "j", umask=0o077)
    node.wait_for_all()
    assert (node.cwd / "logs/a/out").read_text() == "hi\n"
    assert (node.cwd / "errors/j.e1").exists() and mode(node.cwd / "logs") == 0o700


def test_the_error_file_says_why_a_job_was_ended(node):
    node.qsub("printf half >&2; sleep 60", "-e", "late", "-l", "walltime=1")
    cancelled = node.qsub("echo up; sleep 60", "-j", "oe", "-o", "both")
    wait_until(lambda: (node.cwd / "both").exists() and (node.cwd / "both").read_text(), "a line")
    node.run("qdel", cancelled)
    node.wait_for_all()
    assert (node.cwd / "both").read_text().endswith(" ended: it was cancelled\n")
    first, last = (node.cwd / "late").read_text().splitlines()
    assert first == "half" and last.startswith("waka: job 1") and "walltime" in last


def test_a_dry_run_queues_nothing(node):
    node.program("job.sh", "true")
    for options in ("-cwd -verify", "-verify", "-w v", "-w p", "--check"):
        assert "job.sh" in node.run(f"qsub {options} job.sh").stdout
    for command in ("qsub -verbose job.sh", "qsub -check job.sh", "qsub -help job.sh",
                    "qsub -dry-run job.sh", "waka submit job.sh -verify", "qsub job.sh -verify",
                    "waka submit job.sh --check", "waka submit job.sh -N a --hold"):
        node.run(command, status=2)
    assert node.jobs() == {}


def test_a_host_after_the_class_is_where_the_job_runs(start_cluster):
    cluster = start_cluster(replicas=1, nodes=3)
    hosts = ["n1", "n2", "n3"] * 2
    for number, host in enumerate(hosts):
        dialect = ["-cwd"] if number < 3 else []
        cluster.qsub("cat $PBS_NODEFILE", *dialect, "-q", f"batch@{host}", "-o", f"out{number}")
    cluster.wait_for_all()
    assert [(cluster.cwd / f"out{number}").read_text().strip() for number in range(6)] == hosts


def test_a_job_has_its_own_host_and_task_variables(node):
    parent = {"HOSTNAME": "login7", "SGE_TASK_ID": "9", "SGE_TASK_FIRST": "9", "PBS_ARRAYID": "9",
              "SGE_TASK_LAST": "9", "JOB_ID": "99", "WAKA_UMASK": "0000", "KEPT": "yes"}
    for name, options in [("torque", []), ("grid", ["-cwd"])]:
        node.qsub("env", "-V", "-o", name, *options, env=parent)
    node.wait_for_all()
    for name in ("torque", "grid"):
        seen = set((node.cwd / name).read_text().splitlines())
        assert seen & {f"{key}={value}" for key, value in parent.items()} == {"KEPT=yes"}
