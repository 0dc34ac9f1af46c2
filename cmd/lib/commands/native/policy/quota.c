/* `waka quota`. */
#include "cmd/lib/commands/native/policy/policy.h"
#include "sched/text/units.h"

static const char *scope_name(const Waka__Quota *quota)
{
    static const char *const names[] = {"running", "idle", "reservations", "each job", "submitted"};
    return (unsigned)quota->scope < G_N_ELEMENTS(names) ? names[quota->scope] : "other";
}

const char *quota_amount_text(struct cli *cli, const Waka__Quota *quota, double amount)
{
    if (amount > 0 && quota->unit == WAKA__QUOTA__UNIT__UNIT_MB)
        return arena_keep(cli->arena, size_format(amount), g_free);
    if (amount > 0 && quota->unit == WAKA__QUOTA__UNIT__UNIT_SECONDS)
        return arena_keep(cli->arena, duration_format_hours(amount), g_free);
    return arena_printf(cli->arena, "%.15g", amount);
}

static json_t *quota_json(const Waka__Quota *quota)
{
    const char *unit = quota->unit == WAKA__QUOTA__UNIT__UNIT_MB        ? "mb"
                       : quota->unit == WAKA__QUOTA__UNIT__UNIT_SECONDS ? "seconds"
                                                                        : "count";
    return json_pack("{ss ss ss ss sf sf sf sf ss ss?}", "name", quota->name, "subject",
                     quota->subject, "scope", scope_name(quota), "unit", unit, "soft", quota->soft,
                     "hard", quota->hard, "used", quota->used, "reserved", quota->reserved,
                     "origin", quota->origin, "rule", *quota->rule ? quota->rule : NULL);
}

static void print_table(struct cli *cli, const Waka__Quotas *quotas)
{
    if (quotas->n_quotas == 0) {
        cli_print(cli, "No limit applies.\n");
        return;
    }
    struct table *table = table_new(cli, "LIMIT ON COUNTS >USED >RESERVED >MAX FROM");
    for (size_t i = 0; i < quotas->n_quotas; i++) {
        const Waka__Quota *quota = quotas->quotas[i];
        bool adds_up = quota->scope != SCOPE(EACH_JOB);
        table_cell(table, "%s", quota->name);
        table_cell(table, "%s", quota->subject);
        table_cell(table, "%s", scope_name(quota));
        table_cell(table, "%s", adds_up ? quota_amount_text(cli, quota, quota->used) : "-");
        table_cell(table, "%s", adds_up ? quota_amount_text(cli, quota, quota->reserved) : "-");
        const char *soft =
            quota->soft == quota->hard ? "" : quota_amount_text(cli, quota, quota->soft);
        table_cell(table, "%s%s%s", soft, *soft ? "," : "",
                   quota_amount_text(cli, quota, quota->hard));
        table_cell(table, "%s%s%s", quota->rule, *quota->rule ? " at " : "", quota->origin);
    }
    table_print(table);
}

bool quotas_show(struct cli *cli, const char *user,
                 void (*print)(struct cli *, const Waka__Quotas *), GError **error)
{
    Waka__AskQuota query = WAKA__ASK_QUOTA__INIT;
    query.user = (char *)cli_one_line(cli, user ? user : "");
    const Waka__Reply *reply = cli_ask_verb(cli, policy, quota, &query, error);
    if (!reply)
        return false;

    const Waka__Quotas *quotas = reply->policy->quota;
    if (cli->json)
        cli_print_json(cli, json_array_of(quotas->quotas, quotas->n_quotas, quota_json));
    else
        print(cli, quotas);
    return true;
}

bool show_quota(struct cli *cli, const struct arguments *arguments, GError **error)
{
    return quotas_show(cli, arguments->operands[0], print_table, error);
}
