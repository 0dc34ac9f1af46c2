"""Each option of Torque's and Moab's commands is honoured, warned of or refused."""

import re

import pytest
from harness import ROOT

ROW = re.compile(r"^\| `(.*?)` \| (warned of|refused) \|", re.M)
# For a section of the reference page, the command line that tries one of its rows.
TRIALS = {
    ("Torque", "Options"): "qsub --check {}",
    ("Torque", "Resources, in `-l`"): "qsub --check -l {}=1",
    ("Torque", "Within `nodes` and `select`"): "qsub --check -l nodes=1:{}=1",
    ("Torque", "Attributes, in `-W`"): "qsub --check -W {}=1",
    ("Moab", "Options"): "msub --check {}",
}


def check(shell, options, script="true\n", **more):
    return shell.json(f"waka submit --check {options}", stdin=script, **more)


def shape(job):
    return [(chunk["count"], chunk["procs"], chunk["memory_mb"], chunk["layout"])
            for chunk in job["chunks"]]


def test_the_reference_page_is_current(shell):
    assert (ROOT / "docs/reference/options.md").read_text() == shell.run("waka dialects").stdout, \
        "run: waka dialects > docs/reference/options.md"


@pytest.mark.parametrize("dialect, section", TRIALS)
def test_what_is_not_honoured_is_warned_of_or_refused_by_name(shell, dialect, section):
    page = shell.run("waka dialects").stdout.split(f"\n## {dialect}\n")[1]
    rows = ROW.findall(page.split(f"\n### {section}\n")[1].split("\n#")[0])
    assert rows
    plain = shell.run(TRIALS[dialect, section].split()[0], "--check").stdout
    for form, verdict in rows:
        name = form.split()[0]
        typed = re.sub(" .*", " 1", form)
        trial = shell.run(TRIALS[dialect, section].format(typed), status=None)
        if verdict == "refused":
            assert trial.returncode == 2 and f"{name} is unsupported" in trial.stderr, form
        else:
            assert trial.stdout == plain and f"{name} has no effect" in trial.stderr, form


@pytest.mark.parametrize("options, chunks", [
    ("--tasks 5", [(5, 1, 0, "anywhere")]),
    ("--tasks 3 --procs-per-task 4 --memory-per-task 1gb", [(3, 4, 1024, "anywhere")]),
    ("--tasks 5 --procs-per-task 2 --tasks-per-node 2 -l mem=10gb",
     [(2, 4, 4096, "nodes"), (1, 2, 2048, "nodes")]),
    ("--nodes 3", [(3, 1, 0, "apart")]),
    ("--nodes 2 --tasks 5 --memory-per-node 1gb", [(1, 3, 1024, "apart"), (1, 2, 1024, "apart")]),
    ("--nodes 2-4 --tasks 9 --tasks-per-node 3", [(3, 3, 0, "apart")]),
    ("--nodes 1 --tasks 4", [(1, 4, 0, "nodes")]),
    ("--nodes 1-8 --tasks 4", [(4, 1, 0, "anywhere")]),
    ("-l tpn=2,procs=4", [(2, 2, 0, "nodes")]),
    ("-l nodes=1:ppn=1:mem=4096MB", [(1, 1, 4096, "nodes")]),
    ("-l nodes=2:ppn=2:mem=1gb+1:pmem=1gb", [(2, 2, 2048, "nodes"), (1, 1, 1024, "nodes")]),
    ("-l select=2:ncpus=2,place=scatter", [(2, 2, 0, "apart")]),
    ("-l nodes=2 -W x=nmatchpolicy:exactnode", [(2, None, 0, "apart")]),
])
def test_requests_come_to_chunks(shell, options, chunks):
    assert shape(check(shell, options)) == chunks


def test_an_option_overrides_only_its_part_of_a_directive(shell):
    job = check(shell, "--nodes 3 -l gres=b", "#PBS -l nodes=2:ppn=4:gpus=1:roomy,gres=a\n")
    assert shape(job) == [(3, 4, 0, "apart")] and job["tokens"] == {"b": 1}
    assert (job["chunks"][0]["gres"], job["chunks"][0]["features"]) == ({"gpus": 1}, ["roomy"])


@pytest.mark.parametrize("options, said", [
    ("--nodes 4 --tasks 2", "too few for 4 nodes"),
    ("--nodes 1-2 --tasks 9 --tasks-per-node 3", "may have at most 2"),
    ("--tasks 4 -l nodes=2", "not with both"),
    ("-l nodes=2 --nodes 3", "not with both"),
    ("-l nodes=1:gpus=h100:2", "-l gpus=TYPE:N"),
    ("--nodes 4-2", "may have at most 2"),
    ("--tasks 1000000 --procs-per-task 10000000", "over the limit"),
    ("-l select=1:ncpus=2:mpiprocs=4000", "for each processor: 2000 is over the limit"),
    ("-l procs=4,ncpus=2", "ncpus=2 disagrees"),
    ("-l nodes=1#solo", "only #excl or #shared"),
    ("-l hostlist=a+b*", "such list of hosts"),
    ("-l place=pack", "pack is unsupported"),
    ("-u nobody-else", "another user"),
    ("-W dependd=afterok:1", "did you mean depend?"),
    ("-W group_list=a,b", "one group"),
])
def test_what_cannot_be_had_is_refused(shell, options, said):
    assert said in shell.run(f"waka submit --check {options}", status=2).stderr


