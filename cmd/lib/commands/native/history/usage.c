/* `waka usage`: adds up the totals of each page, by the credentials that are asked for. */
#include "cmd/lib/commands/native/history/history.h"

#include <inttypes.h>

#include "proto/base/compare.h"

enum {
    DEFAULT_SPAN_S = 30 * 24 * 3600,
    CREDENTIAL_COUNT = 3,
};

static const char *const credentials[CREDENTIAL_COUNT] = {"user", "group", "account"};

struct usage_line {
    const char *names[CREDENTIAL_COUNT]; /* NULL for one that the report is not by. */
    uint64_t runs, proc_s, gpu_s, cpu_ms;
};

struct usage_report {
    bool by[CREDENTIAL_COUNT];
    struct arena *arena;
    GHashTable *line_of_names;
    GPtrArray *lines;
};

static bool choose_credentials(struct usage_report *report, const char *list, GError **error)
{
    g_auto(GStrv) words = g_strsplit(*list ? list : " ", ",", -1);
    for (char **word = words; *word; word++) {
        size_t i = 0;
        while (i < CREDENTIAL_COUNT && g_ascii_strcasecmp(g_strstrip(*word), credentials[i]) != 0)
            i++;
        if (i == CREDENTIAL_COUNT)
            return fail_usage(error, "--by: '%s' is not user, group or account", *word);
        report->by[i] = true;
    }
    return true;
}

static struct usage_line *line_for(struct usage_report *report, const Waka__UsageTotal *total)
{
    const char *names[CREDENTIAL_COUNT + 1] = {total->user, total->group, total->account};
    for (size_t i = 0; i < CREDENTIAL_COUNT; i++)
        names[i] = report->by[i] ? names[i] : "";
    g_autofree char *key = g_strjoinv("\n", (char **)names);
    struct usage_line *line = g_hash_table_lookup(report->line_of_names, key);
    if (line)
        return line;
    line = arena_array(report->arena, struct usage_line, 1);
    for (size_t i = 0; i < CREDENTIAL_COUNT; i++)
        line->names[i] = report->by[i] ? arena_printf(report->arena, "%s", names[i]) : NULL;
    g_hash_table_insert(report->line_of_names, g_steal_pointer(&key), line);
    g_ptr_array_add(report->lines, line);
    return line;
}

static void add_page(struct cli *cli, const Waka__HistoryPage *page, void *report)
{
    for (size_t i = 0; i < page->n_totals; i++) {
        const Waka__UsageTotal *total = page->totals[i];
        struct usage_line *line = line_for(report, total);
        line->runs += total->runs;
        line->proc_s += total->proc_s;
        line->gpu_s += total->gpu_s;
        line->cpu_ms += total->cpu_ms;
    }
}

static int largest_first(const void *left, const void *right)
{
    const struct usage_line *const *first = left, *const *second = right;
    return COMPARE((*second)->proc_s, (*first)->proc_s);
}

static json_t *line_json(const struct usage_line *line)
{
    json_t *object = json_object();
    for (size_t i = 0; i < CREDENTIAL_COUNT; i++)
        if (line->names[i])
            json_object_set_new(object, credentials[i],
                                *line->names[i] ? json_text(line->names[i]) : json_null());
    json_object_update_new(object,
                           json_pack("{sI sI sI sI}", "runs", (json_int_t)line->runs, "proc_s",
                                     (json_int_t)line->proc_s, "gpu_s", (json_int_t)line->gpu_s,
                                     "cpu_ms", (json_int_t)line->cpu_ms));
    return object;
}

static void print_table(struct cli *cli, const struct usage_report *report)
{
    struct table *table =
        table_new(cli, arena_printf(cli->arena, "%s%s%s>RUNS >PROC-HOURS >CPU-HOURS >GPU-HOURS",
                                    report->by[0] ? "USER " : "", report->by[1] ? "GROUP " : "",
                                    report->by[2] ? "ACCOUNT " : ""));
    for (unsigned i = 0; i < report->lines->len; i++) {
        const struct usage_line *line = report->lines->pdata[i];
        for (size_t j = 0; j < CREDENTIAL_COUNT; j++)
            if (line->names[j])
                table_cell(table, "%s", *line->names[j] ? line->names[j] : "-");
        table_cell(table, "%" PRIu64, line->runs);
        table_cell(table, "%.2f", (double)line->proc_s / 3600);
        table_cell(table, "%.2f", (double)line->cpu_ms / 3600e3);
        table_cell(table, "%.2f", (double)line->gpu_s / 3600);
    }
    table_print(table);
}

bool run_usage(struct cli *cli, const struct arguments *arguments, GError **error)
{
    g_autoptr(GHashTable) index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    struct usage_report report = {.arena = cli->arena, .line_of_names = index, .lines = lines};
    Waka__HistoryQuery query = WAKA__HISTORY_QUERY__INIT;
    Waka__HistoryRequest request = WAKA__HISTORY_REQUEST__INIT;
    oneof_set(&request, usage, &query);
    if (!choose_credentials(&report, option_value(arguments, "by") ?: "user", error) ||
        !query_prepare(cli, arguments, DEFAULT_SPAN_S, &query, error) ||
        !query_pages(cli, &request, &query, add_page, &report, error))
        return false;
    g_ptr_array_sort(lines, largest_first);
    if (cli->json) {
        cli_print_json(cli, json_array_of(lines->pdata, lines->len, line_json));
        return true;
    }
    cli_print(cli, "Runs that ended from %s to %s:\n", time_text(cli, query.since_s),
              time_text(cli, query.until_s ?: cli->moment.now_s));
    print_table(cli, &report);
    return true;
}
