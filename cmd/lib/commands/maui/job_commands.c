/* The commands of Maui and Moab for jobs: the table of them, canceljob, the holds and mjobctl. */
#include <string.h>

#include "cmd/lib/cli/registry.h"
#include "cmd/lib/commands/maui/dialect.h"
#include "cmd/lib/commands/native/jobs/alter.h"
#include "cmd/lib/commands/native/jobs/control.h"
#include "cmd/lib/commands/native/jobs/describe.h"
#include "cmd/lib/commands/native/jobs/jobs.h"
#include "cmd/lib/commands/native/jobs/submit.h"
#include "cmd/lib/submit/resources.h"
#include "sched/text/units.h"

static bool run_canceljob(struct cli *cli, const struct arguments *arguments, GError **error)
{
    return control_jobs(cli, arguments,
                        (struct job_control){JOB_VERB(CANCEL), .announced = "cancelled"}, error);
}

static bool run_sethold(struct cli *cli, const struct arguments *arguments, GError **error)
{
    uint32_t holds = control_chosen_holds(arguments, HOLD(SYSTEM));
    return control_jobs(cli, arguments, (struct job_control){JOB_VERB(HOLD), holds, "held"}, error);
}

static bool run_releasehold(struct cli *cli, const struct arguments *arguments, GError **error)
{
    uint32_t holds = control_chosen_holds(arguments, JOB_ALL_HOLDS);
    return control_jobs(cli, arguments, (struct job_control){JOB_VERB(RELEASE), holds, "released"},
                        error);
}

/* mjobctl -m */

/* The row's name ends in + or - for `+=` and `-=`. */
static bool read_walltime(struct submission *submission, const char *value, GError **error)
{
    const char *name = submission->option->name;
    int sign = g_str_has_suffix(name, "+") - g_str_has_suffix(name, "-");
    int64_t amount_s, *walltime_s = &submission->spec->walltime_s;
    if (!duration_parse(value, &amount_s, error))
        return false;
    *walltime_s = sign ? *walltime_s + sign * amount_s : amount_s;
    if (*walltime_s <= 0)
        return fail_usage(error, "that would leave the job no walltime");
    resources_list(submission, "walltime", describe_hours(submission->cli, *walltime_s));
    return true;
}

static const struct option_spec changeable[] = {
    {0, "wclimit", "TIME", "the walltime", read_walltime, OPTION_UNLISTED | OPTION_MAY_BE_EMPTY},
    {0, "wclimit+", "TIME", "more of it", read_walltime, OPTION_UNLISTED | OPTION_MAY_BE_EMPTY},
    {0, "wclimit-", "TIME", "less of it", read_walltime, OPTION_UNLISTED | OPTION_MAY_BE_EMPTY},
    {0, "jobname", "NAME", "the name", .flags = OPTION_UNLISTED, "name"},
    {0, "comment", "TEXT", "the comment", .flags = OPTION_UNLISTED, "comment"},
    {0, "class", "CLASS", "the class", .flags = OPTION_UNLISTED, "class"},
    {0, "account", "NAME", "the account", .flags = OPTION_UNLISTED, "account"},
    {0, "qos", "NAME", "the QOS", .field = "qos"},
    {0, "partition", "A:B", "the partition", .field = "partition"},
    {0, "advres", "NAME", "the reservation to run in", .field = "reservation"},
    {0, "reqawduration", .same_as = "wclimit"},
    {0, "reqawduration+", .same_as = "wclimit+"},
    {0, "reqawduration-", .same_as = "wclimit-"},
    {0, "queue", .same_as = "class"},
    {0, "reqreservation", .same_as = "advres"},
    {0, "userprio", .harmless_because = "priority comes from the site's policy"},
    {0},
};

static bool read_change(struct submission *submission, const char *value, GError **error)
{
    const char *name = submission_before(submission, value, "=");
    if (!resources_find(changeable, name))
        return resources_fail_unknown(changeable, "attribute", name, error);
    return resources_read_item(submission, changeable, value, "=", error);
}

static bool modify_jobs(struct cli *cli, const struct arguments *arguments, GError **error)
{
    size_t count;
    const uint64_t *ids = select_parse_ids(cli, arguments->operands, &count, error);
    const struct option_spec *row = resources_find(
        changeable, kept(cli, g_strdelimit(g_strdup(option_value(arguments, "m")), "=", '\0')));
    for (size_t i = 0; ids && i < count; i++) {
        const Waka__JobSpec *spec = alter_job(cli, ids[i], arguments, error);
        if (!spec && row && row->field &&
            g_error_matches(*error, WAKA_ERROR, WAKA__STATUS__STATUS_WRONG_STATE))
            g_prefix_error(error, "only wclimit, jobname and comment can be changed at any time: ");
        if (!spec)
            return false;
        if (row->read == read_walltime)
            cli_print(cli, "job '%s' has walltime %s\n", job_label(ids[i]).text,
                      describe_hours(cli, spec->walltime_s));
        else
            cli_print(cli, "job '%s' modified\n", job_label(ids[i]).text);
    }
    return ids;
}

/* The rest of mjobctl */

