/* Grid Engine's qdel, qhold, qrls and qalter. Each says on standard output what became of every
 * job, even that it does not exist. */
#include <inttypes.h>
#include <string.h>

#include "cmd/lib/commands/gridengine/commands.h"
#include "cmd/lib/commands/gridengine/dialect.h"
#include "cmd/lib/commands/gridengine/job_list.h"
#include "cmd/lib/commands/native/jobs/alter.h"
#include "cmd/lib/commands/native/jobs/control.h"
#include "cmd/lib/commands/native/jobs/describe.h"

enum {
    CHANGES_AT_ONCE = 1000,
    EXIT_NO_JOB_TO_HOLD = 3
};

struct gridengine_control {
    Waka__JobRequest__VerbCase verb; /* CANCEL, HOLD or RELEASE. */
    uint32_t holds;
    int status_if_unknown;
};

static void print_done(struct cli *cli, struct gridengine_control control,
                       const struct named_job *job)
{
    const char *what = job->tasks ? arena_printf(cli->arena, "job-array task %" PRIu64 ".%s",
                                                 job->number, job->tasks)
                                  : arena_printf(cli->arena, "job %" PRIu64, job->number);
    if (control.verb != JOB_VERB(CANCEL))
        cli_print(cli, "modified hold of %s\n", what);
    else if (job->is_running && !job->tasks)
        cli_print(cli, "%s has registered the %s for deletion\n", cli->user, what);
    else
        cli_print(cli, "%s has deleted %s\n", cli->user, what);
}

static void print_unknown(struct cli *cli, const struct named_job *job, int status)
{
    if (g_str_equal(job->typed, "*"))
        cli_print(cli, "There is no job registered for those users\n");
    else
        cli_print(cli, "denied: job \"%s\" does not exist\n", cli_one_line(cli, job->typed));
    cli->exit_status = status;
}

/* A job that a pattern chose may have ended since, through no fault of the user's. */
static void print_result(struct cli *cli, struct gridengine_control control,
                         const struct named_job *job, const GError *refusal)
{
    if (!job->number)
        print_unknown(cli, job, control.status_if_unknown);
    else if (!refusal)
        print_done(cli, control, job);
    else if (g_ascii_isdigit(*job->typed) ||
             error_status(refusal) != WAKA__STATUS__STATUS_WRONG_STATE)
        cli_report(cli, refusal);
}

/* Sends the last first, so that deleting a running job does not start one that is next to go. */
static bool control_some(struct cli *cli, struct gridengine_control control,
                         const struct named_job *jobs, size_t count, GError **error)
{
    const Waka__Request **requests = arena_array(cli->arena, const Waka__Request *, count);
    const GError **refusals = arena_array(cli->arena, const GError *, count);
    size_t sent = 0;
    for (size_t i = count; i-- > 0;)
        if (jobs[i].number)
            requests[sent++] =
                control_request(cli, (struct job_control){control.verb, control.holds},
                                (struct job_choice){jobs[i].number, jobs[i].indices});
    if (!cli_call_many(cli, requests, sent, refusals, error))
        return false;
    for (size_t i = 0; i < count; i++)
        print_result(cli, control, &jobs[i], jobs[i].number ? refusals[--sent] : NULL);
    return true;
}

static bool control_named(struct cli *cli, struct gridengine_control control, const GArray *jobs,
                          GError **error)
{
    for (unsigned left = jobs ? jobs->len : 0; left > 0;) {
        cli_scoped(for_some, cli);
        unsigned count = MIN(left, CHANGES_AT_ONCE);
        left -= count;
        if (!control_some(for_some, control, &g_array_index(jobs, struct named_job, left), count,
                          error))
            return false;
    }
    return jobs;
}

static const GArray *named_jobs(struct cli *cli, const struct arguments *arguments, GError **error)
{
    return job_list_resolve(cli, arguments, job_list_users(cli, arguments), error);
}

static bool delete_jobs(struct cli *cli, const struct arguments *arguments, GError **error)
{
    return control_named(cli, (struct gridengine_control){JOB_VERB(CANCEL), 0, 1},
                         named_jobs(cli, arguments, error), error);
}

/* The holds that `letters` has of those in `names`: the user's, the system's and the operator's. */
static uint32_t holds_among(const char *letters, const char names[3])
{
    return (strchr(letters, names[0]) ? HOLD(USER) : 0) |
           (strchr(letters, names[1]) ? HOLD(SYSTEM) : 0) |
           (strchr(letters, names[2]) ? HOLD(BATCH) : 0);
}

static bool check_holds(const char *letters, const char *allowed, GError **error)
{
    return (*letters && !letters[strspn(letters, allowed)]) ||
           fail_usage(error, "-h takes some of the letters %s, not '%s'", allowed, letters);
}

static bool change_holds(struct cli *cli, Waka__JobRequest__VerbCase verb,
                         const struct arguments *arguments, GError **error)
{
    const char *letters = option_value(arguments, "h") ?: "u";
    struct gridengine_control control = {verb, holds_among(letters, "uso"), EXIT_NO_JOB_TO_HOLD};
    return check_holds(letters, "uso", error) &&
           control_named(cli, control, named_jobs(cli, arguments, error), error);
}

