#include "cmd/waka/jobs/jobs.h"
#include "cmd/waka/jobs/submission.h"

static const struct option_spec list_options[] = {
    {'a', "all", NULL, "completed jobs too"},
    {'m', "mine", NULL, "only your own"},
    {'u', "user", "USER", "only this user's"},
    {'q', "queue", "CLASS", "only those in this class"},
    {0},
};

static const struct option_spec hold_options[] = {
    {'u', "user", NULL, "the user hold"},
    {'s', "system", NULL, "the system hold (ADMIN2)"},
    {'b', "batch", NULL, "the batch hold (ADMIN2)"},
    {'a', "every-hold", NULL, "all three"},
    {0},
};

static const struct option_spec qstat_options[] = {
    {'a', NULL, NULL, "a wider table, with what each job asked for"},
    {'u', NULL, "USER,...", "the same, for these users' jobs"},
    {'r', NULL, NULL, "the same, for running jobs"},
    {'i', NULL, NULL, "the same, for waiting jobs"},
    {'n', NULL, NULL, "the same, with each job's nodes"},
    {'s', NULL, NULL, "the same, with each job's comment"},
    {'c', NULL, NULL, "leave out completed jobs"},
    {'f', NULL, NULL, "every attribute"},
    {'1', NULL, NULL, "with -f, -n or -s: do not break lines"},
    {'x', NULL, NULL, "every attribute, as XML"},
    {'Q', NULL, NULL, "each class's jobs by state"},
    {'q', NULL, NULL, "each class's limits"},
    {'B', NULL, NULL, "the cluster's totals"},
    {'t'}, /* Lists the members of arrays, of which there are none. */
    {0},
};

static const struct option_spec qselect_options[] = {
    {'u', NULL, "USER,...", "of these users"},
    {'s', NULL, "LETTERS", "in these states, such as QH"},
    {'q', NULL, "CLASS", "in this class"},
    {'N', NULL, "NAME", "with this name"},
    {'A', NULL, "NAME", "of this account"},
    {0},
};

static const struct option_spec qdel_options[] = {
    {'W', NULL, "SECONDS"},
    {'m', NULL, "MESSAGE"},
    {'p'},
    {0},
};

static const struct option_spec qhold_options[] = {
    {'h', NULL, "LETTERS", "u: user (the default), s: system, o: batch"},
    {0},
};

#define SUBMIT_DETAILS                                                                             \
    "The script is the operand or standard input, and is copied at once. Its #PBS lines, up to\n"  \
    "the first command, hold options too; the command line overrides them."
#define ALL_DETAILS "`all` stands for all your own jobs."

const struct command job_commands[] = {
    {"waka submit", "[SCRIPT]", "Submit a job", SUBMIT_DETAILS,
     "waka submit -l nodes=2:ppn=8,walltime=1:00:00 job.sh\n"
     "echo hostname | waka submit --wait\n"
     "waka submit --check job.sh",
     submit_options, COMMAND_JSON, run_submit},
    {"waka jobs", "[JOB...]", "List jobs", NULL,
     "waka jobs --mine\n"
     "waka jobs --all --json",
     list_options, COMMAND_JSON | COMMAND_STALE, run_jobs},
    {"waka script", "JOB", "Print a job's script", "Only its owner and administrators may.",
     "waka script 7", NULL, COMMAND_JSON | COMMAND_STALE, run_script},
    {"waka wait", "[JOB...]", "Wait until jobs have ended",
     "With no JOB, waits for all your own. Exits 1 if any of them failed.", "waka wait 7 8", NULL,
     0, run_wait},
    {"waka cancel", "JOB...", "Cancel jobs",
     "A running job gets SIGTERM, then SIGKILL. " ALL_DETAILS,
     "waka cancel 7 8\n"
     "waka cancel all",
     NULL, 0, run_cancel},
    {"waka hold", "JOB...", "Keep jobs from starting", "The default is a user hold. " ALL_DETAILS,
     "waka hold 7\n"
     "waka hold --system 7",
     hold_options, 0, run_hold},
    {"waka release", "JOB...", "Lift holds, and end a deferral",
     "The default is the user hold. " ALL_DETAILS, "waka release 7", hold_options, 0, run_release},

    {"qsub", "[SCRIPT]", "Submit a job", SUBMIT_DETAILS,
     "qsub -N test -l nodes=2:ppn=8,walltime=1:00:00 job.sh", qsub_options, COMMAND_TORQUE,
     run_qsub},
    {"qstat", "[JOB|CLASS...]", "Show jobs or classes", NULL,
     "qstat -u $USER\n"
     "qstat -f 7",
     qstat_options, COMMAND_TORQUE | COMMAND_STALE, run_qstat},
    {"qselect", NULL, "Print the ids of jobs", NULL, "qselect -u $USER -s QH", qselect_options,
     COMMAND_TORQUE | COMMAND_STALE, run_qselect},
    {"qdel", "JOB...", "Cancel jobs", ALL_DETAILS, "qdel 7", qdel_options, COMMAND_TORQUE,
     run_qdel},
    {"qhold", "JOB...", "Keep jobs from starting", ALL_DETAILS, "qhold 7", qhold_options,
     COMMAND_TORQUE, run_qhold},
    {"qrls", "JOB...", "Lift holds", ALL_DETAILS, "qrls 7", qhold_options, COMMAND_TORQUE,
     run_qrls},
    {"canceljob", "JOB...", "Cancel jobs", ALL_DETAILS, "canceljob 7", NULL, 0, run_canceljob},
    {"sethold", "JOB...", "Keep jobs from starting", "The default is a system hold. " ALL_DETAILS,
     "sethold -b 7", hold_options, 0, run_sethold},
    {"releasehold", "JOB...", "Lift holds, and end a deferral",
     "The default is every hold. " ALL_DETAILS, "releasehold -a 7", hold_options, 0,
     run_releasehold},
    {0},
};
