/* What the commands on accounts and on allocations share. */
#include "cmd/lib/commands/native/accounts/accounts.h"
#include "sched/policy/grants.h"
#include "sched/text/charges.h"
#include "sched/text/dates.h"

char *accounts_text(struct cli *cli, const char *typed)
{
    return arena_keep(cli->arena, g_utf8_make_valid(typed ?: "", -1), g_free);
}

const Waka__Accounts *accounts_fetch(struct cli *cli, const char *name, const char *user,
                                     GError **error)
{
    Waka__AskAccounts wanted = WAKA__ASK_ACCOUNTS__INIT;
    wanted.name = accounts_text(cli, name);
    wanted.user = accounts_text(cli, user);
    const Waka__Reply *reply = cli_ask_verb(cli, account, list, &wanted, error);
    return reply ? reply->account->list : NULL;
}

const char *accounts_hours(struct cli *cli, int64_t charge_ms)
{
    return kept(cli, charge_format(charge_ms));
}

/* In charge-hours, and exactly under the same key with `_ms`. */
static void set_amount(json_t *object, const char *key, int64_t charge_ms)
{
    g_autofree char *exact_key = g_strconcat(key, "_ms", NULL);
    json_object_set_new(object, key, json_real((double)charge_ms / CHARGE_HOUR_MS));
    json_object_set_new(object, exact_key, json_integer(charge_ms));
}

static json_t *grant_json(const Waka__Grant *grant)
{
    json_t *object =
        json_pack("{si so so so}", "id", (int)grant->id, "from_s", json_if_set(grant->from_s),
                  "until_s", json_if_set(grant->until_s), "note", json_text(grant->note));
    set_amount(object, "amount", grant->amount_ms);
    set_amount(object, "used", grant->used_ms);
    set_amount(object, "held", grant->held_ms);
    return object;
}

json_t *accounts_allocation_json(struct cli *cli, const Waka__Allocation *allocation)
{
    if (!allocation)
        return json_null();
    struct grant_totals totals = grants_total(allocation, cli->moment.now_s);
    json_t *object = json_object();
    set_amount(object, "granted", totals.granted_ms);
    set_amount(object, "used", totals.used_ms);
    set_amount(object, "held", totals.held_ms);
    set_amount(object, "expired", totals.expired_ms);
    set_amount(object, "future", totals.future_ms);
    set_amount(object, "balance", totals.balance_ms);
    set_amount(object, "refunded", allocation->refunded_ms);
    json_object_set_new(object, "grants",
                        json_array_of(allocation->grants, allocation->n_grants, grant_json));
    return object;
}

static void add_time(struct cli *cli, struct table *table, int64_t time_s)
{
    g_autofree char *date = date_format_iso(time_s, cli->moment.zone);
    table_cell(table, "%s", time_s ? date : "-");
}

void accounts_print_allocation(struct cli *cli, const Waka__Account *account)
{
    const Waka__Allocation *allocation = account->allocation;
    int64_t now_s = cli->moment.now_s;
    cli_print(cli, "Account %s has a balance of %s charge-hours.\n", account->name,
              accounts_hours(cli, grants_total(allocation, now_s).balance_ms));
    struct table *table = table_new(cli, ">GRANT >AMOUNT >USED >HELD >FREE FROM UNTIL STATE ~NOTE");
    for (size_t i = 0; i < allocation->n_grants; i++) {
        const Waka__Grant *grant = allocation->grants[i];
        const int64_t amounts_ms[] = {grant->amount_ms, grant->used_ms, grant->held_ms,
                                      grant_free_ms(grant)};
        table_cell(table, "%u", grant->id);
        for (size_t j = 0; j < G_N_ELEMENTS(amounts_ms); j++)
            table_cell(table, "%s", accounts_hours(cli, amounts_ms[j]));
        add_time(cli, table, grant->from_s);
        add_time(cli, table, grant->until_s);
        table_cell(table, grant_has_ended(grant, now_s) ? "ended"
                          : grant->from_s > now_s       ? "future"
                                                        : "open");
        table_cell(table, "%s", grant->note);
    }
    table_print(table);
}