static bool hold_jobs(struct cli *cli, const struct arguments *arguments, GError **error)
{
    return change_holds(cli, JOB_VERB(HOLD), arguments, error);
}

static bool release_jobs(struct cli *cli, const struct arguments *arguments, GError **error)
{
    return change_holds(cli, JOB_VERB(RELEASE), arguments, error);
}

/* What qalter says that each option changed. */
static const char *const altered_parts[][2] = {
    {"N", "job name"},
    {"l", "hard resource list"},
    {"q", "hard queue list"},
    {"pe", "slot range"},
    {"P", "project"},
    {"A", "account"},
    {"ar", "advance reservation"},
    {"a", "start time"},
    {"i", "stdin path list"},
    {"o", "stdout path list"},
    {"e", "stderr path list"},
    {"j", "output merge behaviour"},
    {"S", "shell list"},
    {"tc", "task concurrency"},
    {"hold_jid", "job id hold list"},
    {"hold_jid_ad", "job id hold list"},
    {"m", "mail options"},
    {"M", "mail list"},
    {"r", "restart behaviour"},
    {"R", "reservation behaviour"},
    {"notify", "notify behaviour"},
};

static void alter_named(struct cli *cli, const struct named_job *job,
                        const struct arguments *arguments)
{
    g_autoptr(GError) refusal = NULL;
    if (!job->number)
        print_unknown(cli, job, EXIT_REFUSED);
    else if (job->tasks)
        (void)fail(&refusal, REFUSED,
                   "only -h works on tasks; waka alter can change one by itself");
    else if (alter_job(cli, job->number, arguments, &refusal))
        for (size_t i = 0; i < G_N_ELEMENTS(altered_parts); i++)
            if (option_given(arguments, altered_parts[i][0]))
                cli_print(cli, "modified %s of job %" PRIu64 "\n", altered_parts[i][1],
                          job->number);
    if (refusal)
        cli_report(cli, refusal);
}

/* In -h, a small letter sets a hold, a capital lifts it, and n lifts them all. Holds are set before
 * the other changes and lifted after them, so that no job starts half altered. */
static bool alter_jobs(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const char *letters = option_value(arguments, "h") ?: "";
    struct gridengine_control hold = {JOB_VERB(HOLD), holds_among(letters, "uso"), EXIT_REFUSED};
    struct gridengine_control release = {
        JOB_VERB(RELEASE), strchr(letters, 'n') ? JOB_ALL_HOLDS : holds_among(letters, "USO"),
        EXIT_REFUSED};
    size_t changes = 0;
    for (size_t i = 0; i < arguments->n_options; i++)
        changes += !arguments->options[i].spec->letter ||
                   !strchr("hut", arguments->options[i].spec->letter);
    if (!changes && !*letters)
        return fail_usage(error, "say what to change, as with -l h_rt=2:00:00");
    const GArray *jobs = !*letters || check_holds(letters, "usoUSOn", error)
                             ? named_jobs(cli, arguments, error)
                             : NULL;
    if (!jobs || (hold.holds && !control_named(cli, hold, jobs, error)))
        return false;
    for (unsigned i = 0; changes && i < jobs->len; i++) {
        cli_scoped(for_job, cli);
        alter_named(for_job, &g_array_index(jobs, struct named_job, i), arguments);
    }
    return !release.holds || (changes && cli->exit_status) ||
           control_named(cli, release, jobs, error);
}

/* clang-format off */
#define CHOOSING_OPTIONS \
    {'u', NULL, "USER,...", "these users' jobs; all of them, if none is named"}, \
    {'t', NULL, "TASKS", "only these tasks of an array"}
/* clang-format on */

static const struct option_spec qdel_options[] = {
    CHOOSING_OPTIONS,
    {'f', .harmless_because = "a job goes once its end is confirmed or its node is lost"},
    GRIDENGINE_WORD("help"),
    {0},
};

static const struct option_spec hold_options[] = {
    {'h', NULL, "LETTERS", "u: user (the default), s: system, o: batch"},
    CHOOSING_OPTIONS,
    GRIDENGINE_WORD("help"),
    {0},
};

static const struct option_spec qalter_options[] = {
    {'h', NULL, "LETTERS", "set the holds u, s and o; lift U, S and O, or with n all"},
    CHOOSING_OPTIONS,
    GRIDENGINE_WORD("help"),
    {0},
};

#define JOB_DETAILS "A JOB is a number, tasks such as 7.4 or 7.1-9:2, or a name or pattern."

const struct command gridengine_control_commands[] = {
    {"waka gridengine qdel", "[JOB...]", "Grid Engine's qdel", JOB_DETAILS,
     "waka gridengine qdel 7 8.1-10 'align*'", qdel_options, 0, delete_jobs},
    {"waka gridengine qhold", "[JOB...]", "Grid Engine's qhold", JOB_DETAILS,
     "waka gridengine qhold 7", hold_options, 0, hold_jobs},
    {"waka gridengine qrls", "[JOB...]", "Grid Engine's qrls", JOB_DETAILS,
     "waka gridengine qrls 7", hold_options, 0, release_jobs},
    {"waka gridengine qalter", "[JOB...]", "Grid Engine's qalter", JOB_DETAILS,
     "waka gridengine qalter -l h_rt=4:00:00 7", qalter_options, 0, alter_jobs, &gridengine_dialect,
     alter_options},
    {0},
};
