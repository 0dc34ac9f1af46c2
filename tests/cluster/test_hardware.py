"""What agents detect, on made-up machines, and which of it jobs are given."""

import os
from pathlib import Path

import pytest

from harness import wait_until
from harness.machines import Machine

HOLD = "until [ -e go ]; do sleep 0.05; done"
H100 = "NVIDIA H100 80GB HBM3"
A100 = "NVIDIA A100-SXM4-40GB"


@pytest.fixture
def site(start_cluster):
    return start_cluster(replicas=1, nodes=1, config="JOBKILLDELAY 1\nDEFERTIME 0\n")


@pytest.fixture
def machine(site):
    return Machine(site.cwd / "machine")


def boot(site, machine, **settings):
    """Starts n1's agent afresh, with nothing in its settings about its processors."""
    path = site.directory / "agent-n1" / "agent.conf"
    path.write_text("".join(line for line in path.read_text().splitlines(True)
                            if not line.startswith("procs")))
    site.env.update(machine.env)
    site.configure_agent("n1", **{"detect_gpus": "on", **settings})
    # The agent registers before it passes on a request.
    return site.json("waka nodes n1 --json", env={"WAKA_SERVER": str(path.parent / "waka.sock")})[0]


def node(site):
    return site.json("waka nodes n1 --json")[0]


def configure(site, text):
    (site.cwd / "waka.cfg").write_text(f"JOBKILLDELAY 1\n{text}\n")
    site.run("waka config apply waka.cfg --force")
    return node(site)


def written(site, name):
    path = site.cwd / name
    return wait_until(lambda: path.exists() and path.read_text(), name).splitlines()


def device_variables(site, request, *flags, **options):
    """Starts a job that runs on, and returns what its variables say of its devices."""
    job = site.qsub("(echo NAMES=; env | grep DEVICE) > $TMPDIR/seen; mv $TMPDIR/seen $PBS_JOBID\n"
                    + HOLD, "-d", site.cwd, "-l", request, *flags, **options)
    return dict(line.split("=", 1) for line in written(site, f"{job}.local")[1:])


def counts(record):
    return {name: gres["count"] for name, gres in record["gres"].items()}


def test_a_processor_is_a_core_unless_the_site_says_otherwise(site, machine):
    found = boot(site, machine)
    assert (found["procs"], found["state"]) == (8, "idle")
    assert found["hardware"] == {"sockets": 2, "cores": 8, "threads": 16, "memory_nodes": 2,
                                 "proc_unit": "core", "gpus": [], "gpu_error": None}
    assert site.run("waka nodes --hardware").stdout.split()[8:] == "n1 2 8 16 2 8 core".split()
    for line, expected in [("NODECFG[DEFAULT] PROCUNIT=thread", (16, "thread")),
                           ("NODECFG[n1] PROCS=16", (16, "thread")),
                           ("NODECFG[n1] PROCS=6", (6, "core")),
                           ("NODECFG[n1] PROCS=6 PROCUNIT=THREAD", (6, "thread")),
                           ("NODECFG[n1] PROCUNIT=CORE", (8, "core"))]:
        found = configure(site, line)
        assert (found["procs"], found["hardware"]["proc_unit"]) == expected
    assert boot(site, machine)["state"] == "idle"


def test_no_vendors_library_or_plugin_is_loaded_without_its_gpu(site, machine):
    machine.add_pci_device(1, 0x10de, pci_class=0x040300)  # A sound card.
    machine.add_pci_device(2, 0x1a03, pci_class=0x030000)  # The console.
    assert boot(site, machine)["hardware"]["gpus"] == []
    assert not machine.library_loaded.exists()
    machine.add_nvidia(0x3b, 0, H100)
    machine.env["HWLOC_PLUGINS_VERBOSE"] = "1"
    assert counts(boot(site, machine)) == {"gpus:h100": 1}
    assert machine.library_loaded.exists()
    assert "nvidia" not in Path(f"/proc/{site.pid('agent-n1')}/maps").read_text()
    assert "hwloc_opencl" not in site.logs()["agent-n1"]


