#include "cmd/lib/commands/native/jobs/jobs.h"
#include "cmd/lib/submit/submission.h"

static const struct option_spec list_options[] = {
    {'a', "all", NULL, "completed jobs too"},
    {'m', "mine", NULL, "only your own"},
    {'u', "user", "USER", "only this user's"},
    {'q', "queue", "CLASS", "only those in this class"},
    {'t', "members", NULL, "each member of an array, instead of one row"},
    {0},
};

static const struct option_spec hold_options[] = {
    {'u', "user", NULL, "the user hold"},
    {'s', "system", NULL, "the system hold (ADMIN2)"},
    {'b', "batch", NULL, "the batch hold (ADMIN2)"},
    {'a', "every-hold", NULL, "all three"},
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
    {'t', NULL, "RANGES", "only these members of an array"},
    {'W', NULL, "SECONDS", "the delay from SIGTERM to SIGKILL"},
    {'m', NULL, "MESSAGE", "why, for the job's note and its mail"},
    {'p'},
    {0},
};

static const struct option_spec qhold_options[] = {
    {'h', NULL, "LETTERS", "u: user (the default), s: system, o: batch"},
    {'t', NULL, "RANGES", "only these members of an array"},
    {0},
};

static const struct option_spec signal_options[] = {
    {'s', "signal", "SIGNAL", "a name or number, TERM by default; or suspend or resume (ADMIN2)"},
    {0},
};

static const struct option_spec logs_options[] = {
    {'f', "follow", NULL, "go on printing until the job ends"},
    {'e', "errors", NULL, "standard error instead of standard output"},
    {0},
};

static const struct option_spec mjobctl_options[] = {
    {'c', NULL, NULL, "cancel"},
    {'h', NULL, NULL, "hold; user, system, batch or all may come before the jobs"},
    {'u', NULL, NULL, "release, likewise"},
    {'R', NULL, NULL, "requeue"},
    {'s', NULL, NULL, "suspend (ADMIN2)"},
    {'r', NULL, NULL, "resume (ADMIN2)"},
    {'N', NULL, "signal=SIGNAL", "send a signal"},
    {'m', NULL, "wclimit=TIME", "change the walltime; += adds to it, and -= takes from it"},
    {'x', NULL, NULL, "start now, as runjob does (ADMIN2)"},
    FORCE_WALLTIME_OPTION,
    {'C'},
    {0},
};

#define SUBMIT_DETAILS                                                                             \
    "The script is the operand or standard input, and is copied at once. Its #PBS lines, up to\n"  \
    "the first command, hold options too; the command line overrides them. Options go before\n"    \
    "the script: the words after it are its arguments."
#define ALL_DETAILS "`all` stands for all your own jobs, and `7[1-9,12]` for members of an array."
#define EXPRESSION_DETAILS "A JOB may also be a regular expression for whole ids."
#define ALTER_DETAILS                                                                              \
    "Once a job has started, only its name, mail, -r and walltime can change, and more walltime\n" \
    "needs ADMIN2. -W depend replaces all its dependencies. A change to an array applies to the\n" \
    "members that have not started; 7[4], 7[1-4] and -t 1-4 choose some."

const struct command job_commands[] = {
    {"waka submit", "[SCRIPT [ARGUMENT...]]", "Submit a job", SUBMIT_DETAILS,
     "waka submit -l nodes=2:ppn=8,walltime=1:00:00 job.sh\n"
     "echo hostname | waka submit --wait\n"
     "waka submit --check job.sh",
     submit_options, COMMAND_JSON | COMMAND_RUNS_OPERANDS, run_submit,
     grid_engine_translate_if_meant},
    {"waka jobs", "[JOB...]", "List jobs", NULL,
     "waka jobs --mine\n"
     "waka jobs --all --json",
     list_options, COMMAND_JSON | COMMAND_STALE, run_jobs},
    {"waka script", "JOB", "Print a job's script", "Only its owner and administrators may.",
     "waka script 7", NULL, COMMAND_JSON | COMMAND_STALE, run_script},
    {"waka wait", "[JOB...]", "Wait until jobs have ended",
     "With no JOB, or `all`, waits for all your own. Exits 1 if any of them failed.",
     "waka wait 7 8\n"
     "waka wait all",
     NULL, 0, run_wait},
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
    {"waka alter", "JOB...", "Change what jobs ask for", ALTER_DETAILS,
     "waka alter -l walltime=4:00:00 7\n"
     "waka alter -t %10 7[]",
     alter_options, 0, run_alter, grid_engine_refuse},
    {"waka rerun", "JOB...", "Stop running jobs and queue them again", NULL, "waka rerun 7", NULL,
     0, run_rerun},
    {"waka signal", "JOB...", "Send a signal to running jobs", NULL, "waka signal -s USR1 7",
     signal_options, 0, run_signal},
    {"waka logs", "JOB", "Print a job's output", NULL,
     "waka logs -f 7\n"
     "waka logs --errors 7[4]",
     logs_options, 0, run_logs},

    {"qsub", "[SCRIPT [ARGUMENT...]]", "Submit a job", SUBMIT_DETAILS,
     "qsub -N test -l nodes=2:ppn=8,walltime=1:00:00 job.sh", qsub_options,
     COMMAND_TORQUE | COMMAND_RUNS_OPERANDS, run_qsub, grid_engine_translate_if_meant},
    {"msub", "[SCRIPT [ARGUMENT...]]", "Submit a job", SUBMIT_DETAILS,
     "msub -l nodes=2:ppn=8 job.sh", qsub_options, COMMAND_RUNS_OPERANDS, run_msub,
     grid_engine_refuse},
    {"qalter", "JOB...", "Change what jobs ask for", ALTER_DETAILS, "qalter -l walltime=4:00:00 7",
     qalter_options, COMMAND_TORQUE, run_alter, grid_engine_refuse},
    {"qrerun", "JOB...", "Stop running jobs and queue them again", NULL, "qrerun 7", NULL,
     COMMAND_TORQUE, run_rerun},
    {"qsig", "JOB...", "Send a signal to running jobs", NULL, "qsig -s USR1 7", signal_options,
     COMMAND_TORQUE, run_signal},
    {"qselect", NULL, "Print the ids of jobs", NULL, "qselect -u $USER -s QH", qselect_options,
     COMMAND_TORQUE | COMMAND_STALE, run_qselect},
    {"qdel", "JOB...", "Cancel jobs", ALL_DETAILS, "qdel 7", qdel_options, COMMAND_TORQUE,
     run_qdel},
    {"qhold", "JOB...", "Keep jobs from starting", ALL_DETAILS, "qhold 7", qhold_options,
     COMMAND_TORQUE, run_qhold},
    {"qrls", "JOB...", "Lift holds", ALL_DETAILS, "qrls 7", qhold_options, COMMAND_TORQUE,
     run_qrls},
    {"canceljob", "JOB...", "Cancel jobs", EXPRESSION_DETAILS, "canceljob 7", NULL, 0,
     run_canceljob},
    {"sethold", "JOB...", "Keep jobs from starting",
     "The default is a system hold. " EXPRESSION_DETAILS, "sethold -b 7", hold_options, 0,
     run_sethold},
    {"releasehold", "JOB...", "Lift holds, and end a deferral",
     "The default is every hold. " EXPRESSION_DETAILS, "releasehold -a 7", hold_options, 0,
     run_releasehold},
    {"mjobctl", "JOB...", "Control jobs", EXPRESSION_DETAILS,
     "mjobctl -c 7\n"
     "mjobctl -h system '7.*'",
     mjobctl_options, 0, run_mjobctl},
    {0},
};
