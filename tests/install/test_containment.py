"""What the kernel holds jobs to, from the shipped units and with no setting."""

import pytest

from harness.hosts import USER
from harness.vm_site import HOLD, numbers

pytestmark = pytest.mark.long

JOBS = "/sys/fs/cgroup/system.slice/waka-jobs.service/jobs-n1"
ALLOWED = "grep Cpus_allowed_list /proc/self/status | cut -f2"


def take_memory(mb, then="true"):
    """dd's buffer is in use for as long as nobody reads the pipe."""
    return f"dd if=/dev/zero bs={mb}M count=1 status=none | {{ head -c1 >/dev/null; {then}; }}"


@pytest.mark.parametrize("setting", [None, "", "/inside"])
def test_jobs_are_contained_and_outlive_their_agent(vm, setting):
    if setting is not None:
        vm.configure_agent(cgroup=f"/sys/fs/cgroup/system.slice/waka-agent.service{setting}")
    job = vm.submit("cat /proc/self/cgroup; until [ -e go$PBS_JOBID ]; do sleep 1; done")
    assert f"waka-jobs.service/jobs-n1/{job}.1/script-" in vm.wait_for_output(job, "\n")
    vm.run("systemctl daemon-reload; systemctl restart waka-agent; systemctl restart 'waka*' || :")
    vm.run(f"touch go{job}.waka", USER)
    assert vm.wait_for_end(job)["outcome"] == "succeeded"
    assert [node["unenforced"] for node in vm.json("waka nodes")] == [[], []]
    vm.wait_for(lambda: not vm.run(f"find {JOBS} -mindepth 1 -type d").stdout, "no cgroup")


def test_hooks_are_outside_the_job(vm):
    vm.run("printf '#!/bin/sh\ncat /proc/self/cgroup >/dev/shm/hook' >hook; chmod +x hook")
    vm.configure_agent(prologue="/root/hook")
    assert "/script-" in vm.finish("cat /proc/self/cgroup")["output"]
    assert "waka-agent.service" in vm.run("cat /dev/shm/hook; rm /dev/shm/hook").stdout


def test_a_job_cannot_leave_its_processors(vm):
    neighbour = vm.submit(f"{ALLOWED}; {HOLD}", "nodes=n1:ppn=2")
    theirs = numbers(vm.wait_for_output(neighbour, "holding").split()[0])
    ended = vm.finish(f"{ALLOWED}; taskset -c 0-7 sh -c '{ALLOWED}'\n"
                      f"mpirun -np 1 sh -c '{ALLOWED}'", "nodes=n1:ppn=2")
    own, widened, rank = map(numbers, ended["output"].split())
    assert len(own) >= 2 and not own & theirs
    assert widened == own and rank <= own


def test_files_in_memory_and_swap_count_against_the_limit(vm):
    vm.run("mkswap -q /dev/vdb; swapon /dev/vdb")
    try:
        for script in "dd if=/dev/zero of=/dev/shm/big bs=1M count=400", take_memory(200):
            ended = vm.finish(f"{script}; echo survived", "nodes=n1,mem=50mb")
            assert (ended["outcome"], ended["output"]) == ("out_of_memory", "")
            assert "more than its 50 MB" in ended["note"]
    finally:
        vm.run("swapoff /dev/vdb")
    assert vm.run("ls /dev/shm").stdout == ""


def test_going_over_on_another_node_ends_the_job(vm):
    ended = vm.finish(f"waka-rsh n2 '{take_memory(200)}'; sleep 3000", "nodes=n1+n2,pmem=50mb")
    assert ended["outcome"] == "out_of_memory" and "n2" in ended["note"]


def test_a_job_within_its_memory_outlives_smaller_ones_that_reserved_none(vm):
    innocent = vm.submit(take_memory(700, HOLD), "nodes=n1,mem=750mb")
    vm.wait_for_output(innocent, "holding")
    greedy = vm.finish(f"for i in {{1..8}}; do {take_memory(100, 'sleep 3000')} & done; wait")
    assert (greedy["outcome"], vm.job(innocent)["state"]) == ("out_of_memory", "running")
    assert "had reserved none" in greedy["note"]
    assert "CONSTRAINT_NONE" not in vm.run("dmesg").stdout, "the system itself ran out"


def test_usage_is_that_of_all_processes_without_cached_files(vm):
    meet = "touch $TMPDIR/$i; until [ $(ls $TMPDIR | wc -l) -ge 4 ]; do sleep 0.2; done"
    four = vm.finish(f"for i in 1 2 3 4; do {take_memory(60, meet)} & done; wait")
    assert 240 << 10 <= four["usage"]["memory_peak_kb"] < 300 << 10
    for then in "true", "sleep 12; rm $TMPDIR/big":  # It is measured every 10 s at least.
        writer = vm.finish(f"dd if=/dev/zero of=$TMPDIR/big bs=1M count=200; {then}")
        assert writer["usage"]["memory_peak_kb"] < 50 << 10


