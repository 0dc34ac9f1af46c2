"""Where Waka's Grid Engine commands do more than the original, or otherwise, on purpose.

tests/clients/test_grid_engine.py has what the two agree on.
"""

from xml.etree import ElementTree

import pytest

from harness import wait_until

LARGEST_ARRAY = "1-16777215"


@pytest.fixture
def site(start_cluster):
    site = start_cluster(replicas=1, config="ALLOWROOTJOBS TRUE\nJOBKILLDELAY 1\n")
    site.env["WAKA_DIALECT"] = "gridengine"
    return site


def submit(site, options, script="true", **more):
    return site.run(f"qsub -cwd {options}", stdin=script, **more)


def test_the_environment_chooses_the_commands(site):
    torque = {"WAKA_DIALECT": ""}
    assert submit(site, "-h", env=torque).stdout == "1.local\n"
    assert submit(site, "-h -terse -t 1-3", env=torque).stdout == "2\n"
    assert site.run("qstat", env=torque).stdout.startswith("Job ID ")
    assert site.run("waka gridengine qstat", env=torque).stdout.startswith("job-ID ")
    assert site.run("qstat", env={"WAKA_DIALECT": "GridEngine"}).stdout.startswith("job-ID ")
    assert "not torque or gridengine" in site.run("qstat", env={"WAKA_DIALECT": "sge"},
                                                  status=2).stderr
    assert site.run("qsub -h", stdin="#PBS -l nodes=2\ntrue").stdout == "3.local\n"
    assert site.run("msub --xml -h", stdin="true").stdout == '<Data><job JobID="4"/></Data>\n'
    submit(site, "-sync y -o out", "echo $WAKA_DIALECT")
    assert (site.cwd / "out").read_text() == "gridengine\n"


def test_each_option_of_the_other_commands_has_a_verdict(site):
    submit(site, "-h -t 1-3")
    for command, words in {
        "qstat -ext": "unsupported", "qstat -g c": "takes only d", "qstat -s x": "-s takes",
        "qstat 1": "named with -j", "qstat -j": "needs a job", "qstat -rs": "unknown option -rs",
        "qacct -pe": "unsupported", "qacct -t 1": "goes with -j", "qacct -b 1200": "not a date",
        "qdel": "name some jobs", "qdel 1 2 -t 1": "one job", "qhold -h x 1": "letters",
        "qalter 1": "say what to change", "qalter -cwd 1": "read only in",
    }.items():
        assert words in site.run(command, status=2).stderr, command
    assert "only -h works on tasks" in site.run("qalter -N x 1.2", status=1).stderr
    assert "-f has no effect" in site.run("qdel -f 1.2").stderr
    assert "Usage" in site.run("qsub -help").stdout
    assert site.run("qstat").stdout.split()[-1] == "1,3"


def test_qalter_keeps_the_resources_that_it_does_not_name(site):
    submit(site, "-h -pe smp 2 -l h_rt=60,h_vmem=100M -hold_jid 1")
    site.run("qalter -l h_rt=90 -pe mpi 3 -P lab 1")
    details = site.run("qstat -j 1").stdout
    assert "h_rt=90,h_vmem=100M\n" in details and "mpi range: 3\n" in details
    assert site.jobs()[1]["account"] == "lab"


def test_hold_jid_takes_what_terse_prints_and_can_be_emptied(site):
    array = submit(site, "-terse -h -t 1-3").stdout.strip()
    submit(site, f"-hold_jid {array}")
    assert site.jobs()[2]["state"] == "held"
    site.run("qalter", "-hold_jid", "", 2)
    site.wait_for_state(2)


def test_the_largest_array_is_one_row_and_text_stays_text(site):
    submit(site, f"-h -t {LARGEST_ARRAY} -N 'a<b>&\"'")
    site.run("qdel 1.5-9")
    [job] = ElementTree.fromstring(site.run("qstat -xml -r").stdout).iter("job_list")
    assert (job.findtext("tasks"), job.findtext("JB_name")) == ("1-4:1,10-16777215:1", 'a<b>&"')
    details = ElementTree.fromstring(site.run("qstat -xml -j 1").stdout)
    assert details.findtext("*/*/JB_job_name") == 'a<b>&"'
    assert len(site.run("sh", "-c", "qstat -g d | head -n 5").stdout.splitlines()) == 5


def test_slots_on_two_nodes_and_a_file_for_each_task(site):
    submit(site, "-sync y -pe ompi 6 -o hosts", "cat $PE_HOSTFILE; [ $TMP = $TMPDIR ]")
    hosts = [line.split() for line in (site.cwd / "hosts").read_text().splitlines()]
    assert sorted(words[2] for words in hosts) == ["batch@n1", "batch@n2"]
    assert sorted(words[1] for words in hosts) == ["2", "4"]
    assert not list(site.directory.glob("agent-*/**/*.hosts"))
    (site.cwd / "in.1").write_text("one\n")
    done = submit(site, "-sync y -t 1-2 -i in.$TASK_ID -o out -e errors", "cat", status=1)
    assert "Job 2.2 failed: " in done.stderr
    assert (site.cwd / "out").read_text() == "one\n"
    assert f"cannot open {site.cwd}/in.2" in (site.cwd / "errors").read_text()
    assert "exit_status  137\n" in site.run("qacct -j 2 -t 2").stdout


def test_sync_fails_if_the_job_is_deleted_before_it_starts(site):
    site.run("sh", "-c", "(until qdel 1; do sleep 0.05; done) & echo true | qsub -sync y -h",
             status=1)
    assert "not found" in site.run("qacct -j 1", status=1).stderr


def test_notify_comes_before_a_suspension(site):
    submit(site, "-notify",
           'trap "echo USR1 > got" USR1; echo $$ > pid; while :; do sleep 0.1; done')
    pid = wait_until(lambda: (site.cwd / "pid").exists() and (site.cwd / "pid").read_text().strip())
    site.run("mjobctl -s 1")
    wait_until(lambda: site.run("ps", "-o", "state=", pid).stdout == "T\n", "the job to stop")
    assert (site.cwd / "got").read_text() == "USR1\n"
    assert site.run("qstat -s s").stdout.splitlines()[2].split()[4] == "s"
