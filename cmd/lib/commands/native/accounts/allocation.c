/* `waka allocation`. */
#include "cmd/lib/commands/native/accounts/accounts.h"
#include "cmd/lib/commands/native/history/history.h"
#include "sched/policy/grants.h"
#include "sched/text/charges.h"
#include "sched/text/dates.h"

/* Showing */

static json_t *allocation_json(struct cli *cli, const Waka__Account *account)
{
    json_t *object = json_pack("{so}", "account", json_text(account->name));
    if (account->allocation)
        json_object_update_new(object, accounts_allocation_json(cli, account->allocation));
    else
        json_object_update_new(object, json_pack("{sn s[]}", "balance", "grants"));
    return object;
}

static void add_row(struct cli *cli, struct table *table, const Waka__Account *account)
{
    struct grant_totals totals = grants_total(account->allocation, cli->moment.now_s);
    const int64_t amounts_ms[] = {totals.granted_ms, totals.used_ms,   totals.held_ms,
                                  totals.expired_ms, totals.future_ms, totals.balance_ms};
    table_cell(table, "%s", account->name);
    for (size_t i = 0; i < G_N_ELEMENTS(amounts_ms); i++)
        table_cell(table, "%s", accounts_hours(cli, amounts_ms[i]));
}

static void print_totals(struct cli *cli, const Waka__Accounts *accounts)
{
    size_t count = 0;
    struct table *table = NULL;
    for (size_t i = 0; i < accounts->n_accounts; i++) {
        const Waka__Account *account = accounts->accounts[i];
        if (account->allocation && cli->json) {
            json_list_add(cli, &count, allocation_json(cli, account));
        } else if (account->allocation) {
            table =
                table ?: table_new(cli, "ACCOUNT >GRANTED >USED >HELD >EXPIRED >FUTURE >BALANCE");
            add_row(cli, table, account);
        }
    }
    if (cli->json)
        json_list_end(cli, count);
    else if (table)
        table_print(table);
    else
        cli_print(cli, "None of these accounts has had a grant, so no allocation limits them.\n");
}

bool allocation_list(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const Waka__Accounts *accounts =
        accounts_fetch(cli, NULL, option_value(arguments, "user"), error);
    if (accounts)
        print_totals(cli, accounts);
    return accounts != NULL;
}

static const Waka__Account *fetch_account(struct cli *cli, const char *name, GError **error)
{
    const Waka__Accounts *accounts = accounts_fetch(cli, name, NULL, error);
    return accounts ? accounts->accounts[0] : NULL;
}

/* The accounts above it pay for its jobs too. */
bool allocation_show(struct cli *cli, const struct arguments *arguments, GError **error)
{
    if (!*arguments->operands[0])
        return fail_usage(error, "an account has a name");
    const Waka__Account *account = fetch_account(cli, arguments->operands[0], error);
    if (!account)
        return false;
    if (cli->json) {
        cli_print_json(cli, allocation_json(cli, account));
        return true;
    }
    if (account->allocation)
        accounts_print_allocation(cli, account);
    else
        cli_print(cli, "Account %s has never had a grant.\n", account->name);
    while (*account->parent && (account = fetch_account(cli, account->parent, error)))
        if (account->allocation)
            cli_print(cli, "Its jobs are also paid for by %s, which has a balance of %s.\n",
                      account->name,
                      accounts_hours(
                          cli, grants_total(account->allocation, cli->moment.now_s).balance_ms));
    return account != NULL;
}

/* Changing */

static bool print_result(struct cli *cli, const Waka__Reply *reply)
{
    if (!reply)
        return false;
    const Waka__Accounts *accounts = reply->account->list;
    if (cli->json)
        print_totals(cli, accounts);
    for (size_t i = 0; i < accounts->n_accounts && !cli->json; i++)
        accounts_print_allocation(cli, accounts->accounts[i]);
    return true;
}

static bool read_amount(const char *text, int64_t *amount_ms, GError **error)
{
    return !text || charge_parse(text, amount_ms, error) || as_usage_error(error);
}

/* `none` leaves that end open. */
static bool read_time(const struct cli *cli, const struct arguments *arguments, const char *key,
                      int64_t *time_s, GError **error)
{
    const char *text = option_value(arguments, key);
    if (!text || !g_ascii_strcasecmp(text, "none") || date_parse(text, cli->moment, time_s, error))
        return true;
    g_prefix_error(error, "--%s: ", key);
    return as_usage_error(error);
}

