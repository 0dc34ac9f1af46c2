"""How scripts and options are read, as `waka submit --check` shows it."""

import re

import pytest
from harness import shared_file


def check(shell, script, options=""):
    return shell.json(f"waka submit --check {options}", stdin=script)


def shape(job):
    return [(chunk["count"], chunk["procs"], chunk["memory_mb"]) for chunk in job["chunks"]]


@pytest.mark.parametrize("directive, chunks", [
    ("", [(1, None, 0)]),
    ("-lnodes=2:ppn=8", [(2, 8, 0)]),
    ("-l NODES=3:PPN=2+1:ppn=4,mem=10G # remark, isn't it", [(3, 2, 2048), (1, 4, 4096)]),
    ("-l nodes=2:ppn=4,mem=1gb,pmem=200mb", [(2, 4, 800)]),
    ("-l procs=3,mem=100mb", [(3, 1, 34)]),
    ("-l procs=7,tpn=2", [(3, 2, 0), (1, 1, 0)]),
    ("-l nodes=1:ppn=2,vmem=6gb", [(1, 2, 6144)]),
    ("-l nodes=1:ppn=2,pvmem=1gb", [(1, 2, 2048)]),
    ("-l nodes=1:ppn=2,mem=1gb,vmem=6gb", [(1, 2, 1024)]),
    ("-l ncpus=6", [(1, 6, 0)]),
    ("-l select=2:ncpus=8:mem=4GB", [(2, 8, 4096)]),
    ("-l nodes=2:ppn=3 -W x=HOSTLIST:a:b", [(1, 3, 0), (1, 3, 0)]),
])
def test_shapes(shell, directive, chunks):
    assert shape(check(shell, f"#!/bin/sh\n#PBS {directive}\n")) == chunks


@pytest.mark.parametrize("directive, key, value", [
    ("-l walltime=15:00", "walltime_s", 900),
    ("-l h_rt=1:02:00:00", "walltime_s", 93600),
    ("-l gres=a:2%b,software=c+3", "tokens", {"a": 2, "b": 1, "c": 3}),
    ('-W x="QOS:high;FLAGS:ADVRES:keep.1"', "reservation", "keep.1"),
    ("-W x=NACCESSPOLICY:SINGLEJOB", "node_access", "singlejob"),
    ("-q long@server", "class", "long"),
    ("-R n", "may_reserve", False),
    ("-r n", "rerunnable", False),
    ("-h", "held", True),
    ("-t 9,1-3,2-5%2", "array", {"indices": "1-5,9", "size": 6, "throttle": 2}),
    ("-t [1-4]", "array", {"indices": "1-4", "size": 4, "throttle": None}),
    ("-J 3-1000000:2", "array", {"indices": "3-999999:2", "size": 499999, "throttle": None}),
    ("-t sweep[0-1]%1", "name", "sweep"),
    ("-W x=QOS:a,depend=afterok:1.hpc:2[3].hpc:,beforeany:4,on:2", "depend",
     ["afterok:1", "afterok:2[3]", "beforeany:4", "on:2"]),
    ("-W depend=afteranyarray:7[][5]", "depend", ["afteranyarray:7[][5]"]),
    ("-l depend=7:8", "depend", ["afterany:7", "afterany:8"]),
    ("-m ea -M a@x.org,b", "mail", {"events": "ae", "to": ["a@x.org", "b"]}),
    ("-v \"A=1,B='x,y',C=\"", "export", ["A=1", "B=x,y", "C="]),
])
def test_settings(shell, directive, key, value):
    assert check(shell, f"#PBS {directive}\n")[key] == value


def test_the_command_line_overrides_directives(shell):
    job = check(shell, "#PBS -N a -l nodes=2:ppn=8,walltime=60\n", "-N b -l procs=3")
    assert (job["name"], shape(job), job["walltime_s"]) == ("b", [(3, 1, 0)], 60)


def test_paths_start_where_qsub_ran(shell):
    script = "#PBS -d. -o 'my logs/' -e localhost:${PBS_O_WORKDIR}/$PBS_JOBNAME.err -N é\n"
    launch = check(shell, script)["launch"]
    assert launch["start_directory"] == str(shell.cwd)
    assert (launch["output"], launch["error"]) == (f"{shell.cwd}/my logs/", f"{shell.cwd}/é.err")


