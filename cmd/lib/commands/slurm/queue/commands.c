/* The table of squeue, sinfo, scancel and scontrol. */
#include "cmd/lib/commands/slurm/queue/commands.h"

#include "cmd/lib/commands/slurm/style.h"

const struct command slurm_queue_commands[] = {
    {"squeue", "[JOBS]", "Show the jobs that wait and run",
     "The operand is the list for -j. The commonest letters of -o are i id, j name, u user,\n"
     "P partition, t and T state, r reason, R nodes or reason, M time used, l limit, S start,\n"
     "D nodes, C processors and m memory. `-o %all` shows all of them.",
     "squeue --me\n"
     "squeue -h -t all -j 7 -o %T",
     squeue_options, 0, run_squeue, .style = &slurm_style},
    {"sinfo", NULL, "Show partitions and the states of their nodes",
     "Nodes that agree in the fields that are shown share a line. `-o %all` shows all of them.",
     "sinfo -s\n"
     "sinfo -N -o '%N %c %m %G %t'",
     sinfo_options, 0, run_sinfo, .style = &slurm_style},
    {"scancel", "[JOB...]", "Cancel or signal jobs and steps",
     "A job is 7, a member 7_3, several 7_[4-5], and a step 7.0. Options narrow the jobs that are\n"
     "named, or else choose from all that you may cancel.",
     "scancel 7 8_[1-4]\n"
     "scancel --me -t PENDING\n"
     "scancel -b -s USR1 7",
     scancel_options, 0, run_scancel, .style = &slurm_style},
    {"scontrol", "KEYWORD [WORD...]", "Show or change a job, node, partition or reservation",
     "show job|node|partition|reservation|licenses|config [NAME]\n"
     "show hostnames|hostlist|hostlistsorted [LIST]\n"
     "hold|uhold|release|requeue|requeuehold|suspend|resume JOB,...\n"
     "update JobId=JOB KEY=VALUE..., or NodeName=HOSTS State=DRAIN|RESUME Reason=TEXT\n"
     "create reservation KEY=VALUE..., and delete ReservationName=NAME\n"
     "write batch_script JOB [FILE|-]\n"
     "ping",
     "scontrol show job 7\n"
     "scontrol update JobId=7 TimeLimit=2:00:00\n"
     "scontrol show hostnames $SLURM_JOB_NODELIST",
     scontrol_options, 0, run_scontrol, .style = &slurm_style},
    {0},
};