static bool read_terms(struct cli *cli, const struct arguments *arguments, const char *amount,
                       Waka__Grant *grant, GError **error)
{
    return read_amount(amount, &grant->amount_ms, error) && cli_ask_time(cli, error) &&
           read_time(cli, arguments, "from", &grant->from_s, error) &&
           read_time(cli, arguments, "until", &grant->until_s, error);
}

bool allocation_grant(struct cli *cli, const struct arguments *arguments, GError **error)
{
    Waka__Grant grant = WAKA__GRANT__INIT;
    grant.note = accounts_text(cli, option_value(arguments, "note"));
    Waka__MakeGrant wanted = WAKA__MAKE_GRANT__INIT;
    wanted.account = accounts_text(cli, arguments->operands[0]);
    wanted.grant = &grant;
    return read_terms(cli, arguments, arguments->operands[1], &grant, error) &&
           print_result(cli, cli_ask_verb(cli, account, grant, &wanted, error));
}

bool allocation_correct(struct cli *cli, const struct arguments *arguments, GError **error)
{
    guint64 id;
    if (!g_ascii_string_to_unsigned(arguments->operands[1], 10, 1, UINT32_MAX, &id, NULL))
        return fail_usage(error,
                          "'%s' is not the number of a grant; `waka allocation show` lists them",
                          arguments->operands[1]);
    Waka__Grant grant = WAKA__GRANT__INIT;
    grant.id = id;
    Waka__CorrectGrant wanted = WAKA__CORRECT_GRANT__INIT;
    wanted.account = accounts_text(cli, arguments->operands[0]);
    wanted.grant = &grant;
    wanted.sets_amount = option_given(arguments, "amount");
    wanted.sets_from = option_given(arguments, "from");
    wanted.sets_until = option_given(arguments, "until");
    wanted.note = accounts_text(cli, option_value(arguments, "note"));
    return read_terms(cli, arguments, option_value(arguments, "amount"), &grant, error) &&
           print_result(cli, cli_ask_verb(cli, account, correct, &wanted, error));
}

struct debit_sums {
    struct arena *arena;
    Waka__Refund *refund;
};

static void add_debit(const struct debit_sums *sums, const Waka__Debit *debit)
{
    for (size_t i = 0; i < sums->refund->n_debits; i++) {
        Waka__Debit *sum = sums->refund->debits[i];
        if (sum->grant == debit->grant && g_str_equal(sum->account, debit->account)) {
            sum->amount_ms += debit->amount_ms;
            return;
        }
    }
    Waka__Debit *first = arena_message(sums->arena, waka__debit);
    first->account = arena_printf(sums->arena, "%s", debit->account);
    first->grant = debit->grant;
    first->amount_ms = debit->amount_ms;
    arena_append(sums->arena, sums->refund, debits, first);
}

static void add_debits(struct cli *cli, const Waka__HistoryPage *page, void *sums)
{
    for (size_t i = 0; i < page->n_runs; i++)
        for (size_t j = 0; page->runs[i]->charge && j < page->runs[i]->charge->n_debits; j++)
            add_debit(sums, page->runs[i]->charge->debits[j]);
}

static bool read_job(struct cli *cli, const struct arguments *arguments, Waka__Refund *refund,
                     GError **error)
{
    if (!parse_job_id(arguments->operands[0], &refund->job, NULL))
        return fail_usage(error, "'%s' is not a job; a refund to an account needs an amount",
                          arguments->operands[0]);
    Waka__HistoryQuery query = WAKA__HISTORY_QUERY__INIT;
    query.jobs = &refund->job;
    query.n_jobs = 1;
    Waka__HistoryRequest request = WAKA__HISTORY_REQUEST__INIT;
    oneof_set(&request, runs, &query);
    struct debit_sums sums = {cli->arena, refund};
    return query_prepare(cli, arguments, 0, &query, error) &&
           query_pages(cli, &request, &query, add_debits, &sums, error);
}

bool allocation_refund(struct cli *cli, const struct arguments *arguments, GError **error)
{
    Waka__Refund refund = WAKA__REFUND__INIT;
    refund.note = accounts_text(cli, option_value(arguments, "note"));
    bool is_to_account = arguments->n_operands == 2;
    if (is_to_account)
        refund.account = accounts_text(cli, arguments->operands[0]);
    return (is_to_account ? read_amount(arguments->operands[1], &refund.amount_ms, error)
                          : read_job(cli, arguments, &refund, error)) &&
           print_result(cli, cli_ask_verb(cli, account, refund, &refund, error));
}
