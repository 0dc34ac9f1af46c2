/* `waka usage`: reads the options, and feeds a report with runs. A replica only hands out pages of
 * runs; splitting them and adding them up is done here. */
#include "cmd/lib/commands/native/history/history.h"

#include <inttypes.h>

#include "cmd/lib/cli/csv.h"
#include "cmd/lib/commands/native/history/usage_output.h"
#include "cmd/lib/commands/native/jobs/job_filter.h"

enum {
    DEFAULT_SPAN_S = 30 * 24 * 3600,
    DEFAULT_MONTHS = 12,
};

struct usage_reader {
    struct usage_report report;
    struct job_filter filter;
    /* Of the runs that were under way and that history has not shown since, by run_key(). */
    GHashTable *under_way;
};

/* Options */

static bool choose_dimension(struct usage_report *report, const char *word, GError **error)
{
    static const struct {
        const char *word;
        enum usage_dimension dimension;
    } words[] = {
        {"user", BY_USER},   {"group", BY_GROUP},  {"account", BY_ACCOUNT},
        {"class", BY_CLASS}, {"queue", BY_CLASS},  {"qos", BY_QOS},
        {"node", BY_NODE},   {"gpu", BY_GPU_TYPE}, {"gpu_type", BY_GPU_TYPE},
        {"month", BY_MONTH},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_strcasecmp(word, words[i].word) == 0) {
            report->by[words[i].dimension] = true;
            return true;
        }
    }
    return fail_usage(
        error, "--by: '%s' is not user, group, account, class, qos, node, gpu or month", word);
}

static bool choose_dimensions(struct usage_report *report, const struct arguments *arguments,
                              GError **error)
{
    report->is_tree = report->by[BY_ACCOUNT] = option_given(arguments, "tree");
    const char *list = option_value(arguments, "by") ?: report->is_tree ? "account" : "user";
    g_auto(GStrv) words = g_strsplit(*list ? list : " ", ",", -1);
    for (char **word = words; *word; word++)
        if (!choose_dimension(report, g_strdelimit(g_strstrip(*word), "-", '_'), error))
            return false;
    return true;
}

/* Takes the span from the query, or from --month. */
static bool choose_span(struct cli *cli, const struct arguments *arguments,
                        const Waka__HistoryQuery *query, struct usage_report *report,
                        GError **error)
{
    const char *month_text = option_value(arguments, "month");
    bool has_since = option_given(arguments, "since");
    report->zone = cli->moment.zone;
    report->splits_runs = month_text || report->by[BY_MONTH];
    report->since_s = query->since_s;
    report->until_s = query->until_s ?: NEVER_S;
    if (month_text && (has_since || query->until_s))
        return fail_usage(error, "--month cannot go with --since or --until");
    struct month month;
    if (month_text) {
        if (!month_parse(month_text, cli->moment, &month, error)) {
            g_prefix_error(error, "--month: ");
            return as_usage_error(error);
        }
        report->since_s = month.start_s;
        report->until_s = month.end_s;
    } else if (report->splits_runs && !has_since) {
        int64_t last_s = MIN(report->until_s - 1, cli->moment.now_s);
        report->since_s = month_at(last_s, 1 - DEFAULT_MONTHS, report->zone).start_s;
    }
    return true;
}

/* Reading */

static char *run_key(const Waka__PastRun *run)
{
    return g_strdup_printf("%" PRIu64 ".%u", run->job, run->attempt);
}

static void note_under_way(struct cli *cli, const Waka__HistoryPage *page, void *data)
{
    struct usage_reader *reader = data;
    for (size_t i = 0; i < page->n_runs; i++)
        if (job_filter_allows_run(&reader->filter, page->runs[i]))
            g_hash_table_insert(reader->under_way, run_key(page->runs[i]),
                                (void *)message_copy(page->runs[i]));
}

static void add_page(struct cli *cli, const Waka__HistoryPage *page, void *data)
{
    struct usage_reader *reader = data;
    for (size_t i = 0; i < page->n_runs; i++) {
        if (g_hash_table_size(reader->under_way)) {
            g_autofree char *key = run_key(page->runs[i]);
            g_hash_table_remove(reader->under_way, key);
        }
        if (job_filter_allows_run(&reader->filter, page->runs[i]))
            usage_report_add(&reader->report, page->runs[i]);
    }
}

/* These come first, and history is then read up to a later present. So a run that ends meanwhile is
 * never missed, and if it is seen twice, history's word counts. */
static bool read_under_way(struct cli *cli, Waka__HistoryQuery *query, struct usage_reader *reader,
                           GError **error)
{
    Waka__HistoryRequest request = WAKA__HISTORY_REQUEST__INIT;
    oneof_set(&request, under_way, query);
    return query_pages(cli, &request, query, note_under_way, reader, error) &&
           query_reach_present(cli, query, error);
}

static bool read_runs(struct cli *cli, Waka__HistoryQuery *query, struct usage_reader *reader,
                      GError **error)
{
    struct usage_report *report = &reader->report;
    if (report->splits_runs) {
        /* A run that ended after the span may have begun within it. */
        query->since_s = MAX(report->since_s, 1);
        query->until_s = 0;
        if (!reader->filter.outcomes && !read_under_way(cli, query, reader, error))
            return false;
    }
    Waka__HistoryRequest request = WAKA__HISTORY_REQUEST__INIT;
    oneof_set(&request, runs, query);
    if (!query_pages(cli, &request, query, add_page, reader, error))
        return false;
    GHashTableIter each;
    g_hash_table_iter_init(&each, reader->under_way);
    for (void *run; g_hash_table_iter_next(&each, NULL, &run);)
        usage_report_add(report, run);
    return true;
}

bool run_usage(struct cli *cli, const struct arguments *arguments, GError **error)
{
    g_autoptr(GHashTable) under_way =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)message_unref);
    struct usage_reader reader = {.under_way = under_way};
    struct usage_report *report = &reader.report;
    Waka__HistoryQuery query = WAKA__HISTORY_QUERY__INIT;
    bool as_csv;
    if (!csv_is_wanted(cli, arguments, &as_csv, error) ||
        !choose_dimensions(report, arguments, error) ||
        !job_filter_read(cli, arguments, true, &reader.filter, error) ||
        !query_prepare(cli, arguments, DEFAULT_SPAN_S, &query, error) ||
        !choose_span(cli, arguments, &query, report, error))
        return false;
    report->nodes = reader.filter.nodes;
    report->top_account = query.account;
    usage_report_begin(report, cli->arena);
    if (!read_runs(cli, &query, &reader, error))
        return false;
    usage_report_sort(report);
    /* History has accounts that are no longer configured, so a misspelt one cannot be refused. */
    if (*query.account && !report->lines->len)
        cli_warn(cli, "no such run is in or below an account named %s", query.account);

    if (as_csv || cli->json) {
        (as_csv ? usage_output_csv : usage_output_json)(cli, report);
        return true;
    }
    cli_print(cli, "%s from %s to %s:\n", report->splits_runs ? "What ran" : "Runs that ended",
              time_text(cli, report->since_s),
              time_text(cli, report->until_s < NEVER_S ? report->until_s : cli->moment.now_s));
    usage_output_table(cli, report);
    return true;
}
