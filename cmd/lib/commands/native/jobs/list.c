/* `waka jobs` and `waka script`. */
#include <inttypes.h>

#include "cmd/lib/commands/native/jobs/describe.h"
#include "cmd/lib/commands/native/jobs/job_filter.h"
#include "cmd/lib/commands/native/jobs/job_json.h"
#include "cmd/lib/commands/native/jobs/jobs.h"
#include "cmd/lib/commands/native/jobs/listing.h"
#include "cmd/lib/commands/native/jobs/select.h"
#include "sched/model/model.h"
#include "sched/model/outcome.h"
#include "sched/model/split.h"

static int compare_nodes(const void *left, const void *right)
{
    return node_name_compare(*(const char *const *)left, *(const char *const *)right);
}

static const char *where_text(struct cli *cli, const Waka__JobStatus *status)
{
    g_autofree const char **names = g_new(const char *, status->n_shares + 1);
    size_t count = 0;
    for (size_t i = 0; i < status->n_shares; i++)
        if (!g_str_equal(status->shares[i]->node, GLOBAL_NODE))
            names[count++] = status->shares[i]->node;
    qsort(names, count, sizeof *names, compare_nodes);
    return arena_printf(cli->arena, "on %s", kept(cli, hostlist_compress(names, count)));
}

/* The scheduler's reasons, fetched a page at a time as they are needed. */
struct reasons {
    const Waka__WaitingPage *page; /* A copy of its own. */
    uint64_t after_id;
    bool unavailable;
};

static void fetch_reasons(struct cli *cli, struct reasons *reasons, uint64_t after_id)
{
    Waka__ListWaiting list = WAKA__LIST_WAITING__INIT;
    list.after_id = reasons->after_id = after_id;
    cli_scoped(for_page, cli);
    const Waka__Reply *reply =
        reasons->unavailable ? NULL : cli_ask_verb(for_page, queue, list, &list, NULL);
    reasons->unavailable = !reply;
    message_unref(reasons->page);
    reasons->page = reply ? message_copy(reply->queue->list) : NULL;
}

/* The first job from `id` on that waits, or NULL. A listing is worth having without its reasons, so
 * a failure to get them only leaves them out. */
static const Waka__Waiting *waiting_from(struct cli *cli, struct reasons *reasons, uint64_t id)
{
    const Waka__WaitingPage *page = reasons->page;
    if (!page || id <= reasons->after_id || (page->next_after_id && id > page->next_after_id)) {
        fetch_reasons(cli, reasons, id - 1);
        page = reasons->page;
    }
    size_t low = 0;
    for (size_t high = page ? page->n_jobs : 0; low < high;) {
        size_t middle = (low + high) / 2;
        if (page->jobs[middle]->job < id)
            low = middle + 1;
        else
            high = middle;
    }
    return page && low < page->n_jobs ? page->jobs[low] : NULL;
}

/* Ids of members are far from the others, so each kind keeps a page of its own. */
static const char *reason_of(struct cli *cli, struct reasons reasons[2], const Waka__Job *job)
{
    const Waka__JobStatus *status = job->status;
    if (!job_is_waiting(status))
        return "";
    if (status->holds)
        return kept(cli, job_held_reason(status));
    if (status->array && !status->array->queued)
        return "";
    uint64_t id = status->array ? job_member_id(job->id, 0) : job->id;
    bool is_unmade = job_is_member(job->id) && !status->attempt && *status->note;
    const Waka__Waiting *waiting =
        is_unmade ? NULL : waiting_from(cli, &reasons[job_is_member(id)], id);
    bool is_own = waiting && (status->array ? job_number(waiting->job) : waiting->job) == job->id;
    return is_own ? waiting->text : status->note;
}

static const char *detail_text(struct cli *cli, const Waka__Job *job, const char *reason)
{
    const Waka__JobStatus *status = job->status;
    const char *colon = *status->note ? ": " : "";
    const char *outcome = outcome_name(job_outcome(status));
    if (status->array) {
        const char *more = job_outcome(status) == OUTCOME(CANCELLED) ? status->note : reason;
        return arena_printf(cli->arena, "%s%s%s%s%s", outcome, *outcome ? ", " : "",
                            array_progress_text(cli->arena, status), *more ? ": " : "", more);
    }
    switch (job_phase(status)) {
    case PHASE_QUEUED:
    case PHASE_HELD:
    case PHASE_WAITING:
        return reason;
    case PHASE_COMPLETED:
        return arena_printf(cli->arena, "%s, exit %d%s%s", outcome, status->exit_status, colon,
                            status->note);
    default:
        return arena_printf(cli->arena, "%s%s%s", where_text(cli, status), colon, status->note);
    }
}

static const char *colour_of(const Waka__JobStatus *status)
{
    if (job_has_ended(status))
        return job_has_succeeded(status) ? NULL : "red";
    return job_phase(status) == PHASE_RUNNING ? "green" : status->holds ? "yellow" : NULL;
}