static const struct verb {
    const char *letters;
    struct job_control control;
} verbs[] = {
    {"cF", {JOB_VERB(CANCEL), .announced = "cancelled"}},
    {"h", {JOB_VERB(HOLD), HOLD(USER), "held"}},
    {"u", {JOB_VERB(RELEASE), JOB_ALL_HOLDS, "released"}},
    {"Re", {JOB_VERB(RERUN), .announced = "requeued"}},
    {"s", {JOB_VERB(SUSPEND), .announced = "suspended"}},
    {"r", {JOB_VERB(RESUME), .announced = "resumed"}},
    {"N", {JOB_VERB(SIGNAL), .announced = "signalled"}},
};

/* -h and -u may have the kind of hold before the jobs. */
static void take_hold_kind(struct arguments *arguments, struct job_control *control)
{
    for (uint32_t holds = 1; holds <= JOB_ALL_HOLDS && arguments->n_operands > 1; holds++) {
        g_autofree char *name = holds == JOB_ALL_HOLDS ? g_strdup("all") : job_holds_text(holds);
        if (g_ascii_strcasecmp(name, *arguments->operands) == 0) {
            arguments->operands++;
            arguments->n_operands--;
            control->holds = holds;
            return;
        }
    }
}

static bool apply_verb(struct cli *cli, struct arguments arguments, struct job_control control,
                       GError **error)
{
    const char *value = arguments.options->value;
    if (control.holds)
        take_hold_kind(&arguments, &control);
    if (*value &&
        !control_read_signal(strchr(value, '=') ? strchr(value, '=') + 1 : value, &control, error))
        return false;
    return control.verb != JOB_VERB(SIGNAL) || control.signal
               ? control_jobs(cli, &arguments, control, error)
               : fail_usage(error, "-N needs a signal: -N signal=USR1");
}

static bool run_mjobctl(struct cli *cli, const struct arguments *arguments, GError **error)
{
    size_t n_verbs = arguments->n_options - option_given(arguments, "force");
    if (n_verbs == 1 && option_given(arguments, "m"))
        return modify_jobs(cli, arguments, error);
    char letter = (char)(arguments->n_options == 1 ? arguments->options->spec->letter : 0);
    if (letter == 'x' && arguments->n_operands == 1)
        return command_named(cli, "runjob")->run(cli, arguments, error);
    for (size_t i = 0; letter && i < G_N_ELEMENTS(verbs); i++)
        if (strchr(verbs[i].letters, letter))
            return apply_verb(cli, *arguments, verbs[i].control, error);
    return fail_usage(error, "give one of -c, -h, -u, -R, -s, -r, -N and -m, or -x and one job");
}

static const struct option_spec mjobctl_options[] = {
    {'c', NULL, NULL, "cancel"},
    {'F', NULL, NULL, "as -c"},
    {'h', NULL, NULL, "hold; user, system, batch or all may come before the jobs"},
    {'u', NULL, NULL, "release, likewise"},
    {'R', NULL, NULL, "requeue"},
    {'e', NULL, NULL, "as -R"},
    {'s', NULL, NULL, "suspend (ADMIN2)"},
    {'r', NULL, NULL, "resume (ADMIN2)"},
    {'N', NULL, "signal=SIGNAL", "send a signal"},
    {'m', NULL, "NAME=VALUE",
     "change wclimit (also by += and -=), jobname, comment, class, account, qos, partition or "
     "advres",
     read_change},
    {'x', NULL, NULL, "start now, as runjob does (ADMIN2)"},
    ALTER_FORCE_OPTION,
    {'C', .lacking = "checkpoints"},
    {'n', NULL, "NAME", .lacking = "way to choose jobs by name here; use qselect -N"},
    {'p', NULL, "PRIORITY", .lacking = "way to set a priority here; use setspri"},
    {'q', NULL, "QUERY", .lacking = "queries here; use checkjob or showstart"},
    {'w', NULL, "NAME=VALUE", .lacking = "way to choose jobs by attribute here; use qselect"},
    {0},
};

#define EXPRESSION_DETAILS                                                                         \
    "A JOB may also be several ids with commas between, or a regular expression for whole ids."

const struct command maui_job_commands[] = {
    {"msub", "[SCRIPT [ARGUMENT...]]", "Submit a job", SUBMIT_DETAILS,
     "msub -l nodes=2:ppn=8 job.sh", NULL, COMMAND_RUNS_OPERANDS, run_submit, &moab_dialect,
     submit_options},
    {"canceljob", "JOB...", "Cancel jobs", EXPRESSION_DETAILS, "canceljob 7", NULL, 0,
     run_canceljob},
    {"sethold", "JOB...", "Keep jobs from starting",
     "The default is a system hold. " EXPRESSION_DETAILS, "sethold -b 7", control_hold_options, 0,
     run_sethold},
    {"releasehold", "JOB...", "Lift holds, and end a deferral",
     "The default is every hold. " EXPRESSION_DETAILS, "releasehold -a 7", control_hold_options, 0,
     run_releasehold},
    {"mjobctl", "JOB...", "Control jobs", EXPRESSION_DETAILS,
     "mjobctl -c 7\n"
     "mjobctl -h system '7.*'",
     mjobctl_options, 0, run_mjobctl},
    {0},
};
