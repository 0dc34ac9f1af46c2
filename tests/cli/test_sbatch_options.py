"""How #SBATCH lines, SBATCH_ variables and sbatch's command line are read, with no cluster.

tests/slurm compares what the jobs then do with Slurm itself.
"""

import re

import pytest
from harness import shared_file


def check(shell, header, options="", **more):
    return shell.json(f"waka submit --check {options}", stdin=f"#!/bin/sh\n{header}\n", **more)


def size(job):
    """The least nodes, and the processors, memory and GPUs that the job has with so many."""
    [task] = job["chunks"]
    if "split" not in task:
        count = task["count"]
        nodes = count if task["layout"] == "apart" else 1
        return nodes, job["procs"], task["memory_mb"] * count, sum(task["gres"].values()) * count
    split = task["split"]
    nodes = max(split["nodes_min"], 1)
    needs = [(task, task["count"]), (split["per_node"], nodes), (split["per_gpu"], split["gpus"])]
    memory_mb = max(need["memory_mb"] * times for need, times in needs)
    gpus = max(sum(need["gres"].values()) * times for need, times in needs)
    return nodes, job["procs"], memory_mb, gpus


@pytest.mark.parametrize("directive, key, value", [
    ("-t 5", "walltime_s", 300),
    ("--time 1-2:03", "walltime_s", 93780),
    ("-t0:01 -t 1:30", "walltime_s", 120),
    ("--part=a,b", "class", "a,b"),
    ("--comment=a#b", "comment", "a"),
    (r"--comment=a\#b\ c \ ", "comment", "a#b c"),
    ("--comment=a'b # c'\"it's\"  # isn't read", "comment", "ab # cit's"),
    ("-J $USER", "name", "$USER"),
    ("-a 1-9:2%3", "array", {"indices": "1-9:2", "size": 5, "throttle": 3}),
    ("-a 1-9%3 --array=[4,6,]", "array", {"indices": "4,6", "size": 2, "throttle": None}),
    ("-d afterok:1 -d afternotok:2_3:4,5", "depend",
     ["afternotok:2[3]", "afternotok:4", "afterany:5"]),
    ("--signal=B:usr1@90", "signal", "script:USR1@00:01:30"),
    ("--signal 12", "signal", "tasks:USR2@00:01:00"),
    ("--signal=TERM -t 1", "signal", "tasks:TERM@00:00:30"),
    ("--mail-user=a@x.org", "mail", {"events": "n", "to": ["a@x.org"]}),
    ("--mail-type=begin --mail-type End,TIME_LIMIT", "mail", {"events": "abe", "to": []}),
    ("--no-requeue", "rerunnable", False),
    ("--exclusive=user", "node_access", "singleuser"),
    ("-L a@flex:2,b", "tokens", {"a": 2, "b": 1}),
    ("--export=NONE", "export_all", False),
    ("--export=A=1,ALL", "export_all", True),
])
def test_directives(shell, directive, key, value):
    assert check(shell, f"#SBATCH {directive}")[key] == value


def test_the_command_line_overrides_variables_and_they_override_directives(shell):
    variables = {"SBATCH_JOB_NAME": "variable", "SBATCH_TIMELIMIT": "6", "SBATCH_NO_REQUEUE": "0",
                 "SBATCH_MEM_PER_NODE": "9"}
    job = check(shell, "#SBATCH -J script -t 5 -p gpu --mem-per-cpu=1G", "-N line", env=variables)
    assert [job[key] for key in ("dialect", "name", "walltime_s", "class", "rerunnable")] == [
        "slurm", "line", 360, "gpu", True]
    assert size(job) == (1, 1, 9, 0)


def test_a_script_is_read_however_it_was_saved(shell):
    clean = "#!/bin/sh\n#SBATCH -n 3 --mem=2G\n\n#SBATCH -J x\ntrue\n"
    expected = shell.json("waka submit --check", stdin=clean)
    assert size(expected) == (1, 3, 2048, 0)
    for saved in ("\ufeff" + clean.replace("\n", "\r\n"), clean.replace(" ", "\u00a0"),
                  clean.replace(" ", "\t").replace("\n", " \n"), clean.replace("2G", "2gb")):
        assert shell.json("waka submit --check", stdin=saved) == expected


def test_only_the_first_column_of_the_header_counts(shell):
    script = ("#!/bin/sh\n#SBATCH -J a\n##SBATCH -J b\n# SBATCH -J c\n  #SBATCH -J d\n"
              "#sbatch -J e\ntrue\n#SBATCH -J f\n")
    result = shell.run("waka submit --check", stdin=script)
    assert re.search(r"(?m)^name +a$", result.stdout)
    assert re.findall(r"input:(\d+): ", result.stderr) == ["5", "6", "8"]


def test_pbs_lines_are_read_last_unless_they_are_ignored(shell):
    header = "#PBS -N old -l nodes=2:ppn=3,mem=1024,walltime=90\n#SBATCH -J new -n 1 -q high"
    job = check(shell, header, "-C '#SBATCH'")
    assert (job["name"], job["qos"], job["walltime_s"]) == ("old", "high", 5400)
    assert size(job) == (2, 6, 2048, 0)
    assert check(shell, f"{header} --ignore-pbs", "-C '#SBATCH'")["name"] == "new"


