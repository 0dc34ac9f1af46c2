"""Every option of Grid Engine's qsub is honoured, warned of or refused. None needs a cluster."""

import json

import pytest

# As its manual lists them.
ALL = """-@ -a -ac -ar -A -b -binding -c -ckpt -clear -cwd -C -dc -display -dl -e -hard -h -hold_jid
    -hold_jid_ad -i -inherit -j -js -jsv -l -m -M -masterq -notify -now -N -noshell -nostdin -o -ot
    -P -p -pe -pty -q -R -r -sc -shell -soft -sync -S -t -tc -terse -u -v -verbose -verify -V -w
    -wd""".split()

HONOURED = {
    "-N x -ar night -P lab": {"name": "x", "reservation": "night", "account": "lab"},
    "-A lab": {"account": "lab"},
    "-r n -R no": {"rerunnable": False, "may_reserve": False},
    "-h -V -notify": {"held": True, "export_all": True, "notify": True},
    "-v A=1": {"export": ["A=1"]},
    "-N x -h -clear -A lab": {"name": "STDIN", "held": False, "account": "lab"},
    "-wd /a -i in -o n -e :/c:d": {"input": "/a/in", "output": "/a/n", "error": "/c:d"},
    "-j y -S /bin/ksh": {"join": "oe", "shell": "/bin/ksh"},
    "-hold_jid 7.1-9:2,8.3,a* -hold_jid_ad 9": {"after_jobs": ["7", "8[3]", "a*"],
                                                "after_members": ["9"]},
    "-t 2-10:4 -tc 2": {"array": {"indices": "2-10:4", "size": 3, "throttle": 2}},
    "-a 203701021200.30": {"not_before_s": 2114510430},
    "-q long@n1": {"class": "long", "host": "n1"},
    "-q '*@n1'": {"class": None, "host": "n1"},
    "-l q=long,h=n2": {"class": "long", "host": "n2"},
    "-pe smp 4": {"count": 1, "procs": 4},
    "-pe OpenMP 4-8": {"count": 1, "procs": 4},
    "-pe openmpi 4,8": {"count": 4, "procs": 1},
    "-pe ompi -8": {"count": 1, "procs": 1},
    "-pe mpi_compute 2": {"count": 2, "procs": 1},
    "-pe my-omp8 2": {"count": 1, "procs": 2},
    "-l gpu=true": {"gres": {"gpus": 1}},
    "-Nname -lh_rt=100 -qlong": {"name": "name", "walltime_s": 100, "class": "long"},
    "-pe mpi 8 -pe smp 2": {"count": 1, "procs": 2},
    "-l slots=3": {"count": 1, "procs": 3},
    "-l h_rt=1::1": {"walltime_s": 3601},
    "-l h_rt=1:0:0:0": {"walltime_s": 86400},
    "-l s_rt=600": {"soft_walltime_s": 600, "walltime_s": 660},
    "-l s_rt=600,h_rt=900": {"soft_walltime_s": 600, "walltime_s": 900},
    "-l h_vmem=1.5G": {"memory_mb": 1536},
    "-l h_vmem=2g": {"memory_mb": 1908},
    "-l h_vmem=2gb": {"memory_mb": 2048},
    "-l h_vmem=0x10M": {"memory_mb": 16},
    "-l h_vmem=INFINITY": {"memory_mb": 0},
    "-pe smp 2 -l mf=1G,h_rss=2G,vf=512M": {"memory_mb": 4096},
    "-l gpu=2,feature=fast": {"gres": {"gpus": 2}, "features": ["fast"]},
    "-l gres=matlab:2": {"tokens": {"matlab": 2}},
    "-l excl": {"node_access": "singlejob"},
    "-m a -m b -m n -m e -M ann": {"mail": {"events": "e", "to": ["ann"]}},
    "-cwd -hard -now n -pty no -w n -w w -b n -shell y -sync n -terse -verify -C '#X'": {},
}

