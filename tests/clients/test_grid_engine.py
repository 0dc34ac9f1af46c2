"""The same commands on Waka and on Debian's Grid Engine, held to the same answers.

Waka's half is in the usual suite, and Grid Engine's runs with --clients. So every expected value
here is one that Grid Engine 8.1.9 gave. Where Waka differs on purpose, the test is in
tests/cluster/test_grid_engine_differences.py.
"""

import getpass
import os
import pwd
import re
import signal
import subprocess
from xml.etree import ElementTree

import pytest

from harness import wait_until

USER = getpass.getuser()
HEADING = """\
job-ID  prior   name       user         state submit/start at     queue                          \
slots ja-task-ID
""" + "-" * 113 + "\n"
CONFIG = "ALLOWROOTJOBS TRUE\nJOBKILLDELAY 2\n"


@pytest.fixture(params=["waka", pytest.param("grid_engine", marks=pytest.mark.clients)])
def site(request):
    """One node, n1, with four slots in the queue `batch`, and a script `sleep.sh`."""
    if request.param == "waka":
        site = request.getfixturevalue("start_cluster")(replicas=1, nodes=1, config=CONFIG)
        site.env["WAKA_DIALECT"] = "gridengine"
    else:
        site = request.getfixturevalue("grid_engine")
    (site.cwd / "sleep.sh").write_text("#!/bin/sh\n#$ -o /dev/null -j y\nexec sleep 100\n")
    return site


