"""Where sbatch does better than Slurm. tests/slurm has what the two agree on."""

import re
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest


@pytest.fixture
def node(start_cluster):
    return start_cluster(replicas=1, nodes=1)


def run(node, *words, **options):
    return int(node.run("sbatch", "--parsable", "--wait", *words, **options).stdout)


def test_missing_folders_are_made_or_named(node):
    job = run(node, "-J", "a", "-o", "logs/%x/%j/%N/out", "-e", "~/errors/%j", "--wrap",
              "echo out; echo error >&2", env={"HOME": str(node.cwd)})
    assert (node.cwd / f"logs/a/{job}/n1/out").read_text() == "out\n"
    assert (node.cwd / f"errors/{job}").read_text() == "error\n"
    assert node.run("waka", "logs", job).stdout == "out\n"

    (node.cwd / "file").touch()
    said = node.run("sbatch -W -o file/%j/out --wrap true", status=1).stderr
    assert "the job will fail unless" in said and "cannot open its output file" in said
    said = node.run("sbatch -W -D mistyped -o logs/out --wrap true", status=1).stderr
    assert "mistyped is no folder here" in said and not (node.cwd / "mistyped").exists()
    for option in "-D /proc/sys", "-o /proc/sys/%j.out":  # Closed even to root.
        assert "cannot write in /proc/sys" in node.run(f"sbatch -H {option} --wrap true").stderr
    assert node.run("sbatch -H -D /proc/sys -o /dev/null --wrap true").stderr == ""

    held = int(node.run("sbatch --parsable -H -o mount/%j/out --wrap true").stdout)
    (node.cwd / "mount").rmdir()
    node.run("waka", "release", held)
    assert "cannot open its output" in node.wait_for_state(held)["note"]
    assert not (node.cwd / "mount").exists()


def test_a_job_inherits_nothing_that_describes_an_outer_one(node):
    outer = {"SLURM_JOB_ID": "99", "SLURM_NTASKS": "8", "SLURM_MEM_PER_NODE": "9", "PMI_FD": "7",
             "SLURM_ARRAY_TASK_ID": "3", "SLURM_STEP_ID": "0", "SLURM_EXPORT_ENV": "NONE",
             "SLURM_RESTART_COUNT": "1", "PBS_JOBID": "98", "OMPI_MCA_orte_default_hostfile": "x"}
    for export in "ALL", "A=1":
        job = run(node, "-o", "out", f"--export={export}", "--wrap", "env",
                  env=outer | {"SLURM_TIME_FORMAT": "%s"})
        seen = dict(re.findall(r"(?m)^(\w+)=(.*)", (node.cwd / "out").read_text()))
        assert {name: seen[name] for name in outer if name in seen} == {
            "SLURM_JOB_ID": str(job)} | ({} if export == "ALL" else {"SLURM_EXPORT_ENV": "A=1"})
        assert seen["SLURM_TIME_FORMAT"] == "%s"
        assert not [name for name in seen if name.startswith(("PBS_", "HYDRA_LAUNCHER", "OMPI_"))]


def test_a_job_is_warned_in_time_and_a_requeue_starts_at_once_and_keeps_its_log(node):
    script = node.cwd / "job.sh"
    script.write_text("""#!/bin/bash
#SBATCH --time=1 --signal=B:USR1@58 -o log
echo run ${SLURM_RESTART_COUNT-first}
[ "$SLURM_RESTART_COUNT" ] && exit
trap 'echo warned after $SECONDS; scontrol requeue $SLURM_JOB_ID; exit' USR1
sleep 100 & wait
""")
    began = time.monotonic()
    run(node, script)
    assert time.monotonic() - began < 50
    log = (node.cwd / "log").read_text()
    assert re.findall(r"(?m)^run \w+", log) == ["run first", "run 1"]
    assert int(re.search(r"warned after (\d+)", log)[1]) < 30


def test_the_last_member_requeues_only_itself_though_it_has_the_id_of_its_array(node):
    array = run(node, "-a", "0-1", "-o", "log%a", stdin="""#!/bin/sh
echo run ${SLURM_RESTART_COUNT-first} of $SLURM_JOB_ID
if [ $SLURM_ARRAY_TASK_ID = 0 ]; then
    touch began; until [ -e again ]; do sleep 0.05; done
elif [ "$SLURM_RESTART_COUNT" ]; then
    touch again
else
    until [ -e began ]; do sleep 0.05; done; scontrol requeue $SLURM_JOB_ID
fi
""")
    assert (node.cwd / "log0").read_text() == f"run first of {array + 1}\n"
    assert f"run 1 of {array}\n" in (node.cwd / "log1").read_text()


def test_the_steps_of_the_last_member_go_by_its_plain_id(node):
    array = run(node, "-a", "3,5", "-o", "log%a", stdin="""#!/bin/sh
env -u SLURM_JOB_ID -u SLURM_JOBID srun --jobid $SLURM_JOB_ID printenv SLURM_ARRAY_TASK_ID
srun sh -c 'scancel $SLURM_JOB_ID.1 && sleep 100' 2>/dev/null
echo $SLURM_JOB_ID $?
""")
    assert (node.cwd / "log3").read_text() == f"3\n{array + 1} 137\n"
    assert (node.cwd / "log5").read_text() == f"5\n{array} 137\n"


def test_a_job_finds_these_commands_beside_a_live_slurm(node, scratch):
    """The programs are copied without Slurm's names, as when that package is left out."""
    (scratch / "bin").mkdir()
    shutil.copy(node.prefix / "bin/waka", scratch / "bin")
    shutil.copytree(node.prefix / "libexec/waka/slurm", scratch / "libexec/waka/slurm", True)
    (scratch / "bin/squeue").write_text("#!/bin/sh\necho the live one\n")
    (scratch / "bin/squeue").chmod(0o755)
    for export in "ALL", "NIL":
        node.run(f"waka sbatch -W -J me -o out --export={export} --wrap 'squeue -ho %j'",
                 env={"PATH": f"{scratch}/bin:/usr/bin:/bin"})
        assert (node.cwd / "out").read_text() == "me\n"


def test_a_burst_is_answered_and_a_test_stores_nothing(node):
    def submit(_):
        return int(node.run("sbatch --parsable -H --wrap true").stdout)

    said = node.run("sbatch --test-only -n2 -o logs/out --wrap true").stderr
    assert "Job 1 would be accepted, using 2 processors" in said
    assert not (node.cwd / "logs").exists()
    with ThreadPoolExecutor(30) as pool:
        assert sorted(pool.map(submit, range(60))) == list(range(1, 61))
