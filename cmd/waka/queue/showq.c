/* showq, in Moab's layout. */
#include <inttypes.h>

#include "cmd/waka/queue/queue.h"
#include "sched/jobs/job.h"

#define REASON(name) WAKA__REASON__REASON_##name

enum section {
    ACTIVE,
    ELIGIBLE,
    BLOCKED,
    SECTIONS
};

static const char *const section_names[] = {"active", "eligible", "blocked"};

struct row {
    const Waka__Job *job;
    const Waka__Waiting *waiting; /* NULL if it is active. */
    int64_t order;                /* The time that it has left, or its rank. */
};

struct listing {
    struct cli *cli;
    struct queue_view view;
    GArray *sections[SECTIONS]; /* Of struct row. */
};

bool queue_fetch(struct cli *cli, struct queue_view *view, GError **error)
{
    Waka__ListWaiting list = WAKA__LIST_WAITING__INIT;
    Waka__QueueRequest request = WAKA__QUEUE_REQUEST__INIT;
    oneof_set(&request, list, &list);
    view->waiting = arena_keep(cli->arena, g_hash_table_new(g_int64_hash, g_int64_equal),
                               (GDestroyNotify)g_hash_table_unref);
    do {
        const Waka__Reply *reply = cli_ask(cli, queue, &request, error);
        if (!reply)
            return false;
        const Waka__WaitingPage *page = view->totals = reply->queue->list;
        for (size_t i = 0; i < page->n_jobs; i++)
            g_hash_table_insert(view->waiting, &page->jobs[i]->job, page->jobs[i]);
        list.after_id = page->next_after_id;
    } while (list.after_id);
    return true;
}

static int compare_rows(const void *left_row, const void *right_row)
{
    const struct row *left = left_row;
    const struct row *right = right_row;
    return (left->order > right->order) - (left->order < right->order);
}

static void file_job(struct listing *listing, const Waka__Job *job)
{
    struct row row = {job};
    enum section section = ACTIVE;
    if (job_is_waiting(job->status)) {
        row.waiting = g_hash_table_lookup(listing->view.waiting, &job->id);
        if (!row.waiting)
            return;
        Waka__Reason reason = row.waiting->reason;
        section = reason >= REASON(HOLD) && reason <= REASON(IMPOSSIBLE) ? BLOCKED : ELIGIBLE;
        row.order = row.waiting->rank;
    } else {
        row.order = job->spec->walltime_s - job_elapsed_s(job->status, listing->cli->moment.now_s);
    }
    g_array_append_val(listing->sections[section], row);
}

static bool fetch_listing(struct listing *listing, const char *user, GError **error)
{
    Waka__ListJobs filter = WAKA__LIST_JOBS__INIT;
    filter.user = (char *)(user ?: "");
    const GPtrArray *jobs = cli_list_jobs(listing->cli, &filter, error);
    if (!jobs || !queue_fetch(listing->cli, &listing->view, error))
        return false;
    for (int i = 0; i < SECTIONS; i++)
        listing->sections[i] =
            arena_keep(listing->cli->arena, g_array_new(FALSE, FALSE, sizeof(struct row)),
                       (GDestroyNotify)g_array_unref);
    for (unsigned i = 0; i < jobs->len; i++)
        file_job(listing, jobs->pdata[i]);
    for (int i = 0; i < SECTIONS; i++)
        g_array_sort(listing->sections[i], compare_rows);
    return true;
}

static json_t *section_json(struct cli *cli, const GArray *rows)
{
    json_t *list = json_array();
    for (unsigned i = 0; i < rows->len; i++) {
        const struct row *row = &g_array_index(rows, struct row, i);
        const Waka__Job *job = row->job;
        json_t *item = json_pack("{s:s, s:s, s:s, s:I, s:I}", "id", job_label(job->id).text, "user",
                                 job->spec->user, "state", queue_state(cli, job->status), "procs",
                                 (json_int_t)job_size(job->spec).procs, "walltime_s",
                                 (json_int_t)job->spec->walltime_s);
        if (row->waiting) {
            json_object_set_new(item, "priority", json_integer(row->waiting->priority));
            json_object_set_new(item, "reason", json_text(row->waiting->text));
        } else {
            json_object_set_new(item, "remaining_s", json_integer(row->order));
        }
        json_array_append_new(list, item);
    }
    return list;
}

