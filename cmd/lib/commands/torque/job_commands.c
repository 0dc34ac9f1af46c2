/* Torque's commands for jobs: the table of them, and qdel, qhold, qrls and qalter. */
#include <string.h>

#include "cmd/lib/commands/native/jobs/alter.h"
#include "cmd/lib/commands/native/jobs/control.h"
#include "cmd/lib/commands/native/jobs/jobs.h"
#include "cmd/lib/commands/native/jobs/submit.h"
#include "cmd/lib/commands/torque/dialect.h"
#include "sched/text/units.h"

static bool run_qdel(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct job_control change = {JOB_VERB(CANCEL), .message = option_value(arguments, "m")};
    const char *delay = option_value(arguments, "W");
    if (delay && !duration_parse(delay, &change.grace_s, error))
        return as_usage_error(error);
    change.purge = option_given(arguments, "p");
    change.grace_s = delay ? MAX(change.grace_s, 1) : 0;
    return control_jobs(cli, arguments, change, error);
}

/* Torque's operator hold is Maui's batch hold. */
static bool read_holds(const char *letters, uint32_t *holds, GError **error)
{
    if (!*letters || letters[strspn(letters, "uos")])
        return fail_usage(error, "-h takes one or more of the letters u, o and s, not '%s'",
                          letters);
    *holds = (strchr(letters, 'u') ? HOLD(USER) : 0) | (strchr(letters, 's') ? HOLD(SYSTEM) : 0) |
             (strchr(letters, 'o') ? HOLD(BATCH) : 0);
    return true;
}

static bool change_holds(struct cli *cli, const struct arguments *arguments,
                         struct job_control change, GError **error)
{
    return read_holds(option_value(arguments, "h") ?: "u", &change.holds, error) &&
           control_jobs(cli, arguments, change, error);
}

static bool run_qhold(struct cli *cli, const struct arguments *arguments, GError **error)
{
    return change_holds(cli, arguments, (struct job_control){JOB_VERB(HOLD)}, error);
}

static bool run_qrls(struct cli *cli, const struct arguments *arguments, GError **error)
{
    return change_holds(cli, arguments, (struct job_control){JOB_VERB(RELEASE)}, error);
}

/* -h adds the holds that it names, or with n lifts the user's. */
static bool run_qalter(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const char *letters = option_value(arguments, "h");
    if (!letters)
        return run_alter(cli, arguments, error);
    struct job_control change = {JOB_VERB(RELEASE), HOLD(USER)};
    if (!g_str_equal(letters, "n")) {
        change.verb = JOB_VERB(HOLD);
        if (!read_holds(letters, &change.holds, error))
            return false;
    }
    struct arguments choosing = alter_choosing_options(arguments);
    return (alter_changes(cli, arguments).n_options == 1 || run_alter(cli, arguments, error)) &&
           control_jobs(cli, &choosing, change, error);
}

#define MEMBERS_OPTION                                                                             \
    {                                                                                              \
        't', NULL, "RANGES", "only these members of an array"                                      \
    }
#define AT_ONCE_OPTION                                                                             \
    {                                                                                              \
        'a', NULL, NULL, "do not wait for the job's node, as is always so"                         \
    }

static const struct option_spec qalter_options[] = {
    ALTER_FORCE_OPTION,
    {'h', NULL, "LETTERS", "add these holds, as qhold does; n lifts the user's"},
    {'v', NULL, "A=1,B", .lacking = "way to change a job's variables"},
    {'x', NULL, "HOSTS", .lacking = "way to choose a job's nodes but -l nodes and runjob"},
    {0},
};

static const struct option_spec qdel_options[] = {
    MEMBERS_OPTION,
    {'W', NULL, "SECONDS", "the delay from SIGTERM to SIGKILL"},
    {'m', NULL, "MESSAGE", "why, for the job's note and its mail"},
    AT_ONCE_OPTION,
    {'b', NULL, "SECONDS", .harmless_because = "set WAKA_TIMEOUT instead"},
    {'p', NULL, NULL, "end it at once, without word from its nodes (ADMIN2)"},
    {'c', .lacking = "way to drop completed jobs early; the site sets KEEPCOMPLETED"},
    {0},
};

static const struct option_spec qhold_options[] = {
    {'h', NULL, "LETTERS", "u: user (the default), s: system, o: batch"},
    MEMBERS_OPTION,
    {0},
};

static const struct option_spec qsig_options[] = {CONTROL_SIGNAL_OPTION, AT_ONCE_OPTION, {0}};

static const struct option_spec qrerun_options[] = {
    {'f', .harmless_because = "a rerun never waits for the job's files"},
    {0},
};

#define TORQUE_CODES .exit_codes = torque_exit_codes

const struct command torque_job_commands[] = {
    {"qsub", "[SCRIPT [ARGUMENT...]]", "Submit a job", SUBMIT_DETAILS,
     "qsub -N test -l nodes=2:ppn=8,walltime=1:00:00 job.sh", NULL, COMMAND_RUNS_OPERANDS,
     run_submit, &torque_dialect, submit_options, TORQUE_CODES},
    {"qalter", "JOB...", "Change what jobs ask for", ALTER_DETAILS, "qalter -l walltime=4:00:00 7",
     qalter_options, 0, run_qalter, &torque_dialect, alter_options, TORQUE_CODES},
    {"qrerun", "JOB...", "Stop running jobs and queue them again", RUNNING_DETAILS, "qrerun 7",
     qrerun_options, 0, run_rerun, TORQUE_CODES},
    {"qsig", "JOB...", "Send a signal to running jobs", RUNNING_DETAILS, "qsig -s USR1 7",
     qsig_options, 0, run_signal, TORQUE_CODES},
    {"qdel", "JOB...", "Cancel jobs", ALL_DETAILS, "qdel 7", qdel_options, 0, run_qdel,
     TORQUE_CODES},
    {"qhold", "JOB...", "Keep jobs from starting", ALL_DETAILS, "qhold 7", qhold_options, 0,
     run_qhold, TORQUE_CODES},
    {"qrls", "JOB...", "Lift holds", ALL_DETAILS, "qrls 7", qhold_options, 0, run_qrls,
     TORQUE_CODES},
    {0},
};