@pytest.mark.parametrize("options, path, value", [
    ("-l walltime=1:00:00.5", "walltime_s", 3600),
    ("-l nodes=2#excl", "node_access", "singlejob"),
    ("-l place=scatter:excl", "node_access", "singlejob"),
    ("-l gpus=h100:2", "chunks.0.gres", {"gpus:h100": 2}),
    ("-l gres=gpus:h100:2%lic", "tokens", {"gpus:h100": 2, "lic": 1}),
    ("-l select=2:ncpus=4:mpiprocs=1", "chunks.0.tasks", 1),
    ("-l select=1:ncpus=4:ompthreads=4", "export", ["OMP_NUM_THREADS=4"]),
    ("-W 'depend=\"afterok:7\"'", "depend", ["afterok:7"]),
    ("-W depend=afterokarray:7.a.org[]", "depend", ["afterok:7"]),
    ("-W depend=afteranyarray:7.a.org[][5]", "depend", ["afteranyarray:7[][5]"]),
    ("-W group_list=lab@n1,chem", "group", "chem"),
    ("-S /bin/ksh@n1,/bin/bash", "launch.shell", "/bin/bash"),
    ("-o localhost:log", "launch.output", "/home/ann/log"),
    ("-o localhost:", "launch.output", "{here}/"),
    ("-o elsewhere:/x/log", "launch.output", "/x/log"),
    ("-o elsewhere:sub/log", "launch.output", "/home/ann/sub/log"),
    ("-o at-12:30/log", "launch.output", "{here}/at-12:30/log"),
    ("-o run:1.log", "launch.output", "{here}/run:1.log"),
    ("-N P/1f/op -o '$PBS_JOBNAME.log'", "launch.output", "{here}/P_1f_op.log"),
])
def test_torques_grammars(shell, options, path, value):
    found = check(shell, options, env={"HOME": "/home/ann"})
    for key in path.split("."):
        found = found[int(key) if key.isdigit() else key]
    assert found == (value.format(here=shell.cwd) if isinstance(value, str) else value)


def test_a_job_may_name_its_own_user(shell):
    user = shell.run("id -un").stdout.strip()
    assert shell.run(f"qsub --check -u {user}@here,{user}").stderr == ""


@pytest.mark.parametrize("lines", [
    "#PBS -N a \\\n#PBS -l nodes=2,\\\n#PBS walltime=60\n",
    "#PBS -N a\\\n  -l nodes=2,\\\n  walltime=60\n",
    "#PBS -N a # no more \\\n#PBS -l nodes=2,walltime=60\n",
])
def test_a_backslash_continues_a_directive(shell, lines):
    assert check(shell, "", lines) == check(shell, "", "#PBS -N a -l nodes=2,walltime=60\n")


@pytest.mark.parametrize("command, script, dialect", [
    ("waka submit", "true", "waka"),
    ("waka submit", "cat <<END\n#PBS -N inner\nEND", "waka"),
    ("waka submit -C ''", "#PBS -N a", "waka"),
    ("waka submit", "#PBS -N a", "torque"),
    ("waka submit", "#PBS -N a\n#MSUB -q b", "moab"),
    ("waka submit", "true\n#$ -N a", "grid engine"),
    ("waka submit -C '#JOB'", "#JOB -N a", "torque"),
    ("qsub", "true", "torque"),
    ("qsub", "#MSUB -N a", "moab"),
    ("qsub -cwd", "#PBS -N a", "grid engine"),
    ("qsub -j y", "true", "grid engine"),
    ("qsub -P lab", "#$ -N a", "grid engine"),
    ("msub", "#PBS -E", "moab"),
])
def test_the_dialect_comes_from_the_command_and_the_directives(shell, command, script, dialect):
    printed = shell.run(f"{command} --check", stdin=script + "\n").stdout
    assert re.search(r"^read as +(.*)", printed, re.M)[1] == dialect


@pytest.mark.parametrize("command, said", [
    ("qdel -c 1", "-c is unsupported"),
    ("qalter -v A=1 1", "-v is unsupported"),
    ("qselect -p 1", "-p is unsupported"),
    ("qselect -l cput.gt.1", "-l compares"),
    ("qselect -h un", "-h takes letters"),
    ("mjobctl -C 1", "-C is unsupported"),
    ("mjobctl -w user=ann -c 1", "-w is unsupported"),
    ("msub -cwd", "-cwd is Grid Engine's"),
])
def test_other_commands_refuse_without_asking_the_cluster(shell, command, said):
    assert said in shell.run(command, status=2).stderr