@pytest.mark.parametrize("directive, status, said", [
    ("--tiem=5", 255, "did you mean --time?"),
    ("--tim=5", 255, "could be --time or --time-min"),
    ("-J two words", 255, "unexpected 'words'"),
    ("--exclusive user", 255, "unexpected 'user'"),
    ("-J “x”", 255, "typographic"),
    ("-J 'open", 1, "not closed"),
    ("--time=1h", 255, "--time"),
    ("--mem=1.5G", 255, "--mem"),
    ("--mem=1G --mem-per-gpu=1G", 1, "mutually exclusive"),
    ("-n 0", 1, "--ntasks takes a number"),
    ("-N 3-2", 255, "rising range"),
    ("-a 5-1", 1, "Invalid job array specification"),
    ("-d afterok:1,afterok:2?afterok:3", 1, "Job dependency problem"),
    ("hetjob", 255, "no heterogeneous jobs"),
    ("--bb=x", 255, "--bb is unsupported: this version has no burst buffers"),
])
def test_a_mistake_is_refused_with_its_line(shell, directive, status, said):
    result = shell.run("sbatch", stdin=f"#!/bin/sh\n\n#SBATCH {directive}\n", status=status)
    assert result.stderr.startswith("sbatch: error: standard input:3: ") and said in result.stderr


@pytest.mark.parametrize("line, stdin, status, said", [
    ("sbatch", "", 1, "is empty"),
    ("sbatch", "true\n", 1, "does not look like a batch script"),
    ("sbatch -n1 : -n2 job.sh", "", 255, "no heterogeneous jobs"),
    ("sbatch --wrap true job.sh", "", 1, "one script too many"),
    ("sbatch --wrap true -o $SCRATCH/log", "", 255, "a variable that is not known"),
    ("sbatch", "#!/bin/sh\n#PBS -Z\n", 255, "--ignore-pbs"),
])
def test_other_refusals(shell, line, stdin, status, said):
    assert said in shell.run(line, stdin=stdin, status=status).stderr


# For each set of headers, model-labelled from Slurm's manual: minutes, the least nodes, and with so
# many the processors, GiB or MiB of memory and GPUs; then the members of an array.
HEADERS = """
 1 1440 1 1 20G 0 3     |  2 4320 1 1 6000 0     |  3 5 1 1 0 0            |  4 60 1 4 16G 1
 5 30 1 1 2G 0          |  6 1440 1 1 32G 1      |  7 10 4 384 0 16        |  8 240 1 1 0 0 40
 9 0 1 4 0 1            | 10 60 1 1 0 0          | 11 2880 1 1 32G 1       | 12 60 1 1 50G 0 3
13 120 4 4 20G 0 3      | 14 30 1 1 0 1          | 15 10020 3 96 0 0       | 16 0 1 12 0 1
17 1440 1 160 640G 0 16 | 18 2880 1 1 1800 0     | 19 1 1 1 0 0 32         | 20 240 1 16 128G 0
21 14400 1 1 256 0 50   | 22 10 1 16 62112 0     | 23 3600 1 1 64G 2       | 24 720 1 1 2500 0
25 30 2 48 120000 0     | 26 5 1 8 40G 1         | 27 15 1 1 200 0 16      | 28 20 2 256 0 0
29 60 8 96 0 0          | 30 10 2 2 0 0          | 31 heterogeneous        | 32 15 1 4 16G 1
33 15 1 8 16G 1         | 34 0 3 48 48G 12       | 35 240 1 8 0 0          | 36 240 1 8 0 0
37 10080 2 56 0 0       | 38 60 1 56 0 0         | 39 720 1 28 0 0         | 40 60 1 1 0 0 10
41 120 1 4 0 2          | 42 120 3 192 0 0       | 43 240 1 16 256G 0      | 44 241 1 16 0 2
45 7200 1 1 64G 0 24    | 46 60 18 18 360000 0   | 47 120 12 720 0 0       | 48 180 3 72 192G 0
49 480 1 1 0 0          | 50 1440 4 8 64G 0      | 51 1440 1 16 0 0        | 52 2880 1 1 0 0
53 2880 1 48 0 0        | 54 1800 1 40 0 0 4     | 55 5 1 2 4G 0           | 56 1440 2 128 2000G 8
57 10 2 4 0 4           | 58 60 1 4 2G 0         | 59 2880 1 128 0 4       | 60 5760 1 1 100 0
61 10080 1 40 184G 10   | 62 0 1 40 0 0          | 63 720 1 4 64G 1 5      | 64 6000 1 64 0 8
65 6000 8 96 0 64       | 66 1200 1 8 0 1 10     | 67 1200 1 4 0 0 240     | 68 45 2 2 0 8
69 30 4 4 0 4           | 70 0 2 8 0 8           | 71 10 4 32 0 32         | 72 2160 2 16 0 16
73 30 1 2 4G 0 1000     | 74 1 1 8 32G 1         | 75 1 1 1 4G 0 3         | 76 0 1 4 0 2
77 5 1 1 8G 2           | 78 1440 1 72 100G 1    | 79 60 1 250 500G 4      | 80 5 1 128 110G 1
"""


def test_real_headers(shell):
    files = [shared_file(f"sites/slurm/sbatch-headers{end}.txt") for end in ("", "-2")]
    headers = [header for path in files for header in path.read_text().strip().split("\n\n")]
    rows = [row.split()[1:] for row in re.split(r"[|\n]", HEADERS.strip())]
    assert len(headers) == len(rows) == 80
    for header, row in zip(headers, rows):
        if row == ["heterogeneous"]:
            assert "no heterogeneous" in shell.run("sbatch", stdin=f"#!/bin/sh\n{header}",
                                                   status=255).stderr
            continue
        expected = [int(word[:-1]) << 10 if word[-1] == "G" else int(word) for word in row]
        job = check(shell, header)
        members = [job["array"]["size"]] if job["array"] else []
        assert [(job["walltime_s"] or 0) // 60, *size(job), *members] == expected, header
        for key, options in ("name", "-J |--job-name="), ("class", "-p |--partition="):
            typed = re.findall(rf"(?m)^#SBATCH +(?:{options})(\S+)", header)
            assert not typed or job[key] == typed[-1], header
