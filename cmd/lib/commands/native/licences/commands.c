/* `waka licence`: lists the licences, and takes a poller's report of their use. */
#include <inttypes.h>
#include <string.h>

#include "cmd/lib/cli/cli.h"
#include "sched/model/job.h"
#include "sched/text/dates.h"
#include "sched/text/units.h"

/* Listing */

static int64_t used_outside(const Waka__Licence *licence)
{
    return licence->outside ? licence->outside->count : 0;
}

static int64_t free_count(const Waka__Licence *licence)
{
    return MAX((int64_t)licence->total - licence->held - used_outside(licence), 0);
}

static json_t *licence_json(const Waka__Licence *licence)
{
    const Waka__OutsideUse *report = licence->outside;
    return json_pack("{so sI sI sI sI so so sb}", "name", json_text(licence->name), "total",
                     (json_int_t)licence->total, "held", (json_int_t)licence->held, "outside",
                     (json_int_t)used_outside(licence), "free", (json_int_t)free_count(licence),
                     "reported_s", json_if_set(report ? report->reported_s : 0), "expires_s",
                     json_if_set(report ? report->reported_s + report->valid_s : 0), "expired",
                     report && report->has_expired);
}

static void add_row(struct cli *cli, struct table *table, const Waka__Licence *licence)
{
    const Waka__OutsideUse *report = licence->outside;
    bool has_expired = report && report->has_expired;
    table_cell(table, "%s", licence->name);
    table_cell(table, "%u", licence->total);
    table_cell(table, "%u", licence->held);
    table_cell(table, "%s",
               report && !has_expired ? arena_printf(cli->arena, "%u", report->count) : "-");
    table_cell(table, "%" PRId64, free_count(licence));
    table_cell(table, "%s%s",
               report ? kept(cli, date_format_iso(report->reported_s, cli->moment.zone)) : "-",
               has_expired ? ", expired" : "");
    table_colour(table, has_expired ? "red" : NULL);
}

static bool run_list(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const Waka__Reply *reply = cli_ask_verb(cli, licence, list, NOTHING, error);
    if (!reply)
        return false;
    const Waka__Licences *all = reply->licence->list;
    if (cli->json) {
        cli_print_json(cli, json_array_of(all->licences, all->n_licences, licence_json));
    } else if (!all->n_licences) {
        cli_print(cli, "There are no licences. NODECFG[GLOBAL] GRES=NAME:COUNT declares some.\n");
    } else {
        struct table *table = table_new(cli, "LICENCE >TOTAL >HELD >OUTSIDE >FREE REPORTED");
        for (size_t i = 0; i < all->n_licences; i++)
            add_row(cli, table, all->licences[i]);
        table_print(table);
    }
    return true;
}

/* Reporting */

static Waka__Checkout *parse_checkout(struct cli *cli, const char *text, GError **error)
{
    const char *equals = strrchr(text, '=');
    size_t name_length = strcspn(text, "@=");
    guint64 count;
    if (!equals || !name_length || !g_utf8_validate(text, -1, NULL) ||
        !g_ascii_string_to_unsigned(equals + 1, 10, 0, JOB_GRES_COUNT_MAX, &count, NULL))
        return fail_usage_null(error,
                               "'%s' is not LICENCE=COUNT or LICENCE@HOST=COUNT, with a count from "
                               "0 to %d",
                               text, JOB_GRES_COUNT_MAX);
    Waka__Checkout *checkout = arena_message(cli->arena, waka__checkout);
    checkout->licence = arena_substring(cli->arena, text, name_length);
    checkout->count = (uint32_t)count;
    const char *host = text + name_length + 1;
    if (text[name_length] == '@')
        checkout->host = arena_substring(cli->arena, host, equals - host);
    return checkout;
}

static bool run_report(struct cli *cli, const struct arguments *arguments, GError **error)
{
    Waka__ReportCheckouts report = WAKA__REPORT_CHECKOUTS__INIT;
    const char *valid = option_value(arguments, "valid");
    if (valid && !duration_parse(valid, &report.valid_s, error)) {
        g_prefix_error(error, "--valid: ");
        return as_usage_error(error);
    }
    if (valid && !report.valid_s)
        return fail_usage(error, "--valid must be more than 0");
    for (size_t i = 0; i < arguments->n_operands; i++) {
        Waka__Checkout *checkout = parse_checkout(cli, arguments->operands[i], error);
        if (!checkout)
            return false;
        arena_append(cli->arena, &report, checkouts, checkout);
    }
    return cli_ask_verb(cli, licence, report, &report, error) != NULL;
}

static const struct option_spec report_options[] = {
    {0, "valid", "DURATION", "How long the report counts, unless it is repeated; 5:00 by default"},
    {0},
};

const struct command licence_commands[] = {
    {.name = "waka licence list",
     .summary = "List the licences, with what jobs hold and what is used outside the cluster",
     .examples = "waka licence list",
     .flags = COMMAND_JSON | COMMAND_STALE,
     .run = run_list},
    {.name = "waka licence report",
     .operands = "LICENCE[@HOST]=COUNT...",
     .summary = "Say what is checked out at the licence server",
     .details = "It is for a poller, and replaces the last report on each licence that it names. A "
                "count\nwith a host is outside use only as far as no job on that host holds tokens "
                "for it.\nThis needs ADMIN2.",
     .examples = "waka licence report matlab=3\n"
                 "waka licence report --valid 10:00 matlab@desk7=1 matlab@n12=4 ansys=0",
     .options = report_options,
     .run = run_report},
    {0},
};