def test_nvidia_gpus_and_instances_are_given_by_identity(site, machine):
    machine.add_nvidia(0xc1, 0, A100, memory_node=1, profiles=("3g.20gb", "1g.5gb", "1g.5gb"))
    machine.add_nvidia(0x3b, 1, A100)
    found = boot(site, machine)
    assert counts(found) == {"gpus:a100": 1, "gpus:a100_3g.20gb": 1, "gpus:a100_1g.5gb": 2}
    assert found["hardware"]["gpus"][:2] == [
        {"model": A100, "type": "a100", "identity": "GPU-3b", "address": "0000:3b:00.0",
         "memory_node": 0, "files": ["/dev/nvidia1"]},
        {"model": A100 + " MIG 3g.20gb", "type": "a100_3g.20gb", "identity": "MIG-c1-1",
         "address": "0000:c1:00.0", "memory_node": 1,
         "files": ["/dev/nvidia0", "/dev/nvidia-caps/nvidia-cap12",
                   "/dev/nvidia-caps/nvidia-cap13"]}]
    stale = {name: "7" for name in ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER",
                                    "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES",
                                    "GPU_DEVICE_ORDINAL", "WAKA_DEVICE_FILES")}
    assert device_variables(site, "gres=gpus:a100:1", "-V", env=stale) == {
        "CUDA_VISIBLE_DEVICES": "GPU-3b", "CUDA_DEVICE_ORDER": "PCI_BUS_ID",
        "WAKA_DEVICE_FILES": "/dev/nvidia1"}
    assert device_variables(site, "nodes=1", "-V", env=stale) == {
        "CUDA_VISIBLE_DEVICES": "", "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}
    assert [device_variables(site, "gres=gpus:a100_1g.5gb:1")["CUDA_VISIBLE_DEVICES"]
            for _ in range(2)] == ["MIG-c1-2", "MIG-c1-3"]


@pytest.mark.parametrize("unique_id, product, kind, second", [
    (0xdeadbeef, "AMD Instinct MI250X", "mi250x", "GPU-00000000deadbef0"), (0, "", "gfx90a", "1")])
def test_amd_gpus_are_given_through_rocr(site, machine, unique_id, product, kind, second):
    machine.add_amd(0xc1, unique_id, product)
    machine.add_amd(0x11, unique_id and unique_id + 1, product)
    assert counts(boot(site, machine)) == {f"gpus:{kind}": 2}
    device_variables(site, "nodes=1:gpus=1")
    assert device_variables(site, "nodes=1:gpus=1") == {
        "ROCR_VISIBLE_DEVICES": second, "HIP_VISIBLE_DEVICES": "0", "CUDA_VISIBLE_DEVICES": "0",
        "WAKA_DEVICE_FILES": "/dev/dri/renderD129,/dev/dri/card2"}
    assert set(device_variables(site, "nodes=1").values()) == {""}
    assert not machine.library_loaded.exists()


@pytest.mark.parametrize("vendor", ["nvidia", "amd"])
def test_top_shows_the_use_of_the_jobs_own_gpus(site, machine, vendor):
    for number, bus in enumerate([10, 20, 40]):
        if vendor == "nvidia":
            machine.add_nvidia(bus, number, H100)
        else:
            machine.add_amd(bus, bus)
    boot(site, machine)
    device_variables(site, "nodes=1:gpus=1")
    job = site.qsub(HOLD, "-l", "nodes=1:gpus=2")
    site.wait_for_state(job, "running")
    row = wait_until(lambda: [line.split() for line in site.run("waka", "top", job).stdout
                              .splitlines()[1:] if line.split()[-2] != "-"], "the GPUs' use")[0]
    assert row[-4:-1] == ["2", "60", "60"]


def test_declared_gpus_must_be_found(site, machine):
    machine.add_nvidia(1, 0, "NVIDIA T400")
    machine.add_nvidia(2, 1, H100)
    machine.add_nvidia(3, 2, A100)
    machine.add_nvidia(4, 3, "lost")
    found = ("its agent found gpus:t400:1,gpus:h100:1,gpus:a100:1 "
             "(NVIDIA's library says: GPU is lost)")
    assert boot(site, machine, gres="gpus:v100=1")["note"] == (
        f"agent.conf gives it gpus:v100:1, and {found}")
    for declared in "gpus:4", "gpus:h100:2", "gpus:a10:1":
        record = configure(site, f"NODECFG[n1] GRES={declared}")
        assert record["state"] == "offline"
        assert record["note"] == f"NODECFG gives it {declared}, and {found}"
    assert configure(site, "NODECFG[n1] GRES=gpus:A100_40gb:1,gpus:h100:1")["state"] == "idle"
    assert device_variables(site, "gres=gpus:a100_40gb:1")["CUDA_VISIBLE_DEVICES"] == "GPU-3"
    assert device_variables(site, "nodes=1:gpus=1")["CUDA_VISIBLE_DEVICES"] == "GPU-2"


def test_a_node_whose_driver_fails_returns_with_it(site, machine):
    configure(site, "NODECFG[n1] GRES=gpus:1")
    assert boot(site, machine)["note"] == "NODECFG gives it gpus:1, and its agent found no GPU"
    machine.add_pci_device(1, 0x10de)
    assert "Driver Not Loaded" in boot(site, machine)["note"]
    machine.add_nvidia(2, 0, "crash")
    assert "crashed" in boot(site, machine)["note"]
    machine.remove_nvidia(2)
    machine.add_nvidia(3, 0, H100)
    assert boot(site, machine)["state"] == "idle"
    machine.remove_nvidia(3)
    assert boot(site, machine)["state"] == "offline"
    machine.add_nvidia(4, 0, H100)
    assert boot(site, machine)["state"] == "idle"


def test_a_running_job_keeps_its_gpu_when_another_is_lost(site, machine):
    for number, model in enumerate([A100, H100, H100]):
        machine.add_nvidia(number + 1, number, model)
    boot(site, machine)
    assert device_variables(site, "gres=gpus:h100:1")["CUDA_VISIBLE_DEVICES"] == "GPU-2"
    machine.remove_nvidia(1)
    assert boot(site, machine)["note"] == "it had 3 GPUs, and now has 2"
    site.run("waka nodes online n1")
    assert device_variables(site, "gres=gpus:h100:1")["CUDA_VISIBLE_DEVICES"] == "GPU-3"


def test_device_files_are_named_by_hand(site, machine):
    machine.add_nvidia(1, 0, H100)
    for name in "gpu0", "gpu1", "left":
        (site.cwd / name).touch()
    files = f"gpus={site.cwd}/gpu[0-1], fpga={site.cwd}/left, {site.cwd}/right"
    found = boot(site, machine, gres="gpus=2, fpga=2", device_files=files)
    assert found["note"] == f"its device file {site.cwd}/right does not exist"
    (site.cwd / "right").touch()
    assert boot(site, machine)["state"] == "idle" and not machine.library_loaded.exists()
    first = device_variables(site, "nodes=1:gpus=1,gres=fpga")
    boot(site, machine)
    second = device_variables(site, "nodes=1:gpus=1,gres=fpga")
    assert [each["WAKA_DEVICE_FILES"] for each in (first, second)] == [
        f"{site.cwd}/gpu0,{site.cwd}/left", f"{site.cwd}/gpu1,{site.cwd}/right"]
    assert second["CUDA_VISIBLE_DEVICES"] == "1"


@pytest.mark.parametrize("files, complaint", [
    ("gpus=/dev/a", "files for 1 of them"), ("gpus=/dev/a[0-2]", "too few gpus to include /dev/a2"),
    ("/dev/a", "is not as in"), ("gpus=/dev/a[1-0]", "is not as in"), ("gpus=a", "is not as in"),
    ("gpus=/dev/a, /dev/a", "there twice"), ("gpus=/dev/a[0-1], tape=/dev/t", "too few tape")])
def test_wrong_device_files_are_refused(shell, files, complaint):
    (shell.cwd / "agent.conf").write_text(
        f"[agent]\nreplicas = localhost:1\ngres = gpus=2\ndevice_files = {files}\n")
    assert complaint in shell.run("waka-agent", shell.cwd, status=1).stderr


@pytest.mark.parametrize("restarts", [False, True])
def test_a_job_resumes_on_processors_that_are_free(site, restarts):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two processors")
    first_two = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    site.env["HWLOC_SYNTHETIC"] = f"core:2 pu:1(indexes={first_two})"
    site.configure_agent("n1", bind="on", procs=2)

    def start(name):
        job = site.qsub(f"sleep 600 & echo $$ $! > {name}; wait", "-d", site.cwd)
        return job, [int(pid) for pid in written(site, name)[0].split()]

    def processors(pids):
        return set().union(*map(os.sched_getaffinity, pids))

    first, first_pids = start("first")
    second, second_pids = start("second")
    had, others = processors(first_pids), processors(second_pids)
    site.run(f"qsig -s suspend {first}")
    _, third_pids = start("third")
    assert processors(third_pids) == had
    if restarts:
        site.configure_agent("n1")
    site.run("qdel", second)
    site.run(f"qsig -s resume {first}")
    wait_until(lambda: processors(first_pids) == others, "the job to move")
    task = site.run("waka-rsh", "--job", first, "n1", "grep Cpus_allowed_list /proc/self/status")
    assert {int(task.stdout.split()[1])} == others
