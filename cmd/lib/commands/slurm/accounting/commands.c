/* The table of sacct, sstat, seff, sprio, sshare, sacctmgr and sdiag. */
#include "cmd/lib/commands/slurm/accounting/commands.h"

#include "cmd/lib/commands/slurm/style.h"

const struct command slurm_accounting_commands[] = {
    {"sacct", NULL, "Show jobs and their steps, from the queue and the history",
     "It shows your jobs since midnight, or everybody's if you are root. A job is there from the "
     "moment that it is submitted, and may be asked for as often as you like.",
     "sacct -j 7 -o jobid,state,elapsed,maxrss\n"
     "sacct -X -S 2027-03-01 -s FAILED,TIMEOUT\n"
     "sacct -a -X -P -S now-1day -o user,account,cputimeraw",
     sacct_options, .run = run_sacct, .style = &slurm_style},
    {"sstat", "[JOB...]", "Show what the steps of your running jobs have used so far",
     "For a job, it shows the first step that is running, or the script if there is none.",
     "sstat -a -j 7 -o jobid,maxrss,avecpu", sstat_options, COMMAND_ON_HOST, .run = run_sstat,
     .style = &slurm_style},
    {"seff", "JOB", "Compare what a job used with what it reserved", .examples = "seff 7",
     .run = run_seff, .style = &slurm_style},
    {"sprio", NULL, "Show what the priorities of waiting jobs are made of",
     "`waka priority` has the factors under their own names.", "sprio -l -u ann", sprio_options,
     .run = run_sprio, .style = &slurm_style},
    {"sshare", NULL, "Show the accounts' shares and usage",
     "`waka fairshare` also has the usage of groups, classes and QOS.", "sshare -a\nsshare -U",
     sshare_options, .run = run_sshare, .style = &slurm_style},
    {"sacctmgr", "VERB [WORD...]", "Show users, accounts, associations and QOS",
     "VERB is `show` or `list`, and the first WORD is user, account, association, qos or cluster. "
     "Each other is a name, `withassoc`, `tree`, "
     "`format=FIELD,...`, or a condition on user, account, qos or cluster, such as `user=ann`. It "
     "changes nothing: that is for `waka account`, `waka allocation` and `waka config`.",
     "sacctmgr -nP show assoc user=ann format=account,qos\nsacctmgr show qos format=name,maxwall",
     sacctmgr_options, .run = run_sacctmgr, .style = &slurm_style},
    {"sdiag", NULL, "Show how many jobs the cluster has taken, started and ended",
     "The counts are the leader's, since its process started. `waka cluster status` and /metrics "
     "tell more.",
     "sdiag", sdiag_options, .run = run_sdiag, .style = &slurm_style},
    {0},
};