def test_a_grid_engine_script(shell):
    job = check(shell, "#!/bin/sh\n#$ -cwd -j y -o $JOB_NAME.$TASK_ID\nset -e\n#$ -pe smp 4 -N ge\n"
                       "#$ -l h_rt=1:00:00,h_vmem=2G -t 2-9:3 -tc 2 -P lab -hold_jid pre*,7.hpc\n")
    assert (job["dialect"], shape(job), job["account"]) == ("grid engine", [(1, 4, 8192)], "lab")
    assert job["array"] == {"indices": "2-8:3", "size": 3, "throttle": 2}
    assert (job["after_jobs"], job["walltime_s"]) == (["pre*", "7"], 3600)
    assert (job["launch"]["join"], job["launch"]["output"]) == ("oe", f"{shell.cwd}/ge.$TASK_ID")


def test_grid_engine_options_on_the_command_line(shell):
    (shell.cwd / "job.sh").write_text("true\n")
    job = shell.run("waka submit --check -pe mpi 8 -cwd job.sh -x two").stdout
    assert "8 x 1 processor" in job and "argument     -x\nargument     two" in job


@pytest.mark.parametrize("resources", ["h_vmem=6G", "mem_free=6G", "h_vmem=6G,mem_free=1G"])
def test_grid_engines_memory_is_reserved_with_no_other_option(shell, resources):
    assert shape(check(shell, "true\n", f"-l {resources}")) == [(1, 1, 6144)]


@pytest.mark.parametrize("words, arguments, walltime_s", [
    ("in.fq -n 5", ["in.fq", "-n", "5"], None),
    ("-- -t 8", ["-t", "8"], None),
    ("-F 'a b' -l walltime=60", ["a", "b"], 60),
])
def test_torques_options_may_follow_the_script(shell, words, arguments, walltime_s):
    (shell.cwd / "job.sh").write_text("true\n")
    printed = shell.run(f"qsub --check job.sh {words}").stdout
    assert re.findall(r"^argument +(.*)", printed, re.M) == arguments
    assert ("00:01:00" in printed) == bool(walltime_s)


def test_words_that_could_be_qsubs_or_the_scripts_are_refused(shell):
    (shell.cwd / "job.sh").write_text("true\n")
    assert "-t could be meant for" in shell.run("qsub --check job.sh -t 8", status=2).stderr


@pytest.mark.parametrize("time, seconds", [("2::", 7200), (":30:", 1800), ("1::1", 3601)])
def test_grid_engines_times_may_have_empty_fields(shell, time, seconds):
    assert check(shell, f"#$ -l h_rt={time}\n")["walltime_s"] == seconds


def test_directives_copied_from_a_web_page_read_as_typed_ones(shell):
    clean = "#PBS -N a -l nodes=2\n"
    assert check(shell, clean.replace(" ", "\N{NO-BREAK SPACE}")) == check(shell, clean)


def test_another_users_home_is_not_taken_for_a_folder_here(shell):
    said = shell.run("waka submit --check", stdin="#PBS -o ~bob/log\n", status=2).stderr
    assert "only for your own home" in said


def test_torques_directives_win_in_a_script_for_both(shell):
    job = check(shell, "#$ -N ge -cwd\n#PBS -N pbs\n")
    assert (job["name"], job["dialect"]) == ("pbs", "torque")


def test_a_script_saved_on_windows_reads_as_a_clean_one(shell):
    clean = "#!/bin/sh\n\n#PBS -N a\n#PBS -l nodes=1:fast\necho\n"
    assert check(shell, "\ufeff" + clean.replace("\n", "\r\n")) == check(shell, clean)