struct job_listing {
    bool with_members, with_completed;
    struct job_filter filter;
    struct reasons reasons[2];
    struct table *table; /* NULL for JSON. */
    size_t count;
};

static void add_row(struct cli *cli, struct table *table, const Waka__Job *job, const char *reason)
{
    bool started = job->status->state != STATE(QUEUED) && job->status->started_s;
    table_cell(table, "%s%s", job_label(job->id).text, job->spec->array ? "[]" : "");
    table_cell(table, "%s", job->spec->name);
    table_cell(table, "%s", job->spec->user);
    table_cell(table, "%s", job->spec->queue);
    table_cell(table, "%s", job_phase_name(job_phase(job->status)));
    table_colour(table, colour_of(job->status));
    table_cell(table, "%" PRIu64, job_size_held(job->spec, job->status).procs);
    table_cell(table, "%s",
               started ? describe_hours(cli, job_elapsed_s(job->status, cli->moment.now_s)) : "-");
    table_cell(table, "%s", describe_walltime(cli, job->spec, "-"));
    table_cell(table, "%s", detail_text(cli, job, reason));
}

static bool print_job(struct cli *cli, const Waka__Job *job, void *data, GError **error)
{
    struct job_listing *listing = data;
    if ((job_has_ended(job->status) && !listing->with_completed) ||
        !job_filter_allows(&listing->filter, job))
        return true;
    const char *reason = reason_of(cli, listing->reasons, job);
    if (listing->table) {
        add_row(cli, listing->table, job, reason);
        listing->count++;
        return true;
    }
    json_t *object = job_json(job);
    json_object_set_new(object, "reason", json_text_if_set(reason));
    json_list_add(cli, &listing->count, object);
    return true;
}

static bool list_job(struct cli *cli, const Waka__Job *job, void *data, GError **error)
{
    const struct job_listing *listing = data;
    /* An array is on no node, but its members are. */
    return listing->with_members || listing->filter.nodes
               ? listing_visit_members(cli, job, print_job, data, error)
               : print_job(cli, job, data, error);
}

static bool list_chosen(struct cli *cli, const struct arguments *arguments,
                        struct job_listing *listing, GError **error)
{
    if (arguments->n_operands)
        return listing_visit_named(cli, arguments->operands, list_job, listing, error);
    Waka__ListJobs filter = select_whole_jobs_filter();
    /* An array has no outcome until it ends, but its members have. */
    filter.without_members = listing->with_members || !listing->filter.outcomes;
    if (listing->filter.nodes) {
        filter.with_arrays = filter.without_members = false;
        filter.only_placed = true;
    }
    filter.user = (char *)(option_value(arguments, "user") ?: "");
    filter.queue = (char *)(option_value(arguments, "queue") ?: "");
    filter.only_own = option_given(arguments, "mine");
    filter.with_completed = listing->with_completed;
    return cli_visit_jobs(cli, &filter, list_job, listing, error);
}

bool run_jobs(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct job_listing listing = {
        .with_members = option_given(arguments, "members") ||
                        (arguments->n_operands && option_given(arguments, "outcome")),
        .with_completed = arguments->n_operands || option_given(arguments, "all") ||
                          option_given(arguments, "outcome"),
        .reasons = {{.unavailable = cli->stale}, {.unavailable = cli->stale}},
    };
    if (!job_filter_read(cli, arguments, false, &listing.filter, error))
        return false;
    if (!cli->json)
        listing.table = table_new(cli, ">ID ~NAME USER CLASS STATE >PROCS >ELAPSED >LIMIT ~DETAIL");
    bool listed = list_chosen(cli, arguments, &listing, error);
    for (size_t i = 0; i < G_N_ELEMENTS(listing.reasons); i++)
        message_unref(listing.reasons[i].page);
    if (!listed)
        return false;
    if (cli->json)
        json_list_end(cli, listing.count);
    else if (listing.count)
        table_print(listing.table);
    else if (!arguments->n_operands)
        cli_print(
            cli, "No %sjobs%s.\n",
            listing.filter.nodes || listing.filter.name || listing.filter.outcomes ? "such " : "",
            listing.with_completed ? "" : " are waiting or running; --all adds completed ones");
    return true;
}

bool run_script(struct cli *cli, const struct arguments *arguments, GError **error)
{
    Waka__JobId job = WAKA__JOB_ID__INIT;
    if (!parse_job_id(arguments->operands[0], &job.id, error))
        return false;
    const Waka__Reply *reply = cli_ask_verb(cli, job, script, &job, error);
    if (!reply)
        return false;
    ProtobufCBinaryData script = reply->job->script->script;
    if (cli->json)
        cli_print_json(cli,
                       json_pack("{so}", "script", json_text(kept(cli, binary_to_string(script)))));
    else if (cli->columns)
        cli_print(cli, "%s", kept(cli, binary_to_string(script)));
    else if (script.len)
        fwrite(script.data, 1, script.len, cli->out);
    return true;
}