WARNED = {
    "-p -5": {}, "-js 5": {}, "-dl 01021200": {}, "-ot 1": {}, "-c sx": {}, "-ckpt x": {},
    "-ac A=1": {}, "-dc A": {}, "-sc A": {}, "-w e": {}, "-m s": {}, "-l h_stack=1G": {},
    "-binding linear -N x": {"name": "x"},
    "-binding pe linear:2 -N x": {"name": "x"},
    "-soft -q far -l h=n1 -hard -l h_rt=5": {"class": None, "host": None, "walltime_s": 5},
    "-q long@*,short": {"class": "long"},
    "-A free -P lab": {"account": "lab"},
    "-S n1:/bin/sh,/bin/ksh": {"shell": "/bin/ksh"},
    "-l h_rt=1:30": {"walltime_s": 90},
    "-l s_vmem=1G": {"memory_mb": 0}, "-w sub": {},
    "-pe mpi 4 -l gpu=1": {"count": 4, "gres": {"gpus": 1}},
    "-l h_vmem=4000": {"memory_mb": 1},
}

REFUSED = {
    **dict.fromkeys(["-display :0", "-inherit", "-jsv x", "-masterq a", "-now y", "-noshell",
                     "-nostdin", "-pty y", "-verbose", "-version", "-l arch=lx-amd64", "-q 'b*'",
                     "-q a@@group", "-l 'h=n1*'", "-l 'h=!n1|n2'"], "unsupported"),
    "-u ann": "unknown option", "-cwdx": "unknown option", "-verfy": "unknown option",
    "-l matlab=1": "unknown resource", "-l h_rt=90m": "not a time",
    "-l h_rt=0": "a second", "-l h_vmem=1e30": "not a size", "-l h_vmem=-1": "not a size",
    "-l h_rt=1:2:3:4:5": "not a time",
    "-t 5-1": "ends before", "-pe smp": "two values", "-@ loop": "cannot name another",
}


def read(shell, options, as_directive, status=0):
    (shell.cwd / "loop").write_text("-@ loop\n")
    if as_directive:
        return shell.run("waka submit --check --json", stdin=f"#$ -hard {options}\ntrue\n",
                         status=status, env={"TZ": "UTC"})
    return shell.run(f"waka submit --check --json -hard {options}", stdin="true\n", status=status,
                     env={"TZ": "UTC"})


def check_values(printed, expected, options):
    job = json.loads(printed)
    job |= job["launch"] | job["chunks"][0]
    assert {name: job[name] for name in expected} == expected, options


def test_the_tables_have_every_option():
    words = {word for options in HONOURED | WARNED | REFUSED for word in options.split()}
    assert set(ALL) - words == set()


@pytest.mark.parametrize("as_directive", [False, True])
def test_honoured_and_warned_of(shell, as_directive):
    for options, expected in (HONOURED | WARNED).items():
        if "-h" in options.split() and not as_directive:
            continue  # To `waka submit`, that asks for help.
        done = read(shell, options, as_directive)
        assert ("warning" in done.stderr) == (options in WARNED), options
        check_values(done.stdout, expected, options)


def test_refused(shell):
    for options, words in REFUSED.items():
        assert words in read(shell, options, True, status=2).stderr, options
        assert words in shell.run(f"waka gridengine qsub -verify {options}", stdin="true",
                                  status=2).stderr, options


@pytest.mark.parametrize("script", ["#PBS -N a\n", "#$ -N a\n", "true\n"])
def test_a_dry_run_does_not_choose_the_dialect(shell, script):
    assert len({shell.run(f"qsub {option}", stdin=script).stdout
                for option in ("--check", "-verify", "-w v")}) == 1


def test_default_requests_as_an_editor_may_save_them(shell):
    cell = shell.cwd / "root/default/common"
    cell.mkdir(parents=True)
    (cell / "sge_request").write_text("-N site -P site -q site\n")
    (shell.cwd / "root/.sge_request").write_bytes(b"\xef\xbb\xbf# Mine\r\n\r\n -P own\t-N own\r\n")
    (shell.cwd / ".sge_request").write_text("-N here -soft")
    env = {"SGE_ROOT": str(shell.cwd / "root"), "HOME": str(shell.cwd / "root")}
    check_values(shell.run("waka submit --check --json -l h_rt=5", stdin="#$ -cwd", env=env).stdout,
                 {"name": "here", "account": "own", "class": "site", "walltime_s": 5}, "")
    assert shell.json("waka submit --check", stdin="#PBS -l ncpus=1", env=env)["name"] == "STDIN"
    (shell.cwd / ".sge_request").write_text("\n-zebra\n")
    assert ".sge_request:2: unknown option" in shell.run("qsub -cwd", stdin="true", status=2).stderr
