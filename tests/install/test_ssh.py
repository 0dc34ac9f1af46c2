"""The PAM module, under OpenSSH's server."""

import pytest

from harness.hosts import USER
from harness.vm_site import HOLD

pytestmark = pytest.mark.long

SSH = "ssh -o BatchMode=yes -o StrictHostKeyChecking=no"
START_SERVER = f"""
    useradd --system sshd; groupadd wheel
    ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/key
    printf '%s\\n' '@include common-auth' 'account required pam_waka.so admins=wheel' \\
        '@include common-account' '@include common-session' \\
        'session required pam_waka.so admins=wheel' >/etc/pam.d/sshd
    for home in /root /home/{USER}; do
        install -D -m 600 -o $(stat -c %U $home) /etc/ssh/key $home/.ssh/id_ed25519
        cp /etc/ssh/key.pub $home/.ssh/authorized_keys
        chown $(stat -c %U $home) $home/.ssh
    done
    mkdir -p /run/sshd
    /usr/sbin/sshd -f /dev/null -h /etc/ssh/key -o UsePAM=yes -o KexAlgorithms=curve25519-sha256"""


@pytest.fixture
def site(vm):
    vm.run(f"[ -e /etc/ssh/key ] || {{ {START_SERVER}; }}")
    return vm


def test_only_root_and_admins_get_in_without_a_job(site):
    elsewhere = site.submit(HOLD, "nodes=n2")
    site.wait_for_output(elsewhere, "holding")
    refused = site.run(f"{SSH} n1 true", USER, status=255)
    assert "You have no job on this node" in refused.stdout + refused.stderr
    site.run(f"{SSH} n1 true")
    site.run(f"gpasswd --add {USER} wheel")
    try:
        assert "waka-jobs" not in site.run(f"{SSH} n1 cat /proc/self/cgroup", USER).stdout
    finally:
        site.run(f"gpasswd --delete {USER} wheel")


def test_a_session_is_a_step_of_the_job_and_ends_with_it_even_without_an_agent(site):
    show = "echo $PBS_JOBID $TMPDIR; ls /dev/shm; grep Cpus_allowed_list /proc/self/status"
    job = site.submit(f"touch /dev/shm/mine; {show}; {HOLD}")
    seen = site.wait_for_output(job, "holding").removesuffix("holding\n")
    site.run("systemctl stop waka-agent")
    try:
        assert site.run(f"{SSH} n1 '{show}'", USER).stdout == seen
        leave = "cat /proc/self/cgroup; setsid sleep 3001 &>/dev/null &"
        assert f"/{job}.1/ssh-" in site.run(f"{SSH} n1 '{leave}'", USER).stdout
    finally:
        site.run("systemctl start waka-agent")
    site.run(f"qdel {job}")
    site.wait_for_end(job)
    site.run(f"pgrep -u {USER} -x sleep", status=1)
    site.run(f"{SSH} n1 true", USER, status=255)


def test_ranks_that_are_started_by_ssh_join_their_own_job_on_the_other_node(site):
    rank = "cat /proc/self/cgroup; setsid sleep 3001 &>/dev/null &"
    job = site.submit(f"echo holding; until [ -e launch ]; do sleep 0.2; done\n"
                      f"{SSH} -b n2 n1 '{rank}'", "nodes=n2+n1")
    site.wait_for_output(job, "holding")
    later = site.submit(HOLD)
    site.wait_for_output(later, "holding")
    (site.home / "launch").touch()
    assert site.wait_for_end(job)["outcome"] == "succeeded"
    assert f"jobs-n1/{job}.1/ssh-" in site.output(job)
    site.run("pgrep -fx 'sleep 3001'", status=1)
