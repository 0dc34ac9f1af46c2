"""`waka nodes reboot` with systemd's own reboot, in the virtual machine."""

import pytest

pytestmark = pytest.mark.long

BOOT_ID = "cat /proc/sys/kernel/random/boot_id"


def test_a_node_drains_reboots_and_returns(vm):
    """The replica is on the same machine, so the reboot also outlives its leader."""
    vm.run(r"""install -d -m 755 /etc/waka/hooks
        printf '#!/bin/sh\nexec systemctl reboot\n' >/etc/waka/hooks/reboot
        chmod 755 /etc/waka/hooks/reboot""")
    vm.run("echo 'NODECFG[n1] REBOOTPROGRAM=reboot' >/tmp/reboot.cfg; "
           "waka config apply --force /tmp/reboot.cfg")
    first_boot = vm.run(BOOT_ID).stdout
    job = vm.submit("echo holding; until [ -e $HOME/drained ]; do sleep 0.2; done")
    vm.wait_for_output(job, "holding")
    vm.run("waka nodes reboot n1")
    vm.wait_for(lambda: vm.json("waka nodes n1")[0]["state"] == "draining", "n1 to drain")

    (vm.home / "drained").touch()
    vm.wait_for_boot()
    vm.wait_for_nodes()
    assert vm.run(BOOT_ID).stdout != first_boot
    assert vm.job(job)["outcome"] == "succeeded"
    events = vm.run("waka events --kind reboot").stdout
    assert "1 of the nodes were rebooted, and 0 failed" in events
    vm.run("echo 'ADMIN1 root' >/tmp/plain.cfg; waka config apply --force /tmp/plain.cfg")