@pytest.mark.parametrize("directive, said", [
    ("-l waltime=1", "did you mean walltime?"),
    ("-l walltime=1h", "walltime=1h"),
    ("-l nodes=0", "the count must be a number from 1"),
    ("-l nodes=1+", "the count must be a number from 1"),
    ("-l nodes=1:ppn=x", "ppn must be a number from 1"),
    ("-l nodes=1:walltime=60", "a comma goes between resources"),
    ("-l nodes=1,ppn=4", "nodes=N:ppn=P"),
    ("-l nodes=1, mem=4gb", "unexpected 'mem=4gb'"),
    ("-l mem=lots", "mem=lots"),
    ("–N a", "plain -"),
    ("-o “a.log”", "typographic quotation mark"),
    ("-v A=‘b’", "typographic quotation mark"),
    ("-N 'a", "quotation mark"),
    ("-j x", "oe, eo or n"),
    ("-Y", "unknown option -Y"),
    ("-t 4-1", "ends before it begins"),
    ("-t 1-x", "'1-x' is not like"),
    ("-t 1-99999999", "indices from 0 to 16777215"),
    ("-t 1-4%x", "the limit on running members"),
    ("-a 2500", "2500"),
    ("-m always", "-m takes n, or letters"),
    ("-M -oQ/tmp", "not a mail address"),
    ("-M 'a@b;c'", "not a mail address"),
    ("-W umask=27", "begins with 0"),
    ("-cwd", "-cwd is Grid Engine's"),
    ("-hold", "did you mean --hold?"),
    ("-X", "-X is unsupported"),
    ("-W depend=afterokk:1", "did you mean afterok?"),
    ("-W depend=afterok:", "afterok names no job"),
    ("-W depend=afterok:$FIRST", "'$FIRST' is not a job id"),
    ("-W x=QOS:a,advres=b", "a semicolon goes between"),
])
def test_a_bad_directive_is_refused_with_its_line(shell, directive, said):
    (shell.cwd / "job.sh").write_text(f"#!/bin/sh\n#PBS {directive}\n")
    complaint = shell.run("qsub job.sh", status=2).stderr
    assert complaint.startswith("qsub: job.sh:2: ") and complaint.count("\n") == 1
    assert said in complaint


@pytest.mark.parametrize("script, warning", [
    ("\n#!/usr/bin/python3\n", "#! is read as a comment"),
    ("#PBS -k oe\n", ":1: -k has no effect"),
    ("#PBS -l mem=1gb,vmem=2gb\n", "vmem has no effect"),
    ("#PBS -l mem=4000\n", ":1: 4000 is read as bytes; for megabytes write 4000mb"),
    ("#PBS -l select=1:mem=4000\n", ":1: 4000 is read as bytes"),
    ("#$ -l h_vmem=4000000\n", ":1: 4000000 is read as bytes"),
    ("#PBS -l mem=4000000000\n", ""),
    ("#PSB -N a\n", ":1: '#PSB -N a' is read as a comment"),
    ("set -e\n#PBS -N a\n", ":2: directives from here on have no effect"),
    ("##PBS -N a\n# a remark - no more\n#PBS -m n\n", ""),
])
def test_what_has_no_effect_gets_a_warning(shell, script, warning):
    warned = shell.run("waka submit --check", stdin=script).stderr
    assert warning in warned and bool(warned) == bool(warning)


def test_an_empty_script_is_refused(shell):
    (shell.cwd / "job.sh").touch()
    assert "job.sh is empty" in shell.run("qsub job.sh", status=2).stderr
    shell.run("waka submit --check /dev/null")


@pytest.mark.parametrize("command", ["qsub", "msub", "waka submit"])
def test_a_script_for_another_scheduler_alone_is_refused(shell, command):
    header = "#!/bin/sh\n#BSUB -n 64\n"
    for rest in "true\n", "true\n#PBS -N late\n":
        said = shell.run(f"{command} --check", stdin=header + rest, status=2).stderr
        assert ":2: #BSUB directives are" in said
    for prefix in "#PBS", "#MSUB", "#$":
        assert "both" in shell.run(f"{command} --check", stdin=f"{header}{prefix} -N both\n").stdout
    shell.run(f"{command} --check -C ''", stdin=header)
    shell.run(f"{command} --check", stdin=f"cat > other.sh <<END\n{header}END\n")


@pytest.mark.parametrize("words", ["-o job.sh job.sh", "-e ./job.sh $PWD/job.sh",
                                   "-o job.sh --command ./job.sh"])
def test_output_may_not_replace_the_script(shell, words):
    (shell.cwd / "job.sh").write_text("true\n")
    said = shell.run("sh", "-c", f"waka submit --check {words}", status=2).stderr
    assert "must name another file" in said
    shell.run("waka submit --check -o /dev/null /dev/null")


def test_the_size_of_a_script_is_limited(shell):
    shell.run("waka submit --check", stdin="#" * (4 << 20))
    assert "limit of 4.0" in shell.run("qsub /dev/zero", status=1).stderr


def test_real_headers_are_read(shell):
    blocks = shared_file("sites/pbs-headers.txt").read_text().split("\n\n")
    for block in blocks:
        job = check(shell, block)
        assert bool(job["array"]) == (" -t " in block)
        assert bool(job["depend"]) == ("depend" in block)
        assert bool(job["walltime_s"]) == any(
            "walltime" in line and line[:5] in ("#PBS ", "#MSUB") for line in block.splitlines())
