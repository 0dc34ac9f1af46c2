"""Placement and devices, on a machine with two memory nodes of two cores with two threads each."""

import pytest

from harness.hosts import USER
from harness.vm_site import HOLD, numbers

pytestmark = pytest.mark.long


def cpu_sets(vm, pattern):
    return [numbers(line) for line in vm.run(f"cat /sys/devices/system/{pattern}").stdout.split()]


def allowed(vm, pid):
    return numbers(vm.run(f"grep Cpus_allowed_list /proc/{pid}/status").stdout.split()[1])


def start(vm, resources, script=""):
    """Returns the job, and the pids that it printed. Its own comes first."""
    job = vm.submit(f"echo $$\n{script}\n{HOLD}", resources)
    return job, vm.wait_for_output(job, "holding").split()[:-1]


def test_jobs_get_whole_cores_on_one_memory_node(vm):
    cores = cpu_sets(vm, "cpu/cpu*/topology/thread_siblings_list")
    memory_nodes = cpu_sets(vm, "node/node*/cpulist")
    node = vm.json("waka nodes n1")[0]
    assert node["procs"] == 4
    assert node["hardware"] == {"sockets": 2, "cores": 4, "threads": 8, "memory_nodes": 2,
                                "proc_unit": "core", "gpus": [], "gpu_error": None}
    first, pair, last = (allowed(vm, start(vm, f"nodes=n1:ppn={count}")[1][0])
                         for count in (1, 2, 1))
    assert first in cores and last in cores
    assert sorted(map(sorted, [pair, first | last])) == sorted(map(sorted, memory_nodes))


def test_a_resumed_job_moves_with_its_cgroup_and_keeps_its_ranks_apart(vm):
    bind_one = ("taskset -c $(grep Cpus_allowed_list /proc/self/status | grep -o '[0-9]*$') "
                "sleep 3000 & echo $!")
    moved, (script, rank) = start(vm, "nodes=n1:ppn=2", bind_one)
    ending, [other] = start(vm, "nodes=n1:ppn=2")
    had, freed = allowed(vm, script), allowed(vm, other)
    assert allowed(vm, rank) == {max(had)}
    vm.run(f"qsig -s suspend {moved}")
    assert allowed(vm, start(vm, "nodes=n1:ppn=2")[1][0]) == had
    vm.run(f"qdel {ending}", USER)
    vm.run(f"qsig -s resume {moved}")
    vm.wait_for(lambda: (allowed(vm, script), allowed(vm, rank)) == (freed, {max(freed)}),
                "the job to move")
    task = vm.run(f"waka-rsh --job {moved} n1 'taskset -c 0-7 grep Cpus_allowed_list "
                  "/proc/self/status'", USER)
    assert numbers(task.stdout.split()[1]) == freed


def test_a_job_opens_only_its_own_device_files(vm):
    """The devices are those of /dev/zero, /dev/full and /dev/random."""
    vm.run("cd /dev; rm -f test*; mknod -m 666 testgpu0 c 1 5; mknod -m 666 testgpu1 c 1 7\n"
           "mknod -m 666 testtape c 1 8")
    vm.configure_agent(gres="gpus=2, tape=1",
                       device_files="gpus=/dev/testgpu[0-1], tape=/dev/testtape")
    vm.wait_for(lambda: "tape" in vm.json("waka nodes n1")[0]["gres"], "the devices")
    look = ('echo "[$CUDA_VISIBLE_DEVICES]"\n'
            "for file in /dev/test*; do head -c1 $file &>/dev/null && echo $file; done")
    assert [start(vm, resources, look)[1][1:] for resources in (
        "nodes=n1:gpus=1", "nodes=n1:gpus=1,gres=tape", "nodes=n1")] == [
        ["[0]", "/dev/testgpu0"], ["[0]", "/dev/testgpu1", "/dev/testtape"], ["[]"]]


def test_a_node_without_its_declared_gpus_is_offline(vm):
    vm.run("waka config show >before.cfg\n"
           "{ cat before.cfg; echo 'NODECFG[n1] GRES=gpus:4'; } >gpus.cfg\n"
           "waka config apply --force gpus.cfg")
    try:
        node = vm.json("waka nodes n1")[0]
        assert (node["state"], node["note"]) == (
            "offline", "NODECFG gives it gpus:4, and its agent found no GPU")
    finally:
        vm.run("waka config apply --force before.cfg")
