"""`waka import torque`."""

import pytest
from harness import shared_file

DUMP = """\
Max open servers: 9
# Create and define queue entry
create queue entry
set queue entry queue_type = Route
set queue entry route_destinations = short
set queue entry route_destinations += far@elsewhere
set queue entry route_destinations += long
set queue entry enabled = True
create queue short
set queue short queue_type = Execution
set queue short resources_max.walltime = 01:00:00
set queue short resources_max.cput = 02:00:00
set queue short max_user_run = 4
set queue short acl_user_enable = False
set queue short acl_users = root
set queue short enabled = True
set queue short started = False
create queue long
set queue long resources_default.walltime = 12:00:00
set queue long resources_min.nodect = 2
set queue long acl_group_enable = True
set queue long acl_groups = lab
set queue long acl_groups += staff
set queue long acl_hosts = n1
set queue long from_route_only = True
set server default_queue = entry
set server resources_default.walltime = 00:10:00
set server next_job_number = 42
set server log_level = 7
"""
NODES = "# rack 1\nn1 np=16 gpus=2 fast big\nm[08-09]:ts\n"


def imported(shell, *texts):
    for number, text in enumerate(texts):
        (shell.cwd / f"in{number}").write_bytes(text.encode())
    result = shell.json("waka", "import", "torque", *(f"in{n}" for n in range(len(texts))))
    (shell.cwd / "out.cfg").write_text(result["config"])
    shell.run("waka config check --offline --strict out.cfg")
    return result


def test_queues_nodes_and_the_server(shell):
    result = imported(shell, NODES, DUMP)
    assert [line for line in result["config"].splitlines() if line and line[0] != "#"] == [
        "CLASSCFG[entry] ROUTE=short,long",
        "CLASSCFG[short] DEFAULT.WCLIMIT=00:10:00 MAX.WCLIMIT=01:00:00 STOPPED=TRUE "
        "MAXJOBPERUSER=4",
        "CLASSCFG[long] DEFAULT.WCLIMIT=12:00:00 MIN.NODE=2 REQUIREDGROUPLIST=lab,staff "
        "HOSTLIST=n1 ROUTEDONLY=TRUE DISABLED=TRUE",
        "CLASSCFG[batch] DISABLED=TRUE",
        "MAUIWARNINGS FALSE",
        "DEFAULTCLASS entry",
        "MAILPROGRAM DEFAULT",
        "SCHEDCFG[waka] MINJOBID=42",
        "NODECFG[n1] PROCS=16 GRES=gpus:2 FEATURES=fast,big",
        "NODECFG[m08] PROCS=1",
        "NODECFG[m09] PROCS=1",
    ]
    assert [loss["place"] for loss in result["not_carried_over"]] == ["in1:5", "in1:12"]
    assert "resources_max.cput" in shell.run("waka import torque in1").stderr


def test_files_saved_on_windows_import_as_clean_ones(shell):
    saved = ["\ufeff" + text.replace("\n", " \r\n").replace(" np", "\tNP")
             for text in (NODES, DUMP)]
    assert imported(shell, *saved) == imported(shell, NODES, DUMP)


@pytest.mark.parametrize("text, said", [
    ("n1 np=4\nn1 np=8\n", ":2: n1 is also at"),
    ("n1,np=4\n", ":1: 'n1,np=4' is not a name"),
    ("n1 np = 4\n", ":1: "),
    ("n1 np=many\n", ":1: np must be"),
    ("create queue a\ndelete queue a\n", ":2: this is not a line of qmgr's"),
    ("set server scheduling\n", ":1: a setting is like"),
    ("# nothing\n", "no node, queue or setting"),
])
def test_a_bad_line_is_refused(shell, text, said):
    result = shell.run("waka import torque -", stdin=text, status=1)
    assert said in result.stderr and not result.stdout


@pytest.mark.parametrize("name, line", [
    ("nodes-01", "NODECFG[wn20] PROCS=16"),
    ("nodes-02", "NODECFG[compute-0-9] PROCS=32"),
    ("nodes-03", "NODECFG[Node2] PROCS=16 GRES=gpus:4"),
    ("qmgr-01.txt", "CLASSCFG[rerun] DEFAULT.WCLIMIT=01:00:00"),
    ("qmgr-02.txt", "CLASSCFG[low] DEFAULT.WCLIMIT=24:00:00 MAXJOB=200"),
])
def test_real_files(shell, name, line):
    assert line in imported(shell, shared_file(f"sites/{name}").read_text())["config"].splitlines()
