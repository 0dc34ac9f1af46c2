/* Maui's commands about priority and fairshare: setspri, setqos, and the rows of two of mdiag's
 * topics. */
#include "cmd/lib/commands/maui/mdiag/diagnose.h"
#include "cmd/lib/commands/native/policy/policy.h"
#include "sched/policy/priority.h"

static bool setspri(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const char *offset = option_value(arguments, "r");
    if (arguments->n_operands != (offset ? 1 : 2))
        return fail_usage(error, "give PRIORITY JOB, or -r OFFSET JOB");
    Waka__SetPriority change = WAKA__SET_PRIORITY__INIT;
    change.relative = offset != NULL;
    const char *number = offset ?: arguments->operands[0];
    int least = offset ? -PRIORITY_MAX : 0;
    if (!g_ascii_string_to_signed(number, 10, least, PRIORITY_MAX, &change.priority, NULL))
        return fail_usage(error, "a priority is a whole number from %d to %d, not '%s'", least,
                          PRIORITY_MAX, number);
    if (!parse_job_id(arguments->operands[arguments->n_operands - 1], &change.id, error) ||
        !cli_ask_verb(cli, policy, set_priority, &change, error))
        return false;
    cli_print(cli, "job system priority adjusted\n");
    return true;
}

static bool setqos(struct cli *cli, const struct arguments *arguments, GError **error)
{
    Waka__SetQos change = WAKA__SET_QOS__INIT;
    change.qos = (char *)cli_one_line(cli, arguments->operands[0]);
    if (!parse_job_id(arguments->operands[1], &change.id, error) ||
        !cli_ask_verb(cli, policy, set_qos, &change, error))
        return false;
    cli_print(cli, "QOS on job %s set to %s\n", cli_job_id(cli, change.id), change.qos);
    return true;
}

static const struct option_spec setspri_options[] = {
    {'r', NULL, "OFFSET", "add this to the computed priority instead; it may be negative"},
    {0},
};

const struct command maui_policy_commands[] = {
    {.name = "mdiag -p",
     .summary = "Show what each waiting job's priority is made of",
     .examples = "mdiag -p",
     .flags = COMMAND_JSON,
     .run = diagnose_priorities},
    {.name = "mdiag -f",
     .summary = "Show fairshare usage and targets",
     .examples = "mdiag -f",
     .flags = COMMAND_JSON,
     .run = show_fairshare},
    {.name = "setspri",
     .operands = "[PRIORITY] JOB",
     .summary = "Put a waiting job above all computed priorities; 0 undoes it",
     .examples = "setspri 10 42\nsetspri -r -500 42\nsetspri 0 42",
     .options = setspri_options,
     .run = setspri},
    {.name = "setqos",
     .operands = "QOS JOB",
     .summary = "Change a waiting job's QOS",
     .examples = "setqos urgent 42",
     .run = setqos},
    {0},
};
