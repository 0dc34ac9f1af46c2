#include "cmd/waka-agent/core/roster.h"

#include "proto/job_id.h"
#include "proto/message.h"
#include "sched/nodes/exit_status.h"

/* What a supervisor was last told. An adopted one may have been told anything. */
enum pace {
    PACE_UNKNOWN,
    PACE_RUNNING,
    PACE_SUSPENDED,
};

/* A run is waiting while it has an `order`, has ended once it has a `report`, and else runs. */
struct run {
    struct run_id id;
    const Waka__RunOrder *order;
    const Waka__RunReport *report;
    bool reported;
    const Waka__Stop *stop; /* The last that was ordered. */

    uint64_t listed_in; /* The last Orders that named it, by `orders_seen`. */
    bool superseded;
    enum pace pace;
    uint32_t last_signal;         /* Its sequence. */
    int64_t limit_s;              /* The last that its supervisor was told, or 0. */
    int64_t stop_grace_s;         /* The shortest that was ordered; -1 before any. */
    Waka__Stop__Cause stop_cause; /* The last that its supervisor was told. */
};

struct roster {
    const struct agent_io *io;
    GTree *runs; /* By id, so that they start in the order of their jobs. */
    uint64_t orders_seen;
    char *cluster_name;
};

static int compare_ids(const void *left_id, const void *right_id, void *unused)
{
    const struct run_id *left = left_id;
    const struct run_id *right = right_id;
    if (left->job != right->job)
        return left->job < right->job ? -1 : 1;
    return (left->attempt > right->attempt) - (left->attempt < right->attempt);
}

static void free_run(void *data)
{
    struct run *run = data;
    message_unref(run->order);
    message_unref(run->report);
    message_unref(run->stop);
    g_free(run);
}

struct roster *roster_open(const struct agent_io *io)
{
    struct roster *roster = g_new0(struct roster, 1);
    roster->io = io;
    roster->runs = g_tree_new_full(compare_ids, NULL, NULL, free_run);
    return roster;
}

void roster_close(struct roster *roster)
{
    g_tree_unref(roster->runs);
    g_free(roster->cluster_name);
    g_free(roster);
}

static struct run *add_run(struct roster *roster, struct run_id id)
{
    struct run *run = g_new(struct run, 1);
    *run = (struct run){.id = id, .stop_grace_s = -1};
    g_tree_replace(roster->runs, &run->id, run);
    return run;
}

/* A list, so that the caller may remove runs as it goes. */
static GPtrArray *all_runs(const struct roster *roster)
{
    GPtrArray *runs = g_ptr_array_sized_new(g_tree_nnodes(roster->runs));
    for (GTreeNode *at = g_tree_node_first(roster->runs); at; at = g_tree_node_next(at))
        g_ptr_array_add(runs, g_tree_node_value(at));
    return runs;
}

static void forget(struct roster *roster, struct run *run)
{
    if (!run->order)
        roster->io->forget(roster->io->data, run->id);
    g_tree_remove(roster->runs, &run->id);
}

void roster_adopt(struct roster *roster, struct run_id id)
{
    add_run(roster, id);
}

void roster_ended(struct roster *roster, const Waka__RunReport *report)
{
    struct run *run = g_tree_lookup(roster->runs, &(struct run_id){report->job, report->attempt});
    g_assert(run && !run->order && !run->report);
    if (run->superseded)
        forget(roster, run);
    else
        run->report = message_copy(report);
}

static void end_unstarted(struct run *run, int exit_status, const char *note)
{
    g_autofree char *text = g_utf8_make_valid(note, -1);
    Waka__RunReport report = WAKA__RUN_REPORT__INIT;
    report.job = run->id.job;
    report.attempt = run->id.attempt;
    report.exit_status = exit_status;
    report.note = text;
    run->report = message_copy(&report);
    g_clear_pointer(&run->order, message_unref);
}

static void tell(const struct roster *roster, const struct run *run, enum control_verb verb,
                 int64_t grace_s)
{
    roster->io->control(roster->io->data, run->id,
                        (struct control){verb, .grace_s = (uint32_t)MIN(grace_s, UINT32_MAX)});
}

