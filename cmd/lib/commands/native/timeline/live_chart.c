/* The chart of a live cluster, from the listings that any user may ask for. */
#include "cmd/lib/commands/native/nodes/nodes.h"
#include "cmd/lib/commands/native/reservations/reservations.h"
#include "cmd/lib/commands/native/timeline/timeline.h"
#include "proto/base/loops.h"
#include "sched/model/job.h"
#include "sched/text/units.h"

enum {
    REPEATS_PAST_S = 24 * 3600,
    REPEATS_AHEAD_S = 31 * 24 * 3600
};

static bool add_pools(struct cli *cli, struct chart *chart, GError **error)
{
    Waka__ListNodes list = WAKA__LIST_NODES__INIT;
    list.limit = 1;
    const Waka__Reply *reply = cli_ask_verb(cli, node, list, &list, error);
    for (size_t i = 0; reply && i < reply->node->list->n_tokens; i++) {
        const Waka__Gres *pool = reply->node->list->tokens[i];
        chart_add_row(chart, (struct row){pool->name, true, pool->count});
    }
    return reply;
}

static bool add_nodes(struct cli *cli, struct chart *chart, GError **error)
{
    const GPtrArray *views = nodes_fetch(cli, (char *[]){NULL}, error);
    for_each_pointer (const Waka__NodeView, view, views) {
        chart_add_row(chart, (struct row){view->node->name, false, view->profile->capacity->procs});
        if (view->node->lost || view->node->offline)
            chart_add_outage(chart, view->node, cli->moment.now_s);
    }
    return views;
}

static bool add_reservations(struct cli *cli, struct chart *chart, GError **error)
{
    const GPtrArray *views = list_reservations(cli, NULL, false, error);
    for_each_pointer (const Waka__ReservationView, view, views) {
        const Waka__Reservation *reservation = view->reservation;
        g_autoptr(GArray) strips = chart_strips(chart, reservation->shares, reservation->n_shares);
        bool repeats = reservation->window->period != PERIOD(ONCE);
        struct span span = {cli->moment.now_s - REPEATS_PAST_S,
                            repeats ? cli->moment.now_s + REPEATS_AHEAD_S : NEVER_S};
        chart_add_reservation(chart, reservation, strips, span, cli->moment.zone);
    }
    return views;
}

static int64_t end_after(int64_t start_s, const Waka__JobSpec *spec, int64_t elapsed_s)
{
    if (spec->walltime_s >= DURATION_INFINITE_S)
        return NEVER_S;
    return start_s + MAX(spec->walltime_s - elapsed_s, 1);
}

static void add_job(struct chart *chart, const Waka__Job *job, int64_t now_s)
{
    const Waka__JobStatus *status = job->status;
    const Waka__Booking *booking = status->booking;
    if (job_is_waiting(status)) {
        int64_t start_s = booking ? MAX(booking->start_s, now_s) : 0;
        if (booking)
            chart_add_job(chart, BAR_PLANNED, job->id, job->spec,
                          (struct span){start_s, end_after(start_s, job->spec, 0)},
                          chart_strips(chart, booking->shares, booking->n_shares));
        return;
    }
    enum bar_kind kind = job_has_ended(status)                  ? BAR_COMPLETED
                         : job_phase(status) == PHASE_SUSPENDED ? BAR_SUSPENDED
                                                                : BAR_RUNNING;
    struct span span = {MAX(status->started_s, status->resumed_s),
                        end_after(now_s, job->spec, job_elapsed_s(status, now_s))};
    if (kind != BAR_RUNNING)
        span.end_s = kind == BAR_COMPLETED ? status->ended_s : status->suspended_since_s;
    if (status->n_shares)
        chart_add_job(chart, kind, job->id, job->spec, span,
                      chart_strips(chart, status->shares, status->n_shares));
}

static bool add_jobs(struct cli *cli, struct chart *chart, GError **error)
{
    Waka__ListJobs filter = WAKA__LIST_JOBS__INIT;
    filter.with_completed = filter.only_placed = true;
    const GPtrArray *jobs = cli_list_jobs(cli, &filter, error);
    for (unsigned i = 0; jobs && i < jobs->len; i++)
        add_job(chart, jobs->pdata[i], cli->moment.now_s);
    return jobs;
}

bool live_chart_fetch(struct cli *cli, struct live_chart *live, GError **error)
{
    struct chart *chart = chart_new(cli->arena);
    if (!add_pools(cli, chart, error) || !add_nodes(cli, chart, error) ||
        !add_jobs(cli, chart, error) || !add_reservations(cli, chart, error))
        return false;
    const Waka__Reply *reply = cli_ask_verb(cli, job, summary, NOTHING, error);
    if (!reply)
        return false;
    const Waka__JobSummary *summary = reply->job->summary;
    *live = (struct live_chart){chart, .paused = summary->paused};
    for (size_t i = 0; i < summary->n_classes; i++) {
        const Waka__ClassSummary *class = summary->classes[i];
        live->waiting_jobs += class->queued + class->held + class->waiting;
    }
    return true;
}