static void print_row(struct cli *cli, const struct row *row, enum section section, bool detailed)
{
    const Waka__Job *job = row->job;
    bool starred = detailed && row->waiting && row->waiting->reason == REASON(BOOKED);
    cli_print(cli, "%-18s %8s %10s %5" PRIu64 " %11s %20s",
              arena_printf(cli->arena, "%s%s", job_label(job->id).text, starred ? "*" : ""),
              job->spec->user, queue_state(cli, job->status), job_size(job->spec).procs,
              queue_duration(cli, row->waiting ? job->spec->walltime_s : row->order),
              queue_date(cli, row->waiting ? job->spec->submitted_s : job->status->started_s));
    if (detailed && !row->waiting)
        cli_print(cli, "  %-10s %s", job->spec->group, job->status->shares[0]->node);
    else if (detailed && section == ELIGIBLE)
        cli_print(cli, "  %10" PRId64 " %s", row->waiting->priority, job->spec->queue);
    else if (detailed)
        cli_print(cli, "  %s", row->waiting->text);
    cli_print(cli, "\n");
}

static double percent(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static void print_section(const struct listing *listing, enum section section, bool detailed)
{
    static const char *const details[] = {"  GROUP      MHOST", "    PRIORITY CLASS", "  REASON"};
    struct cli *cli = listing->cli;
    const GArray *rows = listing->sections[section];
    const char *name = section_names[section];
    cli_print(cli, "\n%s jobs%.*s\n", name, 30 - (int)strlen(name), "------------------------");
    cli_print(cli, "%-18s %8s %10s %5s %11s %20s%s\n\n", "JOBID", "USERNAME", "STATE", "PROCS",
              section == ACTIVE ? "REMAINING" : "WCLIMIT",
              section == ACTIVE ? "STARTTIME" : "QUEUETIME", detailed ? details[section] : "");
    for (unsigned i = 0; i < rows->len; i++)
        print_row(cli, &g_array_index(rows, struct row, i), section, detailed);
    cli_print(cli, "\n%u %s job%s", rows->len, name, rows->len == 1 ? "" : "s");
    const Waka__WaitingPage *totals = listing->view.totals;
    if (section == ACTIVE)
        cli_print(cli,
                  "    %" PRIu64 " of %" PRIu64 " processors in use by local jobs (%.2f%%)\n"
                  "                 %u of %u nodes active (%.2f%%)",
                  totals->procs_used, totals->procs, percent(totals->procs_used, totals->procs),
                  totals->nodes_used, totals->nodes, percent(totals->nodes_used, totals->nodes));
    cli_print(cli, "\n");
}

/* `chosen` has a bit for each section; none means all, in brief. */
static bool show(struct cli *cli, const char *user, unsigned chosen, GError **error)
{
    struct listing listing = {cli};
    if (!fetch_listing(&listing, user, error))
        return false;
    json_t *object = cli->json ? json_object() : NULL;
    unsigned total = 0;
    for (enum section section = 0; section < SECTIONS; section++) {
        if (chosen && !(chosen >> section & 1))
            continue;
        total += listing.sections[section]->len;
        if (object)
            json_object_set_new(object, section_names[section],
                                section_json(cli, listing.sections[section]));
        else
            print_section(&listing, section, chosen);
    }
    if (object)
        cli_print_json(cli, object);
    else
        cli_print(cli, "\nTotal jobs: %u\n", total);
    return true;
}

bool run_showq(struct cli *cli, const struct arguments *arguments, GError **error)
{
    return show(cli, option_value(arguments, "u"),
                option_given(arguments, "r") << ACTIVE | option_given(arguments, "i") << ELIGIBLE |
                    option_given(arguments, "b") << BLOCKED,
                error);
}

bool run_blocked(struct cli *cli, const struct arguments *arguments, GError **error)
{
    return show(cli, NULL, 1 << BLOCKED, error);
}
