/* `waka jobs` and `waka script`. */
#include <inttypes.h>

#include "cmd/waka/jobs/jobs.h"
#include "sched/model/model.h"
#include "sched/text/hostlist.h"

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
    const Waka__WaitingPage *page;
    uint64_t after_id;
    bool unavailable;
};

/* The first job from `id` on that waits, or NULL. A listing is worth having without its reasons, so
 * a failure to get them only leaves them out. */
static const Waka__Waiting *waiting_from(struct cli *cli, struct reasons *reasons, uint64_t id)
{
    const Waka__WaitingPage *page = reasons->page;
    if (!page || id <= reasons->after_id || (page->next_after_id && id > page->next_after_id)) {
        Waka__ListWaiting list = WAKA__LIST_WAITING__INIT;
        list.after_id = reasons->after_id = id - 1;
        Waka__QueueRequest request = WAKA__QUEUE_REQUEST__INIT;
        oneof_set(&request, list, &list);
        const Waka__Reply *reply =
            reasons->unavailable ? NULL : cli_ask(cli, queue, &request, NULL);
        reasons->unavailable = !reply;
        page = reasons->page = reply ? reply->queue->list : NULL;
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
    if (status->array) {
        const char *more = job_has_ended(status) && status->exit_status == JOB_CANCELLED_STATUS
                               ? status->note
                               : reason;
        return arena_printf(cli->arena, "%s%s%s", array_progress_text(cli->arena, status),
                            *more ? ": " : "", more);
    }
    switch (job_phase(status)) {
    case PHASE_QUEUED:
    case PHASE_HELD:
    case PHASE_WAITING:
        return reason;
    case PHASE_COMPLETED:
        return arena_printf(cli->arena, "exit %d%s%s", status->exit_status, colon, status->note);
    default:
        return arena_printf(cli->arena, "%s%s%s", where_text(cli, status), colon, status->note);
    }
}

static const char *colour_of(const Waka__JobStatus *status)
{
    if (job_has_ended(status))
        return status->exit_status ? "red" : NULL;
    return job_phase(status) == PHASE_RUNNING ? "green" : status->holds ? "yellow" : NULL;
}

static void print_table(struct cli *cli, const GPtrArray *jobs)
{
    struct reasons reasons[2] = {{.unavailable = cli->stale}, {.unavailable = cli->stale}};
    struct table *table =
        table_new(cli, ">ID ~NAME USER CLASS STATE >PROCS >ELAPSED >LIMIT ~DETAIL");
    for (unsigned i = 0; i < jobs->len; i++) {
        const Waka__Job *job = jobs->pdata[i];
        bool started =
            job->status->state != WAKA__JOB_STATE__JOB_STATE_QUEUED && job->status->started_s;
        table_cell(table, "%s%s", job_label(job->id).text, job->spec->array ? "[]" : "");
        table_cell(table, "%s", job->spec->name);
        table_cell(table, "%s", job->spec->user);
        table_cell(table, "%s", job->spec->queue);
        table_cell(table, "%s", job_phase_name(job_phase(job->status)));
        table_colour(table, colour_of(job->status));
        table_cell(table, "%" PRIu64, job_size(job->spec).procs);
        table_cell(table, "%s",
                   started ? hours_text(cli, job_elapsed_s(job->status, cli->moment.now_s)) : "-");
        table_cell(table, "%s", walltime_text(cli, job->spec, "-"));
        table_cell(table, "%s", detail_text(cli, job, reason_of(cli, reasons, job)));
    }
    table_print(table);
}

/* One at a time, so that a long queue is never in memory as JSON. */
static void print_json(struct cli *cli, const GPtrArray *jobs)
{
    struct reasons reasons[2] = {{.unavailable = cli->stale}, {.unavailable = cli->stale}};
    fputc('[', cli->out);
    for (unsigned i = 0; i < jobs->len; i++) {
        json_t *job = job_json(jobs->pdata[i]);
        const char *reason = reason_of(cli, reasons, jobs->pdata[i]);
        json_object_set_new(job, "reason", *reason ? json_text(reason) : json_null());
        fputs(i ? ",\n" : "\n", cli->out);
        json_dumpf(job, cli->out, JSON_ENSURE_ASCII);
        json_decref(job);
    }
    fputs(jobs->len ? "\n]\n" : "]\n", cli->out);
}

static GPtrArray *chosen_jobs(struct cli *cli, const struct arguments *arguments, GError **error)
{
    if (arguments->n_operands)
        return find_jobs(cli, arguments->operands, error);
    Waka__ListJobs filter = whole_jobs_filter();
    filter.user = (char *)(option_value(arguments, "user") ?: "");
    filter.queue = (char *)(option_value(arguments, "queue") ?: "");
    filter.only_own = option_given(arguments, "mine");
    filter.with_completed = option_given(arguments, "all");
    return cli_list_jobs(cli, &filter, error);
}

static GPtrArray *listed_members(struct cli *cli, const struct arguments *arguments,
                                 const GPtrArray *jobs, GError **error)
{
    GPtrArray *members = expand_arrays(cli, jobs, error);
    if (!members || arguments->n_operands || option_given(arguments, "all"))
        return members;
    GPtrArray *unfinished = new_list(cli);
    for (unsigned i = 0; i < members->len; i++)
        if (!job_has_ended(((const Waka__Job *)members->pdata[i])->status))
            g_ptr_array_add(unfinished, members->pdata[i]);
    return unfinished;
}

bool run_jobs(struct cli *cli, const struct arguments *arguments, GError **error)
{
    GPtrArray *jobs = chosen_jobs(cli, arguments, error);
    if (jobs && option_given(arguments, "members"))
        jobs = listed_members(cli, arguments, jobs, error);
    if (!jobs)
        return false;
    if (cli->json)
        print_json(cli, jobs);
    else if (jobs->len)
        print_table(cli, jobs);
    else if (!arguments->n_operands)
        cli_print(cli, "No jobs%s.\n",
                  option_given(arguments, "all")
                      ? ""
                      : " are waiting or running; --all adds completed ones");
    return true;
}

bool run_script(struct cli *cli, const struct arguments *arguments, GError **error)
{
    Waka__JobId job = WAKA__JOB_ID__INIT;
    Waka__JobRequest request = WAKA__JOB_REQUEST__INIT;
    oneof_set(&request, script, &job);
    if (!parse_job_id(arguments->operands[0], &job.id, error))
        return false;
    const Waka__Reply *reply = cli_ask(cli, job, &request, error);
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
