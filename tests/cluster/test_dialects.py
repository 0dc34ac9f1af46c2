"""What a job of each dialect starts with, and Torque's and Moab's commands for running jobs."""

import os
import pwd
import shutil

import pytest
from harness import wait_until


@pytest.fixture
def node(start_cluster):
    return start_cluster(replicas=1, nodes=1)


def output_of(cluster, command, script, **options):
    cluster.run(f"{command} --wait -j oe -o {cluster.cwd}/out", stdin=script, **options)
    return (cluster.cwd / "out").read_text()


def test_only_a_job_with_no_directives_starts_here_with_the_whole_environment(node):
    home = pwd.getpwuid(os.getuid()).pw_dir
    script, mine = 'echo "$PWD $MINE $WAKA_LOGIN"\n', {"MINE": "mine"}
    assert output_of(node, "waka submit", script, env=mine) == f"{node.cwd} mine \n"
    assert output_of(node, "waka submit", "#PBS -N a\n" + script, env=mine) == f"{home}  \n"
    assert output_of(node, "qsub", script, env=mine) == f"{home}  \n"
    assert output_of(node, "qsub -V -d .", script, env=mine) == f"{node.cwd} mine \n"


PROFILE = "module() { echo loaded $2; }\nexport FROM_PROFILE=yes PATH=/bin\numask 0\ncd /\n"
REPORT = 'echo "$FROM_PROFILE $PWD $(umask) $(command -v waka) <$1> <$2>"; exit 3\n'


@pytest.mark.skipif(os.geteuid() != 0, reason="giving the owner another home needs root")
@pytest.mark.parametrize("login_shell, cases", [
    ("bash", [("qsub", "", True), ("msub", "#!/bin/bash -e", True), ("qsub -cwd", "", True),
              ("qsub", "#!/usr/bin/env bash", True), ("qsub -S /bin/sh", "", True),
              ("qsub", "#!/bin/sh", False)]),
    ("false", [("qsub", "#!/bin/sh", True), ("qsub", "#!/bin/bash", True)]),
    ("tcsh", [("qsub", "#!/bin/sh", False)]),
])
def test_the_login_profile_is_read(shell, start_cluster, login_shell, cases):
    if not shutil.which(login_shell):
        pytest.skip(f"{login_shell} is not installed")
    home = shell.cwd / "owner"
    home.mkdir()
    (home / ".profile").write_text(PROFILE)
    (home / ".login").write_text("setenv FROM_PROFILE yes\nsetenv PATH /bin\numask 0\ncd /\n")
    (shell.cwd / "passwd").write_text(f"root:x:0:0::{home}:{shutil.which(login_shell)}\n")
    cluster = start_cluster(replicas=1, nodes=1)
    cluster.kill_agent("n1")
    cluster.run("unshare", "--mount", "sh", "-ec",
                'mount --bind "$0" /etc/passwd; waka local up $1',
                shell.cwd / "passwd", cluster.directory)

    report = f"yes {cluster.cwd} 0027 {cluster.prefix}/bin/waka <it's $a> <>\n"
    for command, first_line, has_functions in cases:
        script = f"{first_line}\n{'module load x' * has_functions}\n{REPORT}"
        (cluster.cwd / "job").write_text(script)
        (cluster.cwd / "out").unlink(missing_ok=True)
        cluster.run(*command.split(), "--wait", "--directory", ".", "-j", "oe", "-o", "out", "job",
                    "it's $a", "", status=3, umask=0o027)
        assert (cluster.cwd / "out").read_text() == "loaded x\n" * has_functions + report, command
    for ending in "exec /bin/sh", "cat >/dev/null", "/bin/sh":
        (home / ".profile").write_text(PROFILE + ending)
        assert output_of(cluster, "qsub -S /bin/bash", "cat; echo $FROM_PROFILE") == "yes\n"
    for ending in "exit 0", "exec /bin/true", "/bin/sh; exit 0":
        (home / ".profile").write_text(ending)
        said = output_of(cluster, "qsub -S /bin/bash", "echo ran", status=1)
        assert "its script never ran: the login profile" in said and not said.startswith("ran")
        job = max(cluster.jobs().items())[1]
        assert job["outcome"] == "failed" and "login profile" in job["note"], ending
    assert output_of(cluster, "waka submit", "#!/bin/sh\necho $FROM_PROFILE") == "\n"


def test_a_job_that_dies_at_its_soft_walltime_says_so(node):
    job = node.qsub("sleep 60", "-h", "-cwd", "-l", "s_rt=1", "-e", "errors")
    assert "Resource_List.soft_walltime = 00:00:01" in node.run(f"qstat -f {job}").stdout
    node.run(f"qrls {job}")
    node.wait_for_all()
    assert "s_rt" in node.jobs()[job]["note"] and "s_rt" in (node.cwd / "errors").read_text()


def test_members_write_where_pbs_pros_pattern_says(node):
    node.qsub("echo $PBS_ARRAY_INDEX", "-J", "1-2", "-o", "y.^array_index^")
    node.wait_for_all()
    assert {path.name: path.read_text() for path in node.cwd.glob("y.*")} == \
        {"y.1": "1\n", "y.2": "2\n"}