def shown(site, command, status=0):
    """What a command prints, less the dates, the priorities and blanks at the ends of lines."""
    text = site.run(command, status=status).stdout
    text = re.sub(r"\d\d/\d\d/\d{4} \d\d:\d\d:\d\d", "MM/DD/YYYY hh:mm:ss", text)
    text = re.sub(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d", "DATE", text)
    text = re.sub(r"\b\d\.\d{5}\b", "0.00000", text)
    return re.sub(r" +\n", "\n", text)


def says(site, table):
    """Runs each command in turn. An answer is its output, or that and its exit status."""
    for command, answer in table:
        text, status = answer if isinstance(answer, tuple) else (answer, 0)
        assert shown(site, command, status).strip() == text.replace("USER", USER), command


def row(number, name, state, slots=1, tasks=""):
    queue = "" if "w" in state else "batch@n1"
    return (f"{number:7} 0.00000 {name:10} {USER:12} {state:5} MM/DD/YYYY hh:mm:ss {queue:30} "
            f"{slots:5} {tasks}").rstrip() + "\n"


def states(site, options=""):
    """Such as ["1 r", "2 qw 5,9"]."""
    lines = [line.split() for line in shown(site, f"qstat {options}").splitlines()[2:]]
    return [" ".join([words[0], words[4], *words[8 if "w" in words[4] else 9:]]) for words in lines]


def fields(text, width):
    return {line[:width].strip(" :"): line[width:].strip() for line in text.splitlines()}


def accounted(site, options):
    """The records of qacct -j, once there are any."""
    def records():
        return site.run(f"qacct -j {options}", status=None).stdout.split("=" * 62)[1:]
    return [fields(record, 13) for record in wait_until(records, "an accounting record")]


def run_job(site, options, script, *arguments, status=0, env=None):
    """Returns what qsub -sync y prints."""
    (site.cwd / "job.sh").write_text(f"#!/bin/sh\n{script}\n")
    return site.run("qsub", "-sync", "y", *options.split(), "job.sh", *arguments, status=status,
                    env=env)


def fill_queue(site):
    says(site, [
        ("qsub -N a_rather_long_name -pe smp 2 -l h_rt=600 sleep.sh",
         'Your job 1 ("a_rather_long_name") has been submitted'),
        ("qsub -t 1-9:2 sleep.sh", 'Your job-array 2.1-9:2 ("sleep.sh") has been submitted'),
        ("qsub -h -terse sleep.sh", "3"),
        ("qsub -terse -h -t 3-5 -tc 2 sleep.sh", "4.3-5:1"),
        ("qsub -terse -hold_jid 1 -N 'x&y' sleep.sh", "5"),
        ("qsub -terse -a 203701010000 -h -t 4 sleep.sh", "6.4-4:1"),
        ("qsub -terse -a 203701010000 sleep.sh", "7"),
    ])
    wait_until(lambda: states(site, "-s r") == ["1 r", "2 r 1", "2 r 3"], "three to run")
    says(site, [("qhold 2.7", "modified hold of job-array task 2.7")])


def test_nothing_to_list(site):
    says(site, [("qstat", ""), ("qstat -u '*' -s r", ""), ("qstat -j 9", ("", 1)),
                ("qdel 9", ('denied: job "9" does not exist', 1)),
                ("qhold 9", ('denied: job "9" does not exist', 3)),
                ("qalter -N x 9", ('denied: job "9" does not exist', 1))])
    assert site.run("qstat -j 9", status=1).stderr == "Following jobs do not exist: \n9\n"
    listing = ElementTree.fromstring(site.run("qstat -xml").stdout)
    assert [(part.tag, len(part)) for part in listing] == [("queue_info", 0), ("job_info", 0)]
    unknown = ElementTree.fromstring(site.run("qstat -j 9 -xml").stdout)
    assert (unknown.tag, unknown.findtext("ST_name")) == ("unknown_jobs", "9")


def test_qstat(site):
    fill_queue(site)
    running = [row(1, "a_rather_l", "r", 2), row(2, "sleep.sh", "r", 1, 1),
               row(2, "sleep.sh", "r", 1, 3)]
    assert shown(site, "qstat") == HEADING + "".join([
        *running, row(2, "sleep.sh", "qw", 1, "5,9"), row(2, "sleep.sh", "hqw", 1, 7),
        row(3, "sleep.sh", "hqw"), row(4, "sleep.sh", "hqw", 1, "3-5:1"), row(5, "x&y", "hqw"),
        row(6, "sleep.sh", "hqw", 1, 4), row(7, "sleep.sh", "qw")])
    for options, expected in {
        "-u nobody": [], "-s s": [], "-s hj": ["5 hqw"], "-s ha": ["6 hqw 4", "7 qw"],
        "-s rs -u '*' -q 'b*@n1'": ["1 r", "2 r 1", "2 r 3"],
        "-s hu": ["2 hqw 7", "3 hqw", "4 hqw 3-5:1", "6 hqw 4"],
        "-s p -g d": ["2 qw 5", "2 qw 9", "2 hqw 7", "3 hqw", "4 hqw 3", "4 hqw 4", "4 hqw 5",
                      "5 hqw", "6 hqw 4", "7 qw"],
    }.items():
        assert states(site, options) == expected, options
    assert running[0] + """\
       Full jobname:     a_rather_long_name
       Master Queue:     batch@n1
       Requested PE:     smp 2
       Granted PE:       smp 2
       Hard Resources:   h_rt=600 (0.000000)
       Soft Resources:
""" in shown(site, "qstat -r")
    by_node = shown(site, "qstat -f").splitlines()
    assert by_node[2].split()[1:3] == ["BIP", "0/4/4"]
    assert by_node[3] == running[0].replace("batch@n1".ljust(31), "").rstrip()
    assert by_node[8].startswith(" - PENDING JOBS")

    details = fields(shown(site, "qstat -j 'a_*'"), 28)
    assert [details[name] for name in ("job_number", "owner", "job_name", "hard resource_list",
                                       "sge_o_workdir", "merge", "stdout_path_list")] == [
        "1", USER, "a_rather_long_name", "h_rt=600", str(site.cwd), "y", "NONE:NONE:/dev/null"]
    details = fields(shown(site, "qstat -j 4,9"), 28)
    assert (details["job-array tasks"], details["maximum concurrency"]) == ("3-5:1", "2")
    assert fields(shown(site, "qstat -j 5"), 28)["jid_predecessor_list"] == "1"


def test_qstat_in_xml(site):
    fill_queue(site)
    started, waiting = ElementTree.fromstring(shown(site, "qstat -xml"))
    common = [("JAT_prio", "0.00000"), ("JB_name", "sleep.sh"), ("JB_owner", USER)]
    assert [(job.get("state"), [(item.tag, item.text) for item in job])
            for job in (started[1], waiting[3])] == [
        ("running", [("JB_job_number", "2"), *common, ("state", "r"), ("JAT_start_time", "DATE"),
                     ("queue_name", "batch@n1"), ("slots", "1"), ("tasks", "1")]),
        ("pending", [("JB_job_number", "4"), *common, ("state", "hqw"),
                     ("JB_submission_time", "DATE"), ("queue_name", None), ("slots", "1"),
                     ("tasks", "3-5:1")])]
    assert (len(started), len(waiting), waiting[4].findtext("JB_name")) == (3, 7, "x&y")
    first = ElementTree.fromstring(shown(site, "qstat -xml -r -f")).find("*/Queue-List/job_list")
    assert first.findtext("hard_request[@name='h_rt']") == "600"
    assert first.findtext("granted_pe[@name='smp']") == "2"
    [job] = ElementTree.fromstring(shown(site, "qstat -j 1 -xml")).find("djob_info")
    assert [job.findtext(path) for path in (
        "JB_job_name", "JB_hard_resource_list/*/CE_stringval", "JB_stdout_path_list/*/PN_path",
    )] == ["a_rather_long_name", "600", "/dev/null"]
    started_s = int(job.findtext("JB_ja_tasks/*/JAT_start_time"))
    assert started_s >= int(job.findtext("JB_submission_time"))


def test_qhold_qrls_qalter_and_qdel(site):
    fill_queue(site)
    says(site, [
        ("qhold 7", "modified hold of job 7"),
        ("qrls 3", "modified hold of job 3"),
        ("qrls 4.4", "modified hold of job-array task 4.4"),
        ("qalter -h U 7", "modified hold of job 7"),
        ("qalter -N new 3", "modified job name of job 3"),
        ("qalter -l h_rt=60 new", "modified hard resource list of job 3"),
        ("qalter -tc 3 4", "modified task concurrency of job 4"),
        ("qalter -m e -M ann 5", "modified mail options of job 5\nmodified mail list of job 5"),
        ("qdel 4.3", "USER has deleted job-array task 4.3"),
        ("qdel 2 -t 9", "USER has deleted job-array task 2.9"),
        ("qdel 6,9 'x*'", ('USER has deleted job 6\ndenied: job "9" does not exist\n'
                           "USER has deleted job 5", 1)),
    ])
    assert sorted(states(site, "-s p")) == [
        "2 hqw 7", "2 qw 5", "3 qw", "4 hqw 5", "4 qw 4", "7 qw"]
    assert fields(shown(site, "qstat -j 3"), 28)["hard resource_list"] == "h_rt=60"
    site.run("qdel all", status=1)
    says(site, [("qdel 1", "USER has registered the job 1 for deletion")])
    site.run("qdel", "-u", USER)
    wait_until(lambda: not states(site), "every job to go")


def test_what_a_job_sees(site):
    (site.cwd / "in").write_text("input\n")
    run_job(site, "-cwd -N see -A lab -pe smp 2 -o out -i in -v A=1,B,UNSET",
            'cat; pwd; printf "[%s]" "$@"; echo; cut -d" " -f1-3 $PE_HOSTFILE; env > env',
            "a b", "*.sh", "$HOME", env={"B": "2 3", "C": "4"})
    assert (site.cwd / "out").read_text() == (
        f"input\n{site.cwd}\n[a b][*.sh][$HOME]\nn1 2 batch@n1\n")
    assert (site.cwd / "see.e1").read_text() == ""
    seen = dict(line.partition("=")[::2] for line in (site.cwd / "env").read_text().splitlines())
    expected = {
        "A": "1", "B": "2 3", "C": None, "UNSET": "", "JOB_ID": "1", "JOB_NAME": "see",
        "REQNAME": "see", "REQUEST": "see", "QUEUE": "batch", "NSLOTS": "2", "NHOSTS": "1",
        "NQUEUES": "1", "PE": "smp", "RESTARTED": "0", "SGE_ACCOUNT": "lab",
        "SGE_CWD_PATH": str(site.cwd), "SGE_O_WORKDIR": str(site.cwd),
        "SGE_O_HOME": site.env["HOME"], "SGE_O_PATH": site.env["PATH"],
        "SGE_STDIN_PATH": f"{site.cwd}/in", "SGE_STDOUT_PATH": f"{site.cwd}/out",
        "SGE_STDERR_PATH": f"{site.cwd}/see.e1",
        **{f"SGE_TASK_{name}": "undefined" for name in ("ID", "FIRST", "LAST", "STEPSIZE")}}
    assert {name: seen.get(name) for name in expected} == expected
    assert seen["TMP"] and seen["JOB_SCRIPT"] and seen["HOSTNAME"] and seen["SGE_O_HOST"]

    run_job(site, f"-o {site.cwd}/out -j y", "pwd; echo $PE$PE_HOSTFILE$NSLOTS >&2")
    assert (site.cwd / "out").read_text().endswith(f"n1\n{pwd.getpwuid(os.getuid()).pw_dir}\n1\n")


def test_an_arrays_files(site):
    (site.cwd / "logs").mkdir()
    done = run_job(site, "-cwd -t 2-6:4 -o logs -e e.$JOB_NAME.$JOB_ID.$TASK_ID.$USER",
                   "echo $SGE_TASK_ID $SGE_TASK_FIRST $SGE_TASK_LAST $SGE_TASK_STEPSIZE")
    assert sorted(done.stdout.splitlines()) == [
        "Job 1.2 exited with exit code 0.", "Job 1.6 exited with exit code 0.",
        'Your job-array 1.2-6:4 ("job.sh") has been submitted']
    assert {path.name: path.read_text() for path in (site.cwd / "logs").iterdir()} == {
        "job.sh.o1.2": "2 2 6 4\n", "job.sh.o1.6": "6 2 6 4\n"}
    assert sorted(path.name for path in site.cwd.glob("e.*")) == [
        f"e.job.sh.1.{task}.{USER}" for task in (2, 6)]
    run_job(site, f"-wd {site.cwd}/logs -t 1-3 -o all -j y", "echo $SGE_TASK_ID")
    assert sorted((site.cwd / "logs/all").read_text().split()) == ["1", "2", "3"]


def test_directives_and_default_requests(site):
    (site.cwd / ".sge_request").write_text("# Mine\n-cwd -N from_file\n-v FROM=file -j y\n")
    run_job(site, "-v LINE=1", 'echo $JOB_NAME $FROM $LINE\n#$ -N late # why\n #$ -N indented\n'
            '#$-o "a b"')
    assert (site.cwd / "a b").read_text() == "late file 1\n"
    site.run("qsub -sync y -b y echo '$JOB_NAME'")
    assert (site.cwd / "from_file.o2").read_text() == "from_file\n"
    (site.cwd / "options").write_text("# Shared\n-cwd -j y\n-o cleared\n")
    run_job(site, "-clear -@ options", "#$ -N lost\necho $JOB_NAME $FROM")
    assert (site.cwd / "cleared").read_text() == "job.sh\n"


def test_how_a_job_ends(site):
    done = run_job(site, "-cwd -A lab", "exit 7", status=7)
    assert (done.stdout, done.stderr) == ('Your job 1 ("job.sh") has been submitted\n',
                                          "Job 1 exited with exit code 7.\n")
    assert run_job(site, "-cwd -terse", "true").stdout == "2\n"
    assert run_job(site, "-cwd", "kill -TERM $$", status=1).stderr == (
        "Job 3 exited because of signal SIGTERM\n")
    run_job(site, "-cwd -l h_rt=1", "exec sleep 100", status=1)
    assert run_job(site, "-cwd -t 1-2 -N many", "exit $((SGE_TASK_ID * 3 - 3))",
                   status=3).stderr == "Job 5.2 exited with exit code 3.\n"

    for options, failed, exit_status in [("1", "0", "7"), ("2", "0", "0"), ("3", "100", "143"),
                                         ("4", "37", "137"), ("'ma*' -t 2", "0", "3")]:
        [record] = accounted(site, options)
        assert (record["failed"].split()[0], record["exit_status"].split()[0]) == (
            failed, exit_status), options
    [record] = accounted(site, "1")
    assert [record[name] for name in ("qname", "hostname", "owner", "jobname", "jobnumber",
                                      "taskid", "account", "slots")] == [
        "batch", "n1", USER, "job.sh", "1", "undefined", "lab", "1"]
    assert site.run("qacct -j 9", status=1).stderr == "error: job id 9 not found\n"
    heading, _, total = shown(site, "qacct -o -q batch -d 1").splitlines()
    assert heading.split() == (
        "HOST CLUSTER QUEUE OWNER WALLCLOCK UTIME STIME CPU MEMORY IO IOW".split())
    assert total.split()[:3] == ["n1", "batch", USER] and int(total.split()[3]) >= 1
    assert len(shown(site, "qacct -o -b 203701010000").splitlines()) == 2


@pytest.mark.parametrize("status, runs", [(1, True), (100, False)])
def test_only_status_100_stops_the_jobs_that_wait(site, status, runs):
    site.run("qsub -cwd -h -N first", stdin=f"#!/bin/sh\nexit {status}\n")
    site.run("qsub -cwd -hold_jid first -b y touch ran")
    site.run("qrls first")
    accounted(site, 1)
    run_job(site, "-cwd -pe smp 4", "true")
    wait_until(lambda: not {"2 qw", "2 t", "2 r"} & set(states(site)), "job 2 to end, if it may")
    assert (site.cwd / "ran").exists() == runs


def start_trapping(site, options):
    """A job that writes each signal that it gets to `got`."""
    (site.cwd / "job.sh").write_text("""#!/bin/sh
        for name in USR1 USR2 TERM; do trap "echo $name >> got" $name; done
        : > got; for second in $(seq 1000); do sleep 0.1; done\n""")
    site.run(f"qsub -cwd {options} job.sh")
    wait_until((site.cwd / "got").exists, "the job to begin")


@pytest.mark.parametrize("options, command, expected", [
    ("-notify", "qdel 1", "USR2\n"), ("-notify -l h_rt=2", "true", "USR2\n"),
    ("-l s_rt=2", "true", "USR1\n")])
def test_warning_signals(site, options, command, expected):
    start_trapping(site, options)
    site.run(command)
    assert wait_until((site.cwd / "got").read_text, "a signal").startswith(expected)
    if "-notify" in options:
        wait_until(lambda: not states(site), "the job to be killed")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_interrupting_sync_deletes_the_job(site, how):
    with subprocess.Popen(["qsub", "-sync", "y", "sleep.sh"], cwd=site.cwd, env=site.env,
                          preexec_fn=lambda: signal.signal(how, signal.SIG_DFL)) as qsub:
        wait_until(lambda: states(site) == ["1 r"], "the job to run")
        qsub.send_signal(how)
        assert qsub.wait(30) == 1
    wait_until(lambda: not states(site), "the job to go")


def test_values_that_both_take(site):
    for options, name, expected in [
        ("-l h_rt=1::", "hard resource_list", "h_rt=3600"),
        ("-l h_rt=0:90:0", "hard resource_list", "h_rt=5400"),
        ("-l h_rt=0x10", "hard resource_list", "h_rt=16"),
        ("-l h_rt=1.5", "hard resource_list", "h_rt=2"),
        ("-a 3701021200.30", "execution_time", "Fri Jan  2 12:00:30 2037"),
        ("-m b -m e", "mail_options", "be"),
        ("-j Y -j no", "merge", None),
        ("-q batch", "hard_queue_list", "batch"),
        ("-wd /tmp -cwd", "cwd", str(site.cwd)),
        ("-o :/tmp/a:b", "stdout_path_list", "NONE:NONE:/tmp/a:b"),
    ]:
        job = site.run(f"qsub -terse -h {options} sleep.sh").stdout.strip().split(".")[0]
        assert fields(shown(site, f"qstat -j {job}"), 28).get(name) == expected, options


def test_what_both_refuse(site):
    for options in ["-l h_rt=soon", "-l h_vmem=lots", "-l nosuch=1", "-tc 2", "-pe smp 0",
                    "-q nosuch", "-a 13011200", "-j maybe", "-r maybe", "-m x", "-bogus", "-ar 4"]:
        assert site.run(f"qsub -h {options} sleep.sh", status=None).returncode != 0, options
    for options in ("-verify", "-w v", "-w p"):
        site.run(f"qsub {options} sleep.sh")
    assert states(site) == []