def test_a_job_that_takes_every_process_leaves_some_to_others(vm):
    threads = ("import _thread as t, time\nt.stack_size(1 << 16)\nfor n in range(20000):\n"
               " try: t.start_new_thread(time.sleep, (3000,))\n except RuntimeError: break\n"
               "print(n, 'holding', flush=True); time.sleep(3000)")
    job = vm.submit(f'exec /usr/bin/python3 -c "{threads}"')
    assert 2000 < int(vm.wait_for_output(job, "holding").split()[0]) < 4000
    assert vm.finish("seq 50 | xargs -P50 -n1 true")["outcome"] == "succeeded"


def test_nothing_is_left_when_both_supervisors_are_killed(vm):
    job = vm.submit(f"setsid sleep 3000 & {HOLD}", "nodes=n1", "-r", "n")
    vm.wait_for_output(job, "holding")
    vm.run("pkill -STOP waka-supervisor; pkill -KILL waka-supervisor")
    assert vm.wait_for_end(job)["outcome"] == "node_lost"
    left = f"pgrep -u {USER} -x sleep; find /tmp -name 'waka-{job}.*'"
    vm.wait_for(lambda: not vm.run(f"set +e; {left}").stdout, "its processes and TMPDIR to go")


def test_a_suspended_job_cannot_be_woken_by_its_owner(vm):
    job = vm.submit("while :; do echo tick; sleep 0.2; done")
    vm.wait_for_output(job, "tick")
    vm.run(f"mjobctl -s {job}")
    frozen = f"grep -q 'frozen 1' {JOBS}/{job}.1/cgroup.events"
    vm.run(f"until {frozen}; do sleep 0.2; done; pkill -CONT -u {USER}; {frozen}")
    ticks = vm.output(job)
    vm.run(f"mjobctl -r {job}")
    vm.wait_for_output(job, ticks + "tick")


def test_a_job_has_its_own_shared_memory_and_can_have_its_own_tmp(vm):
    vm.configure_agent(private_folders="/tmp, /dev/shm/")
    vm.run("touch /tmp/outside")
    first = vm.submit(f"touch /tmp/mine /dev/shm/mine $TMPDIR/mine\n"
                      f"waka-rsh n1 'ls /tmp/mine /dev/shm/mine $TMPDIR/mine' | wc -l; {HOLD}")
    assert vm.wait_for_output(first, "holding") == "3\nholding\n"
    assert vm.finish("ls /dev/shm; ls /tmp | grep -v ^waka-")["output"] == ""
    vm.run(f"qdel {first}; waka wait {first}", USER, status=None)
    assert vm.run(f"find /tmp /dev/shm -name mine -o -name 'waka-{first}.*'").stdout == ""


def test_a_job_sees_what_is_mounted_after_its_start(vm):
    job = vm.submit("echo holding; until cat /mnt/late/file 2>/dev/null; do sleep 0.2; done")
    vm.wait_for_output(job, "holding")
    vm.run("mkdir -p /mnt/late; mount -t tmpfs none /mnt/late; echo found >/mnt/late/file")
    vm.wait_for_output(job, "found")


def test_jobs_get_limits_conf_and_otherwise_the_limits_of_the_unit(vm):
    vm.run(f"printf '{USER} - nofile 777\\n{USER} - maxlogins 0\\n' >/etc/security/limits.d/t.conf")
    try:
        show = "ulimit -n; ulimit -l"
        assert vm.finish(f"{show}; waka-rsh n1 '{show}'")["output"].split() == 2 * [
            "777", "unlimited"]
    finally:
        vm.run("rm /etc/security/limits.d/t.conf")


def test_the_daemons_are_protected_watched_and_always_restarted(vm):
    main_pid = "systemctl show --value -p MainPID waka-agent"
    vm.run(f"""for round in 1 2 3 4 5 6 7; do
                   pid=$({main_pid}); kill -KILL $pid
                   while [[ $({main_pid}) =~ ^(0|$pid)$ ]]; do sleep 0.1; done
               done""")
    vm.wait_for_nodes()
    assert vm.run(f"cat /proc/$({main_pid})/oom_score_adj").stdout == "-900\n"
    assert "RemoveIPC=no" in vm.run("systemd-analyze cat-config systemd/logind.conf").stdout.split()
    for unit in "wakad", "waka-agent":
        fed = f"systemctl show --value -p WatchdogTimestampMonotonic {unit}"
        vm.run(f'first=$({fed})\n'
               f'timeout 100 bash -c "while [ \\$({fed}) = $first ]; do sleep 2; done"')


def test_a_shutdown_ends_jobs_as_lost_before_their_file_system_goes(vm):
    job = vm.submit("echo start >>starts; [ $(wc -l <starts) = 1 ] || exit 0\n"
                    "while echo tick >>$HOME/ticks; do sleep 0.1; done; exit 1")
    vm.wait_for((vm.home / "ticks").exists, "the job to write")
    vm.reboot()
    vm.wait_for_nodes()
    [requeued] = [event for event in vm.json("waka events")
                  if (event["kind"], event["subject"]) == ("job.requeued", str(job))]
    assert requeued["time_s"] <= int(vm.run("grep btime /proc/stat").stdout.split()[1]) + 1
    assert vm.wait_for_end(job)["outcome"] == "succeeded"
    assert (vm.home / "starts").read_text() == "start\nstart\n"
