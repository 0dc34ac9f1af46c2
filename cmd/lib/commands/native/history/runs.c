/* `waka history`. Its columns have fixed widths, so that each page is printed as it comes. */
#include "cmd/lib/commands/native/history/history.h"

#include <inttypes.h>

#include "cmd/lib/cli/csv.h"
#include "cmd/lib/commands/native/jobs/job_filter.h"
#include "cmd/lib/commands/native/jobs/job_json.h"
#include "sched/model/outcome.h"
#include "sched/text/charges.h"
#include "sched/text/units.h"

enum {
    DEFAULT_SPAN_S = 7 * 24 * 3600
};

#define ROW "%-10s %-10s %-10s %-10s %5s %10s  %-19s %-13s %4s  %s\n"

static bool was_requeued(const Waka__PastRun *run)
{
    return run->outcome == WAKA__PAST_RUN__OUTCOME__OUTCOME_REQUEUED;
}

static bool has_exited(const Waka__PastRun *run)
{
    return run->attempt && !was_requeued(run);
}

static const char *outcome_text(const Waka__PastRun *run)
{
    return was_requeued(run) ? "requeued" : outcome_name(past_run_outcome(run));
}

static json_t *run_json(const Waka__PastRun *run)
{
    json_t *object = json_pack("{sI}", "id", (json_int_t)job_number(run->job));
    if (job_is_member(run->job))
        json_object_set_new(object, "index", json_integer(job_index(run->job)));
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"attempt", json_integer(run->attempt)},
        {"name", json_text(run->name)},
        {"user", json_text(run->user)},
        {"group", json_text(run->group)},
        {"account", json_text_if_set(run->account)},
        {"queue", json_text(run->queue)},
        {"qos", json_text_if_set(run->qos)},
        {"outcome", json_string(outcome_text(run))},
        {"exit_status", was_requeued(run) ? json_null() : json_integer(run->exit_status)},
        {"note", json_text_if_set(run->note)},
        {"submitted_s", json_integer(run->submitted_s)},
        {"started_s", json_if_set(run->started_s)},
        {"ended_s", json_integer(run->ended_s)},
        {"elapsed_s", json_integer(run->elapsed_s)},
        {"walltime_s", json_if_set(run->walltime_s)},
        {"procs", json_integer((json_int_t)run->procs)},
        {"gpus", json_integer((json_int_t)run->gpus)},
        {"gres", job_json_gres(run->gres, run->n_gres)},
        {"nodes", json_texts(run->nodes, run->n_nodes)},
        {"usage", job_json_usage(run->usage)},
        {"charge_ms", run->charge ? json_integer(run->charge->amount_ms) : json_null()},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        json_object_set_new(object, fields[i].key, fields[i].value);
    return object;
}

static void print_run(struct cli *cli, const Waka__PastRun *run)
{
    g_autofree char *elapsed = duration_format_hours(run->elapsed_s);
    cli_print(cli, ROW, job_label(run->job).text, cli_one_line(cli, run->user),
              *run->account ? cli_one_line(cli, run->account) : "-", cli_one_line(cli, run->queue),
              arena_printf(cli->arena, "%" PRIu64, run->procs), elapsed,
              time_text(cli, run->ended_s), outcome_text(run),
              has_exited(run) ? arena_printf(cli->arena, "%d", run->exit_status) : "-",
              cli_one_line(cli, run->name));
}

#define CSV_HEADINGS                                                                               \
    "id,attempt,name,user,group,account,queue,qos,outcome,nodes,gres,exit_status,submitted,"       \
    "started,"                                                                                     \
    "ended,elapsed_s,procs,gpus,cpu_ms,charge\n"

static const char *gres_text(struct cli *cli, const Waka__PastRun *run)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < run->n_gres; i++)
        g_string_append_printf(text, "%s%s:%u", i ? "+" : "", run->gres[i]->name,
                               run->gres[i]->count);
    return kept(cli, g_string_free(text, FALSE));
}

static void print_csv_run(struct cli *cli, const Waka__PastRun *run)
{
    struct csv_row row = {cli};
    csv_value(&row, "%s,%u", job_label(run->job).text, run->attempt);
    const char *nodes = kept(cli, hostlist_compress((const char *const *)run->nodes, run->n_nodes));
    const char *texts[] = {run->name, run->user,         run->group, run->account,       run->queue,
                           run->qos,  outcome_text(run), nodes,      gres_text(cli, run)};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        csv_text(&row, texts[i]);
    csv_value(&row, "%s", has_exited(run) ? arena_printf(cli->arena, "%d", run->exit_status) : "");
    csv_value(&row, "%s,%s,%s", time_text(cli, run->submitted_s),
              run->started_s ? time_text(cli, run->started_s) : "", time_text(cli, run->ended_s));
    csv_value(&row, "%" PRId64 ",%" PRIu64 ",%" PRIu64, run->elapsed_s, run->procs, run->gpus);
    csv_value(&row, "%s",
              run->usage ? arena_printf(cli->arena, "%" PRIu64, run->usage->cpu_ms) : "");
    csv_value(&row, "%s", run->charge ? kept(cli, charge_format(run->charge->amount_ms)) : "");
    csv_end(&row);
}

struct run_listing {
    struct job_filter filter;
    bool as_csv;
    size_t count;
};

static void print_page(struct cli *cli, const Waka__HistoryPage *page, void *data)
{
    struct run_listing *listing = data;
    for (size_t i = 0; i < page->n_runs; i++) {
        const Waka__PastRun *run = page->runs[i];
        if (!job_filter_allows_run(&listing->filter, run))
            continue;
        if (cli->json) {
            json_list_add(cli, &listing->count, run_json(run));
        } else if (listing->as_csv) {
            print_csv_run(cli, run);
        } else {
            if (listing->count++ == 0)
                cli_print(cli, ROW, "ID", "USER", "ACCOUNT", "CLASS", "PROCS", "ELAPSED", "ENDED",
                          "OUTCOME", "EXIT", "NAME");
            print_run(cli, run);
        }
    }
}

bool run_history(struct cli *cli, const struct arguments *arguments, GError **error)
{
    Waka__HistoryQuery query = WAKA__HISTORY_QUERY__INIT;
    query.jobs = arena_array(cli->arena, uint64_t, arguments->n_operands);
    for (; query.n_jobs < arguments->n_operands; query.n_jobs++)
        if (!parse_job_id(arguments->operands[query.n_jobs], &query.jobs[query.n_jobs], error))
            return false;
    Waka__HistoryRequest request = WAKA__HISTORY_REQUEST__INIT;
    oneof_set(&request, runs, &query);
    struct run_listing listing = {0};
    if (!csv_is_wanted(cli, arguments, &listing.as_csv, error) ||
        !job_filter_read(cli, arguments, true, &listing.filter, error) ||
        !query_prepare(cli, arguments, query.n_jobs ? 0 : DEFAULT_SPAN_S, &query, error))
        return false;
    if (listing.as_csv)
        cli_print(cli, CSV_HEADINGS);
    if (!query_pages(cli, &request, &query, print_page, &listing, error))
        return false;
    if (cli->json)
        json_list_end(cli, listing.count);
    else if (!listing.as_csv && !listing.count)
        cli_print(cli, "No such job has ended%s%s.\n", query.since_s ? " since " : "",
                  query.since_s ? time_text(cli, query.since_s) : "");
    return true;
}
