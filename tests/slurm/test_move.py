"""The day of the move, from a real Slurm: its configuration, its usage and its waiting jobs."""

import os

import pytest

from harness import wait_until
from harness.places import CLIENTS
from harness.slurm import start_slurm

SUBMIT = r"""
printf '#!/bin/sh\n#SBATCH --mem=200\necho $1 $WORD $SLURM_NTASKS $SLURM_JOB_ACCOUNT\n' >job.sh
first=$(WORD=kept sbatch --parsable -J 'my job' -A bio -N2 -n5 -C 'intel|amd' -x n4 job.sh one)
array=$(sbatch --parsable -d afterok:$first -a 1-3:2%1 --gpus-per-node=a100:1 -o a.%A.%a job.sh)
sbatch -H -d afterany:$array,singleton -q high -L matlab:1 --wrap 'echo $SLURM_JOB_QOS'
"""


@pytest.mark.clients
@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to make a login host")
def test_a_site_moves(prefix, tmp_path):
    if not (CLIENTS / "slurm").exists():
        pytest.skip("ops/setup --clients has not unpacked Slurm")
    with start_slurm(CLIENTS / "slurm", tmp_path) as host:
        waka = f"{prefix}/bin/waka"
        host.run("sbatch --wait -n4 -o /dev/null --wrap 'sleep 2'", "alice")
        host.run("scontrol update PartitionName=batch State=DOWN")
        host.run(SUBMIT, "alice")

        host.env["WAKA_SERVER"] = "/home/cluster/replica-1/waka.sock"
        host.run(f"""set -e
            sacctmgr dump local file=dump.cfg; sacctmgr -P show qos >qos.txt
            {waka} import slurm /etc/slurm/slurm.conf --gres /etc/slurm/gres.conf \\
                --accounts dump.cfg --qos qos.txt >waka.cfg
            {waka} local up /home/cluster --replicas 1 --nodes 4 --procs 8 --config waka.cfg
            {waka} allocation grant chem 100""")
        usage = ("sacct -aXPD -o JobIDRaw,User,Group,Account,Partition,QOS,Start,End,AllocTRES "
                 f"-S now-1hour | {waka} import slurm-usage -")
        wait_until(lambda: "fairshare: 1. Charged to allocations: 1." in host.run(usage).stdout)

        assert host.run(f"{waka} import slurm-jobs /usr/bin moved").stdout.split() == (
            "700002 700001 alice waiting 700003 700002 alice waiting "
            "700004 700004 alice held").split()
        host.run(f"cut -d' ' -f2 moved | xargs {waka} release")
        host.run(f"{waka} wait 700004", "alice")
        assert host.run("cat slurm-700001.out a.700002.[13] slurm-700004.out", "alice").stdout == (
            "one kept 5 bio\nchem\nchem\nhigh\n")