def test_untyped_gpus_in_use_are_shown_under_a_type_declared_later(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1, config="NODECFG[n1] GRES=gpus:2\n")
    cluster.qsub("sleep 60", "-l", "gpus=2")
    wait_until(lambda: "gpus:2/2" in cluster.run("waka nodes").stdout, "the job to start")
    (cluster.cwd / "typed.cfg").write_text("NODECFG[n1] GRES=gpus:v100:2\n")
    cluster.run("waka config apply --force typed.cfg")
    wait_until(lambda: "gpus:v100:2/2" in cluster.run("waka nodes").stdout, "the type to be shown")


def test_a_feature_may_stand_for_a_host_and_a_host_for_a_feature(start_cluster):
    cluster = start_cluster(replicas=1, nodes=3, config="NODECFG[n2] FEATURES=roomy\n")
    assert output_of(cluster, "qsub -l nodes=roomy:ppn=2", "cat $PBS_NODEFILE") == "n2\nn2\n"
    assert output_of(cluster, "qsub -l nodes=1:n3", "cat $PBS_NODEFILE") == "n3\n"


def test_the_node_file_has_a_line_for_each_process(start_cluster):
    cluster = start_cluster(replicas=1, nodes=2)
    for options, counts in [("-l select=2:ncpus=4:mpiprocs=1", [1, 1]),
                            ("-l select=1:ncpus=4:mpiprocs=1+1:ncpus=3", [1, 3]),
                            ("-l select=1:mpiprocs=4", [4]),
                            ("-l nodes=2:ppn=3", [3, 3]),
                            ("--nodes 2", [1, 1]),
                            ("--nodes 2 --tasks 3 --procs-per-task 2", [2, 1])]:
        lines = output_of(cluster, f"waka submit {options}", "cat $PBS_NODEFILE").split()
        assert [lines.count(name) for name in dict.fromkeys(lines)] == counts, options


def test_a_name_may_have_slashes(node):
    node.run("qsub --wait -N P/1f/op", stdin="echo $PBS_JOBNAME")
    assert (node.cwd / "P_1f_op.o1").read_text() == "P/1f/op\n"
    assert node.run("waka logs 1").stdout == "P/1f/op\n"


def test_a_job_of_moabs_has_its_variables(node):
    node.run("msub -K -A lab -t [3-4] -l nodes=1:ppn=2 -o 'out.%I'", stdin="env")
    seen = set((node.cwd / "out.4").read_text().splitlines())
    assert {"MOAB_JOBID=1[4]", "MOAB_ACCOUNT=lab", "MOAB_NODELIST=n1", "MOAB_TASKMAP=n1:2",
            "MOAB_JOBARRAYINDEX=4", "MOAB_JOBARRAYRANGE=2", "PBS_NP=2"} <= seen


def test_an_array_stands_for_its_running_members(node):
    array = node.qsub("trap 'echo usr1' USR1; echo up; while :; do sleep 60 & wait; done",
                      "-t", "1-3%2", "-o", "out")

    def wait_for_output(*texts):
        files = [node.cwd / f"out-{index}" for index in (1, 2)]
        wait_until(lambda: tuple(" ".join(file.read_text().split())
                                 for file in files if file.exists()) == texts, texts)
    wait_for_output("up", "up")
    node.run("qsig", "-s", "USR1", array)
    wait_for_output("up usr1", "up usr1")
    node.run("qsig", "-s", "USR1", f"{array}[2-3]")
    wait_for_output("up usr1", "up usr1 usr1")
    node.run("qsig", f"{array}[3-9]", status=170)
    node.run("qrerun", f"{array}[]")
    wait_for_output("up usr1 up", "up usr1 usr1 up")


def test_qselect_compares(node):
    node.qsub("true", "-h", "-l", "walltime=60,mem=1gb", "-r", "n")
    node.qsub("true", "-a", "209001010000", "-l", "walltime=3600,nodes=2:ppn=2")
    for options, ids in [("-l walltime.gt.1:00", [2]), ("-l walltime.ge.60,mem.le.1gb", [1]),
                         ("-l procs.eq.4", [2]), ("-l nodect.ne.2", [1]), ("-r n", [1]),
                         ("-h u", [1]), ("-h n", [2]), ("-h uo", []), ("-e", [1, 2]),
                         ("-a .gt.208901010000", [2]), ("-a .lt.208901010000", [])]:
        printed = node.run(f"qselect {options}").stdout
        assert printed.split() == [f"{job}.local" for job in ids], options


def test_mjobctl_changes_attributes_and_takes_lists(node):
    jobs = [node.qsub("true", "-h") for _ in range(3)]
    assert node.run("mjobctl -m account=lab 1").stdout == "job '1' modified\n"
    node.run("mjobctl -m JobName=new 1")
    assert "did you mean account?" in node.run("mjobctl -m acount=x 1", status=2).stderr
    assert (node.jobs()[1]["account"], node.jobs()[1]["name"]) == ("lab", "new")
    node.run("mjobctl -c 1,3")
    assert [node.jobs()[job]["state"] for job in jobs] == ["completed", "held", "completed"]