static void stop(const struct roster *roster, struct run *run, int64_t grace_s)
{
    if (run->stop_grace_s >= 0 && run->stop_grace_s <= grace_s)
        return;
    run->stop_grace_s = grace_s;
    tell(roster, run, CONTROL_STOP, grace_s);
}

static void stop_as_ordered(const struct roster *roster, struct run *run, const Waka__Stop *order)
{
    static const enum stop_reason reasons[] = {
        [WAKA__STOP__CAUSE__CAUSE_CANCELLED] = STOP_CANCELLED,
        [WAKA__STOP__CAUSE__CAUSE_PREEMPTED] = STOP_PREEMPTED,
        [WAKA__STOP__CAUSE__CAUSE_NODE_LOST] = STOP_NODE_LOST,
        [WAKA__STOP__CAUSE__CAUSE_RERUN] = STOP_RERUN,
    };
    bool is_news = run->stop_grace_s < 0 || order->cause != run->stop_cause;
    run->stop_cause = order->cause;
    if (is_news && (unsigned)order->cause < G_N_ELEMENTS(reasons))
        roster->io->control(roster->io->data, run->id,
                            (struct control){CONTROL_STOP_REASON, .reason = reasons[order->cause]});
    stop(roster, run, MAX(order->grace_s, 0));
}

/* Those for a run that has not begun are kept in its order until it has. */
static void pass_changes(const struct roster *roster, struct run *run, const Waka__RunOrder *order)
{
    if (run->order && (order->n_signals || order->limit_s != run->order->limit_s)) {
        scoped_message const Waka__RunOrder *old = run->order;
        Waka__RunOrder kept = *old;
        kept.n_signals = order->n_signals;
        kept.signals = order->signals;
        kept.limit_s = order->limit_s;
        run->order = message_copy(&kept);
    }
    if (run->order)
        return;
    if (order->limit_s > 0 && order->limit_s != run->limit_s) {
        run->limit_s = order->limit_s;
        roster->io->control(
            roster->io->data, run->id,
            (struct control){CONTROL_LIMIT, .limit_s = MIN(run->limit_s, UINT32_MAX)});
    }
    for (size_t i = 0; i < order->n_signals; i++) {
        const Waka__Signal *signal = order->signals[i];
        struct control control = {
            CONTROL_SIGNAL, .signal = signal->sequence << CONTROL_SIGNAL_BITS | signal->number};
        if (signal->sequence > run->last_signal)
            roster->io->control(roster->io->data, run->id, control);
        run->last_signal = MAX(run->last_signal, signal->sequence);
    }
}

static void obey_order(struct roster *roster, const Waka__RunOrder *order)
{
    struct run_id id = {order->job, order->attempt};
    struct run *run = g_tree_lookup(roster->runs, &id);
    if (!run && !order->spec)
        return; /* Its script comes with later Orders. */
    if (!run) {
        run = add_run(roster, id);
        run->order = message_copy(order);
    }
    run->listed_in = roster->orders_seen;
    if (order->stop) {
        message_unref(run->stop);
        run->stop = message_copy(order->stop);
    }
    if (run->report)
        return;

    pass_changes(roster, run, order);
    enum pace pace = order->suspended ? PACE_SUSPENDED : PACE_RUNNING;
    if (order->stop && run->order)
        end_unstarted(run, RUN_NOT_STARTED, "it was stopped before it began");
    else if (order->stop)
        stop_as_ordered(roster, run, order->stop);
    else if (pace != run->pace && !run->order)
        tell(roster, run, order->suspended ? CONTROL_SUSPEND : CONTROL_RESUME, 0);
    run->pace = pace;
}

static void remember(const struct roster *roster, const struct run *run, const Waka__Orders *orders)
{
    if (!roster->io->remember || run->report->exit_status == RUN_RETRY_START)
        return;
    Waka__LogPosition dropped = WAKA__LOG_POSITION__INIT;
    dropped.incarnation = orders->incarnation;
    dropped.index = orders->index;
    Waka__FinishedRun finished = WAKA__FINISHED_RUN__INIT;
    finished.report = (Waka__RunReport *)run->report;
    finished.stop = (Waka__Stop *)run->stop;
    finished.dropped = &dropped;
    roster->io->remember(roster->io->data, &finished);
}

