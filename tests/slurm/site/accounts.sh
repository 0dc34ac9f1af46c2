#!/bin/sh
# Slurm's accounts, which waka.cfg has too.
set -e
sacctmgr -i add cluster local
sacctmgr -i add qos high Priority=10
sacctmgr -i add qos single MaxJobsPerUser=1
sacctmgr -i add account science Fairshare=3
sacctmgr -i add account chem Parent=science
sacctmgr -i add account bio Parent=science
sacctmgr -i add account arts
sacctmgr -i add user alice Account=chem QOS=normal,high,single DefaultQOS=normal
sacctmgr -i add user alice Account=bio QOS=normal,high,single DefaultQOS=normal
sacctmgr -i add user bob Account=arts QOS=normal DefaultQOS=normal
