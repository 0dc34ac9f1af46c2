/* showres, to which a running job and a booked start are reservations too. */
#include <inttypes.h>

#include "cmd/lib/commands/maui/reservations.h"
#include "proto/base/loops.h"
#include "sched/config/acl.h"
#include "sched/model/held_resources.h"
#include "sched/model/selector.h"

struct showres_row {
    const char *id;
    const char *job_state; /* NULL for a reservation proper. */
    Waka__Span span;
    struct shares shares;
    const uint32_t *tasks; /* By share. NULL: its processors. */
    const Waka__Acl *acl;
};

static void add_job(struct cli *cli, GArray *rows, const Waka__Job *job)
{
    const Waka__JobStatus *status = job->status;
    struct showres_row row = {.id = arena_printf(cli->arena, "%s", job_label(job->id).text)};
    if (status->state == STATE(RUNNING)) {
        row.job_state = "Running";
        row.span.start_s = status->started_s;
        row.span.end_s = status->started_s + status->suspended_s + job->spec->walltime_s;
        row.shares = (struct shares){status->n_shares, status->shares};
    } else if (status->booking) {
        row.job_state = status->state == STATE(QUEUED) ? "Idle" : "Suspended";
        row.span.start_s = status->booking->start_s;
        row.span.end_s = row.span.start_s + job->spec->walltime_s;
        row.shares = (struct shares){status->booking->n_shares, status->booking->shares};
    } else {
        return;
    }
    g_array_append_val(rows, row);
}

/* `id` may be NULL. */
static bool add_jobs(struct cli *cli, GArray *rows, uint64_t *id, GError **error)
{
    Waka__ListJobs filter = WAKA__LIST_JOBS__INIT;
    filter.ids = id;
    filter.n_ids = id != NULL;
    filter.only_placed = true;
    const GPtrArray *jobs = cli_list_jobs(cli, &filter, error);
    for (unsigned i = 0; jobs && i < jobs->len; i++)
        add_job(cli, rows, jobs->pdata[i]);
    return jobs;
}

static bool add_reservations(struct cli *cli, GArray *rows, const char *id, GError **error)
{
    const GPtrArray *views = list_reservations(cli, id, false, error);
    for_each_pointer (const Waka__ReservationView, view, views) {
        const Waka__Reservation *reservation = view->reservation;
        for (size_t j = 0; j < view->n_occurrences; j++) {
            struct showres_row row = {.id = reservation->id,
                                      .span = *view->occurrences[j],
                                      .shares = {reservation->n_shares, reservation->shares},
                                      .tasks = view->share_tasks,
                                      .acl = reservation->acl};
            g_array_append_val(rows, row);
        }
    }
    return views;
}

static bool gather(struct cli *cli, GArray *rows, const char *id, GError **error)
{
    uint64_t job_id;
    if (id && !parse_job_id(id, &job_id, NULL))
        return add_reservations(cli, rows, id, error);
    if (!add_jobs(cli, rows, id ? &job_id : NULL, error))
        return false;
    return (id && rows->len) || add_reservations(cli, rows, id, error);
}

static struct countdown times_of(struct cli *cli, const struct arguments *arguments,
                                 const struct showres_row *row)
{
    struct countdown times = countdown_of(cli, row->span.start_s, row->span.end_s);
    times.date = option_given(arguments, "r") ? times.start : times.date;
    return times;
}

static void print_row(struct cli *cli, const struct arguments *arguments,
                      const struct showres_row *row)
{
    unsigned nodes = 0;
    uint64_t procs = 0;
    for (size_t i = 0; i < row->shares.count; i++) {
        nodes += !share_is_global(row->shares.items[i]);
        procs += row->shares.items[i]->resources->procs;
    }
    struct countdown times = times_of(cli, arguments, row);
    cli_print(cli, "%-18s %5s %c %11s %11s %11s %4u/%-4" PRIu64 " %s\n", row->id,
              row->job_state ? "Job" : "User", row->job_state ? *row->job_state : '-', times.start,
              times.end, times.duration, nodes, procs, times.date);
    if (option_given(arguments, "v") && !row->job_state)
        cli_print(cli, "    ACL: %s\n", kept(cli, acl_format(row->acl)));
}

static void print_by_reservation(struct cli *cli, const struct arguments *arguments,
                                 const GArray *rows)
{
    if (!option_given(arguments, "s")) {
        cli_print(cli, "%-18s %5s %c %11s %11s %11s %4s/%-4s %s\n\n", "ReservationID", "Type", 'S',
                  "Start", "End", "Duration", "N", "P", "StartTime");
        for_each_item (const struct showres_row, row, rows)
            print_row(cli, arguments, row);
    }
    cli_print(cli, "\n%u reservation%s located\n", rows->len, rows->len == 1 ? "" : "s");
}

struct node_row {
    const struct showres_row *row;
    size_t share;
};

static const char *node_of(const struct node_row *part)
{
    return part->row->shares.items[part->share]->node;
}

static int compare_parts(const void *left, const void *right)
{
    return node_name_compare(node_of(left), node_of(right));
}

static void print_part(struct cli *cli, const struct arguments *arguments,
                       const struct node_row *part)
{
    const struct showres_row *row = part->row;
    struct countdown times = times_of(cli, arguments, row);
    cli_print(cli, "%-20s %10s %18s %10s %4u %11s %11s  %s\n", node_of(part),
              row->job_state ? "Job" : "User", row->id, row->job_state ?: "N/A",
              row->tasks ? row->tasks[part->share]
                         : row->shares.items[part->share]->resources->procs,
              times.start, times.duration, times.date);
}

static void print_by_node(struct cli *cli, const struct arguments *arguments, const GArray *rows)
{
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(struct node_row));
    for_each_item (const struct showres_row, row, rows)
        for (struct node_row part = {row}; part.share < part.row->shares.count; part.share++)
            g_array_append_val(parts, part);
    g_array_sort(parts, compare_parts);

    bool summary = option_given(arguments, "s");
    if (!summary)
        cli_print(cli, "%-20s %10s %18s %10s %4s %11s %11s  %s\n\n", "NodeName", "Type",
                  "ReservationID", "JobState", "Task", "Start", "Duration", "StartTime");
    unsigned nodes = 0;
    for (unsigned i = 0; i < parts->len; i++) {
        const struct node_row *part = &g_array_index(parts, struct node_row, i);
        nodes +=
            (i == 0 || compare_parts(part - 1, part)) && !g_str_equal(node_of(part), GLOBAL_NODE);
        if (!summary)
            print_part(cli, arguments, part);
    }
    cli_print(cli, "%u nodes reserved\n", nodes);
}

bool run_showres(struct cli *cli, const struct arguments *arguments, GError **error)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct showres_row));
    if (!gather(cli, rows, arguments->operands[0], error))
        return false;
    if (option_given(arguments, "n"))
        print_by_node(cli, arguments, rows);
    else
        print_by_reservation(cli, arguments, rows);
    return true;
}