/* A superseded run gets no grace: its resources and its files may be another attempt's by now. */
static void drop_unlisted(struct roster *roster, struct run *run, const Waka__Orders *orders)
{
    if (run->report)
        remember(roster, run, orders);
    if (run->order || run->report) {
        forget(roster, run);
    } else if (!run->superseded) {
        g_autofree char *line =
            g_strdup_printf("killing attempt %u of job %s, which was superseded", run->id.attempt,
                            job_label(run->id.job).text);
        roster->io->log(roster->io->data, line);
        run->superseded = true;
        stop(roster, run, 0);
    }
}

void roster_obey(struct roster *roster, const Waka__Orders *orders)
{
    roster->orders_seen++;
    g_free(roster->cluster_name);
    roster->cluster_name = g_strdup(orders->cluster_name);
    for (size_t i = 0; i < orders->n_runs; i++)
        obey_order(roster, orders->runs[i]);

    g_autoptr(GPtrArray) runs = all_runs(roster);
    for (unsigned i = 0; i < runs->len; i++)
        if (((struct run *)runs->pdata[i])->listed_in != roster->orders_seen)
            drop_unlisted(roster, runs->pdata[i], orders);
}

static void start_recorded(struct roster *roster, struct run *run, int64_t lease_ends_ms)
{
    const struct agent_io *io = roster->io;
    g_autoptr(GError) error = NULL;
    if (io_now_ms(io) >= lease_ends_ms) { /* The sync may have taken any time. */
        io->forget(io->data, run->id);
    } else if (io->start(io->data, run->order, roster->cluster_name, &error)) {
        scoped_message const Waka__RunOrder *order = g_steal_pointer(&run->order);
        pass_changes(roster, run, order);
    } else {
        end_unstarted(run, RUN_RETRY_START, error->message);
    }
}

void roster_start(struct roster *roster, int64_t lease_ends_ms)
{
    const struct agent_io *io = roster->io;
    if (io_now_ms(io) >= lease_ends_ms)
        return;
    g_autoptr(GArray) batch = g_array_new(FALSE, FALSE, sizeof(struct run_id));
    for (GTreeNode *at = g_tree_node_first(roster->runs); at; at = g_tree_node_next(at)) {
        const struct run *run = g_tree_node_value(at);
        if (run->order && run->pace == PACE_RUNNING)
            g_array_append_val(batch, run->id);
    }
    if (!batch->len)
        return;

    const struct run_id *ids = &g_array_index(batch, struct run_id, 0);
    g_autoptr(GError) error = NULL;
    bool recorded = io->record(io->data, ids, batch->len, &error);
    for (unsigned i = 0; i < batch->len; i++) {
        struct run *run = g_tree_lookup(roster->runs, &ids[i]);
        if (recorded)
            start_recorded(roster, run, lease_ends_ms);
        else
            end_unstarted(run, RUN_RETRY_START, error->message);
    }
}

Waka__ReportRuns *roster_take_reports(struct roster *roster, struct arena *arena)
{
    Waka__ReportRuns *reports = NULL;
    for (GTreeNode *at = g_tree_node_first(roster->runs); at; at = g_tree_node_next(at)) {
        struct run *run = g_tree_node_value(at);
        if (!run->report || run->reported)
            continue;
        if (!reports)
            reports = arena_message(arena, waka__report_runs);
        arena_append(arena, reports, runs, (Waka__RunReport *)run->report);
        run->reported = true;
    }
    return reports;
}

void roster_disconnect(struct roster *roster)
{
    g_autoptr(GPtrArray) runs = all_runs(roster);
    for (unsigned i = 0; i < runs->len; i++) {
        struct run *run = runs->pdata[i];
        run->reported = false;
        if (run->order)
            forget(roster, run);
    }
}
