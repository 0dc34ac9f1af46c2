/* Waka's own commands for jobs, but for `submit` and `alter`, which are in ../dialect/. */
#include "cmd/lib/commands/native/jobs/control.h"
#include "cmd/lib/commands/native/jobs/job_filter.h"
#include "cmd/lib/commands/native/jobs/jobs.h"

static const struct option_spec list_options[] = {
    {'a', "all", NULL, "completed jobs too"},
    {'m', "mine", NULL, "only your own"},
    {'u', "user", "USER", "only this user's"},
    {'q', "queue", "CLASS", "only those in this class"},
    {'t', "members", NULL, "each member of an array, instead of one row"},
    JOB_FILTER_OPTIONS,
    {0},
};

static const struct option_spec cancel_options[] = {
    {0, "purge", NULL, "end them at once, without word from their nodes (ADMIN2)"},
    {0},
};

static const struct option_spec signal_options[] = {CONTROL_SIGNAL_OPTION, {0}};

static const struct option_spec rerun_options[] = {
    {'f', "failed", NULL, "an array's members that have failed, and none that runs"},
    {0, "hold", NULL, "give those a user hold, so that they can be altered first"},
    {0},
};

static const struct option_spec logs_options[] = {
    {'f', "follow", NULL, "go on printing until the job ends"},
    {'e', "errors", NULL, "standard error instead of standard output"},
    {0},
};

const struct command job_commands[] = {
    {"waka jobs", "[JOB...]", "List jobs", NULL,
     "waka jobs --mine\n"
     "waka jobs --node n17\n"
     "waka jobs --name 'md-*' --outcome failed,timeout\n"
     "waka jobs --all --json",
     list_options, COMMAND_JSON | COMMAND_STALE, run_jobs},
    {"waka script", "JOB", "Print a job's script", "Only its owner and administrators may.",
     "waka script 7", NULL, COMMAND_JSON | COMMAND_STALE, run_script},
    {"waka top", "JOB", "Show what a running job uses on each node",
     "100% is one processor, or one GPU, busy all the time. Nodes measure at least every ten "
     "seconds.\nOnly the job's owner and administrators may.",
     "waka top 7\n"
     "watch waka top 7",
     NULL, COMMAND_JSON, run_top},
    {"waka wait", "[JOB...]", "Wait until jobs have ended",
     "With no JOB, or `all`, waits for all your own. Exits 1 if any of them failed.",
     "waka wait 7 8\n"
     "waka wait all",
     NULL, 0, run_wait},
    {"waka cancel", "JOB...", "Cancel jobs",
     "A running job gets SIGTERM, then SIGKILL. " ALL_DETAILS,
     "waka cancel 7 8\n"
     "waka cancel all",
     cancel_options, 0, run_cancel},
    {"waka hold", "JOB...", "Keep jobs from starting", "The default is a user hold. " ALL_DETAILS,
     "waka hold 7\n"
     "waka hold --system 7",
     control_hold_options, 0, run_hold},
    {"waka release", "JOB...", "Lift holds, and end a deferral",
     "The default is the user hold. " ALL_DETAILS, "waka release 7", control_hold_options, 0,
     run_release},
    {"waka rerun", "JOB...", "Queue running jobs again, or an array's failed members",
     RUNNING_DETAILS
     "\nWith --failed, or if none runs, it stands for those that failed. Members that "
     "were\ncancelled count only if they are named.",
     "waka rerun 7\n"
     "waka rerun --failed 8[]",
     rerun_options, 0, run_rerun_any},
    {"waka signal", "JOB...", "Send a signal to running jobs", RUNNING_DETAILS,
     "waka signal -s USR1 7", signal_options, 0, run_signal},
    {"waka logs", "JOB", "Print a job's output", NULL,
     "waka logs -f 7\n"
     "waka logs --errors 7[4]",
     logs_options, 0, run_logs},
    {0},
};
