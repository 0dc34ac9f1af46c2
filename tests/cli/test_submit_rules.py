"""What `waka config check` says of mistakes in submit rules and in limits on resources."""

import pytest

ERRORS = [
    ('SUBMITCFG[a] IF="waltime>1:00" REFUSE=no', "cannot test 'waltime'; did you mean walltime?"),
    ('SUBMITCFG[a] IF="colour=red" REFUSE=no', "cannot test 'colour', only name comment class"),
    ('SUBMITCFG[a] IF="walltime>soon" REFUSE=no', "IF: walltime: "),
    ('SUBMITCFG[a] IF="procs>-1" REFUSE=no', "'-1' is not a whole number"),
    ('SUBMITCFG[a] IF="class>gpu" REFUSE=no', "write = or !="),
    ('SUBMITCFG[a] IF="procs>1,2" REFUSE=no', "write = or !="),
    ('SUBMITCFG[a] IF="rerunnable=maybe" REFUSE=no', "'maybe' is not TRUE or FALSE"),
    ('SUBMITCFG[a] IF="gres>1" REFUSE=no', "takes a name"),
    ('SUBMITCFG[a] IF="gres[]>1" REFUSE=no', "one resource in brackets"),
    ('SUBMITCFG[a] IF="gpus>0 or procs>1" REFUSE=no', "write two rules"),
    ('SUBMITCFG[a] IF="account= qos=low" REFUSE=no', "is not conditions"),
    ('SUBMITCFG[a] IF="gpus=>1" REFUSE=no', "is not conditions"),
    ('SUBMITCFG[a] IF="gpus" REFUSE=no', "is not conditions"),
    ('SUBMITCFG[a] IF=" " REFUSE=no', "is not conditions"),
    ('SUBMITCFG[a] IF=gpus>0 walltime>1:00 REFUSE=no', "put quotes around"),
    ('SUBMITCFG[a] IF=gpus>0 REFUSE=not on this cluster', "put quotes around"),
    ('SUBMITCFG[a] IF=gpus>0 REFUSE="see ticket #4"', "# begins a comment"),
    ('SUBMITCFG[a] REFUSE=no', "rule a has no IF"),
    ('SUBMITCFG[a] IF=ALL', "rule a does nothing"),
    ('SUBMITCFG[a] IF=ALL REFUSE=no WARN=hm', "no WARN and no default"),
    ('SUBMITCFG[a] IF=ALL DEFAULT.USER=ann', "cannot give a default for 'user'"),
    ('SUBMITCFG[a] IF=ALL DEFAULT.MEM=lots', "mem: "),
    ('SUBMITCFG IF=ALL WARN=hm', "needs a name in brackets"),
    ('SUBMITCFG[a] IF="' + "procs>0 " * 17 + '" WARN=hm', "past the limit of 16"),
    ('SUBMITCFG[a] IF=ALL WARN=' + "x" * 1001, "past the limit of 1000 bytes"),
    ("SUBMITFILTERPROGRAM filter", "whole path"),
    ("SUBMITFILTERTIMEOUT 5:00:00", "is more than 00:01:00"),
    ("USERCFG[ann] MAXGPU=-2", "'-2' is not a limit"),
    ("USERCFG[ann] MAXGRES=2", "one resource in brackets"),
    ("USERCFG[ann] MAXGRES[a,b]=2", "one resource in brackets"),
    ("USERCFG[ann] MAXGPU[h100]=2", "'[h100]' is not [USER]"),
    ("USERCFG[ann] MAXGPU[USER]=2", "on an account, class or QOS"),
    ("USERCFG[ann] MAXSUBMITJOBS=5,10", "no soft limit"),
    ("CLASSCFG[a] MAX.PMEM=-4gb", "MAX.PMEM: "),
    ("CLASSCFG[a] DEFAULT.PROCPERGPU=-1", "not a whole number"),
    ("GRESWEIGHT 5", "one resource in brackets"),
]

WARNINGS = [
    ('SUBMITCFG[a] IF="class=gpuu" REFUSE=no', "class gpuu has no CLASSCFG line"),
    ('SUBMITCFG[a] IF=ALL DEFAULT.CLASS=gpuu', "class gpuu has no CLASSCFG line"),
    ('SUBMITCFG[a] IF="gres[matlb]>0" WARN=hm', "nothing declares matlb"),
    ('SUBMITCFG[a] IF=gpus>0 IF=procs>1 WARN=hm', "replaces the rule's earlier one"),
    ("USERCFG[ann] MAXGRES[matlb]=2", "nothing declares matlb"),
    ("GRESWEIGHT[matlb] 2", "nothing declares matlb"),
    ("USERCFG[ann] MIN.GPU=1", "has no effect on USERCFG[ann]"),
    ("CLASSCFG[a] DEFAULT.PMEM=8gb MAX.PMEM=4gb", "above MAX.PMEM"),
    ("CLASSCFG[a] DEFAULT.MEM=8gb DEFAULT.PMEM=4gb", "takes the place of"),
    ("SERVERSUBMITFILTER /opt/moab/filter.pl", "see SUBMITFILTERPROGRAM"),
]


@pytest.mark.parametrize("cases, status", [(ERRORS, 1), (WARNINGS, 0)], ids=["errors", "warnings"])
def test_a_mistake_is_named_with_its_line(shell, cases, status):
    for line, said in cases:
        (shell.cwd / "site.cfg").write_text(f"NODECFG[GLOBAL] GRES=matlab:4\n{line}\n")
        result = shell.run("waka config check site.cfg", status=status)
        reports = [text for text in (result.stdout + result.stderr).splitlines() if ":2:" in text]
        assert any(said in report for report in reports), (line, result.stdout, result.stderr)


def test_a_replay_obeys_rules_and_caps(shell):
    (shell.cwd / "site.cfg").write_text('SUBMITCFG[wide] IF="procs>2" REFUSE=no\n'
                                        "USERCFG[DEFAULT] MAXSUBMITJOBS=1\n")
    jobs = [(1, 4, 1), (2, 2, 1), (3, 2, 1), (4, 2, 2)]
    (shell.cwd / "trace.swf").write_text("".join(
        f"{job} 0 0 60 {procs} -1 -1 {procs} 60 -1 1 {user} 1 1 1 1 -1 -1\n"
        for job, procs, user in jobs))
    shell.run("waka sim --swf trace.swf --procs 16 --config site.cfg --starts starts")
    assert (shell.cwd / "starts").read_text().split() == ["2", "0", "4", "0"]
