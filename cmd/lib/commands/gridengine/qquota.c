/* qquota: the limits on a user's running jobs, in Grid Engine's columns. */
#include "cmd/lib/commands/native/policy/policy.h"

static void print_as_grid_engine(struct cli *cli, const Waka__Quotas *quotas)
{
    g_autofree char *line = g_strnfill(80, '-');
    cli_print(cli, "resource quota rule limit                filter\n%s\n", line);
    for (size_t i = 0; i < quotas->n_quotas; i++) {
        const Waka__Quota *quota = quotas->quotas[i];
        if (quota->scope != SCOPE(RUNNING))
            continue;
        g_autofree char *use =
            g_strdup_printf("%s=%s/%s", quota->name, quota_amount_text(cli, quota, quota->used),
                            quota_amount_text(cli, quota, quota->hard));
        cli_print(cli, "%-19s %-20s %s\n", *quota->rule ? quota->rule : "-", use, quota->subject);
    }
}

static bool show_qquota(struct cli *cli, const struct arguments *arguments, GError **error)
{
    return quotas_show(cli, option_value(arguments, "u"), print_as_grid_engine, error);
}

static const struct option_spec qquota_options[] = {
    {'u', NULL, "USER", "this user's limits instead of your own"},
    {0},
};

const struct command qquota_commands[] = {
    {.name = "qquota",
     .summary = "Show the limits on running jobs, as Grid Engine does",
     .examples = "qquota -u ann",
     .options = qquota_options,
     .flags = COMMAND_JSON,
     .run = show_qquota},
    {0},
};
