#include "cmd/waka-agent/core/runs.h"

#include "proto/base/exit_status.h"
#include "proto/base/idioms.h"
#include "proto/job_id.h"
#include "proto/message.h"

enum {
    /* Whatever makes a start fail does so at once. So a run whose supervisor still speaks of it
     * this long after its prologue has reached its script. */
    BEGUN_AFTER_MS = 2000,
    SUPERSEDED_WAIT_MS = 60000, /* A supervisor that hangs holds up new runs no longer. */
};

/* What a supervisor was last told. An adopted one may have been told anything. */
enum suspension {
    TOLD_UNKNOWN,
    TOLD_RUNNING,
    TOLD_SUSPENDED,
};

/* A run is waiting while it has an `order`, has ended once it has a `report`, and else runs. */
struct node_run {
    struct run_id id;
    const Waka__RunOrder *order;
    const Waka__RunReport *report;
    const Waka__Stop *stop; /* The last that was ordered. */
    bool reported;
    bool is_awaited; /* The script, on another node, waits for it to be prepared. */
    bool prepared, reported_prepared;
    int64_t prepared_ms;
    bool has_failed_before; /* Then the leader wants to know that its script has begun. */
    bool has_begun, reported_begun;
    bool may_have_steps;              /* That have not been sent. */
    const Waka__RunSample *sample;    /* The latest, or NULL. */
    uint64_t steps_sent, steps_taken; /* Offsets in its file of them. */

    uint64_t listed_in; /* The last RunList that named it, by `orders_seen`. */
    int64_t superseded_ms;
    bool superseded;
    enum suspension suspension;
    bool is_leased;               /* An adopted one may be. */
    int64_t lease_ends_ms;        /* What its supervisor was last told, or 0. */
    bool was_extended;            /* That may have come too late to count. */
    uint32_t last_signal;         /* Its sequence. */
    int64_t limit_s;              /* The last that its supervisor was told, or 0. */
    int64_t stop_grace_s;         /* The shortest that was ordered; -1 before any. */
    Waka__Stop__Cause stop_cause; /* The last that its supervisor was told. */
};

struct run_table {
    const struct agent_io *io;
    GTree *runs; /* By id, so that they start in the order of their jobs. */
    uint64_t orders_seen;
    bool has_new_samples;
    char *cluster_name;
    int64_t lease_ends_ms; /* The leader's last, for new runs. */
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
    struct node_run *run = data;
    message_unref(run->order);
    message_unref(run->report);
    message_unref(run->stop);
    message_unref(run->sample);
    g_free(run);
}

struct run_table *runs_open(const struct agent_io *io)
{
    struct run_table *table = g_new0(struct run_table, 1);
    table->io = io;
    table->lease_ends_ms = NEVER_MS;
    table->runs = g_tree_new_full(compare_ids, NULL, NULL, free_run);
    return table;
}

void runs_close(struct run_table *table)
{
    g_tree_unref(table->runs);
    g_free(table->cluster_name);
    g_free(table);
}

static struct node_run *add_run(struct run_table *table, struct run_id id)
{
    struct node_run *run =
        new_struct(struct node_run, .id = id, .stop_grace_s = -1, .is_leased = true);
    g_tree_replace(table->runs, &run->id, run);
    return run;
}

/* A list, so that the caller may remove runs as it goes. */
static GPtrArray *all_runs(const struct run_table *table)
{
    GPtrArray *runs = g_ptr_array_sized_new(g_tree_nnodes(table->runs));
    for (GTreeNode *at = g_tree_node_first(table->runs); at; at = g_tree_node_next(at))
        g_ptr_array_add(runs, g_tree_node_value(at));
    return runs;
}

static void forget(struct run_table *table, struct node_run *run)
{
    if (!run->order)
        table->io->forget(table->io->data, run->id);
    g_tree_remove(table->runs, &run->id);
}

void runs_adopt(struct run_table *table, struct run_id id)
{
    add_run(table, id);
}

void runs_ended(struct run_table *table, const Waka__RunReport *report)
{
    struct node_run *run =
        g_tree_lookup(table->runs, &(struct run_id){report->job, report->attempt});
    g_assert(run && !run->order && !run->report);
    Waka__RunReport kept = *report;
    kept.superseded = run->superseded;
    run->may_have_steps = true;
    if (run->superseded && !*report->node_fault)
        forget(table, run);
    else
        run->report = message_copy(&kept);
}

void runs_have_steps(struct run_table *table, struct run_id id)
{
    struct node_run *run = g_tree_lookup(table->runs, &id);
    if (run)
        run->may_have_steps = true;
}

void runs_prepared(struct run_table *table, struct run_id id)
{
    struct node_run *run = g_tree_lookup(table->runs, &id);
    if (!run)
        return;
    int64_t now_ms = io_now_ms(table->io);
    run->prepared_ms = run->prepared ? run->prepared_ms : now_ms;
    run->has_begun = now_ms - run->prepared_ms >= BEGUN_AFTER_MS;
    run->prepared = true;
}

void runs_measured(struct run_table *table, const Waka__RunSample *sample)
{
    struct node_run *run =
        g_tree_lookup(table->runs, &(struct run_id){sample->job, sample->attempt});
    if (!run)
        return;
    message_unref(run->sample);
    run->sample = message_copy(sample);
    table->has_new_samples = true;
}

Waka__RunSamples *runs_take_samples(struct run_table *table, struct arena *arena)
{
    if (!table->has_new_samples)
        return NULL;
    table->has_new_samples = false;
    Waka__RunSamples *samples = arena_message(arena, waka__run_samples);
    for (GTreeNode *at = g_tree_node_first(table->runs); at; at = g_tree_node_next(at)) {
        const struct node_run *run = g_tree_node_value(at);
        if (run->sample)
            arena_append(arena, samples, runs, (Waka__RunSample *)run->sample);
    }
    return samples;
}

static void end_unstarted(struct node_run *run, int exit_status, const char *note)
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

static void tell(const struct run_table *table, const struct node_run *run, enum control_verb verb,
                 int64_t grace_s)
{
    table->io->control(table->io->data, run->id,
                       (struct control){verb, .grace_s = (uint32_t)MIN(grace_s, UINT32_MAX)});
}

static void stop(const struct run_table *table, struct node_run *run, int64_t grace_s)
{
    if (run->stop_grace_s >= 0 && run->stop_grace_s <= grace_s)
        return;
    run->stop_grace_s = grace_s;
    tell(table, run, CONTROL_STOP, grace_s);
}

static enum stop_reason reason_of(const Waka__Stop *order)
{
    static const enum stop_reason reasons[] = {
        [CAUSE(CANCELLED)] = STOP_CANCELLED,
        [CAUSE(PREEMPTED)] = STOP_PREEMPTED,
        [CAUSE(NODE_LOST)] = STOP_NODE_LOST,
        [CAUSE(RERUN)] = STOP_RERUN,
    };
    if (order->outcome == OUTCOME(OUT_OF_MEMORY))
        return STOP_SISTER_MEMORY;
    if (order->outcome && order->outcome != OUTCOME(NODE_LOST))
        return STOP_SISTER_FAILED;
    return (unsigned)order->cause < G_N_ELEMENTS(reasons) ? reasons[order->cause]
                                                          : STOP_UNEXPLAINED;
}

static void stop_as_ordered(const struct run_table *table, struct node_run *run,
                            const Waka__Stop *order)
{
    bool is_news = run->stop_grace_s < 0 || order->cause != run->stop_cause;
    run->stop_cause = order->cause;
    if (is_news)
        table->io->control(table->io->data, run->id,
                           (struct control){CONTROL_STOP_REASON, .reason = reason_of(order)});
    stop(table, run, MAX(order->grace_s, 0));
}

/* Those for a run that has not begun are kept in its order until it has. */
static void pass_changes(const struct run_table *table, struct node_run *run,
                         const Waka__RunOrder *order)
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
        table->io->control(
            table->io->data, run->id,
            (struct control){CONTROL_LIMIT, .limit_s = MIN(run->limit_s, UINT32_MAX)});
    }
    for (size_t i = 0; i < order->n_signals; i++) {
        const Waka__Signal *signal = order->signals[i];
        struct control control = {
            CONTROL_SIGNAL, .signal = signal->sequence << CONTROL_SIGNAL_BITS | signal->number};
        struct control aim = {CONTROL_AIM, .aim = signal->target + MIN(signal->step, INT32_MAX)};
        if (signal->sequence > run->last_signal && signal->target)
            table->io->control(table->io->data, run->id, aim);
        if (signal->sequence > run->last_signal)
            table->io->control(table->io->data, run->id, control);
        run->last_signal = MAX(run->last_signal, signal->sequence);
    }
}

static void obey_order(struct run_table *table, const Waka__RunOrder *order)
{
    struct run_id id = {order->job, order->attempt};
    struct node_run *run = g_tree_lookup(table->runs, &id);
    if (!run && !order->spec)
        return; /* Its script comes with a later RunList. */
    if (!run) {
        run = add_run(table, id);
        run->order = message_copy(order);
    }
    run->listed_in = table->orders_seen;
    run->superseded &= run->report != NULL; /* A restored cluster may have learnt of it since. */
    run->is_leased = order->leased;
    run->is_awaited = order->awaits_prologue;
    run->has_failed_before |= order->failed_attempts > 0;
    if (order->stop) {
        message_unref(run->stop);
        run->stop = message_copy(order->stop);
    }
    if (run->report)
        return;

    pass_changes(table, run, order);
    enum suspension suspension = order->suspended ? TOLD_SUSPENDED : TOLD_RUNNING;
    if (order->stop && run->order)
        end_unstarted(run, RUN_NOT_STARTED, "it was stopped before it began");
    else if (order->stop)
        stop_as_ordered(table, run, order->stop);
    else if (suspension != run->suspension && !run->order)
        tell(table, run, order->suspended ? CONTROL_SUSPEND : CONTROL_RESUME, 0);
    run->suspension = suspension;
}

static void remember(const struct run_table *table, const struct node_run *run,
                     const Waka__RunList *orders)
{
    if (!table->io->remember || run->report->exit_status == RUN_RETRY_START)
        return;
    Waka__LogPosition dropped = WAKA__LOG_POSITION__INIT;
    dropped.incarnation = orders->incarnation;
    dropped.index = orders->index;
    Waka__FinishedRun finished = WAKA__FINISHED_RUN__INIT;
    finished.report = (Waka__RunReport *)run->report;
    finished.stop = (Waka__Stop *)run->stop;
    finished.dropped = &dropped;
    table->io->remember(table->io->data, &finished);
}

/* A superseded run gets no grace: its resources and its files may be another attempt's by now. */
static void drop_unlisted(struct run_table *table, struct node_run *run,
                          const Waka__RunList *orders)
{
    if (run->superseded && !run->reported)
        return;
    if (run->report && !run->superseded)
        remember(table, run, orders);
    if (run->order || run->report) {
        forget(table, run);
    } else {
        g_autofree char *line =
            g_strdup_printf("killing attempt %u of job %s, which was superseded", run->id.attempt,
                            job_label(run->id.job).text);
        table->io->log(table->io->data, line);
        run->superseded = true;
        run->superseded_ms = io_now_ms(table->io);
        stop(table, run, 0);
    }
}

void runs_obey(struct run_table *table, const Waka__RunList *orders)
{
    table->orders_seen++;
    g_free(table->cluster_name);
    table->cluster_name = g_strdup(orders->cluster_name);
    /* Suspensions first, since a run that resumes is to have the processors that they free. */
    for (int suspended = true; suspended >= false; suspended--)
        for (size_t i = 0; i < orders->n_runs; i++)
            if (orders->runs[i]->suspended == suspended)
                obey_order(table, orders->runs[i]);

    g_autoptr(GPtrArray) runs = all_runs(table);
    for (unsigned i = 0; i < runs->len; i++)
        if (((struct node_run *)runs->pdata[i])->listed_in != table->orders_seen)
            drop_unlisted(table, runs->pdata[i], orders);
}

static struct control lease_control(struct node_run *run, enum control_verb verb, int64_t ends_ms)
{
    run->lease_ends_ms = ends_ms;
    return (struct control){verb, .lease_end = (uint32_t)MIN(ends_ms / LEASE_TICK_MS, NO_LEASE)};
}

static bool is_supervised(const struct node_run *run)
{
    return !run->order && !run->report && !run->superseded;
}

void runs_set_lease(struct run_table *table, enum control_verb verb, int64_t ends_ms,
                    int64_t slack_ms)
{
    if (verb == CONTROL_LEASE)
        table->lease_ends_ms = ends_ms;
    for (GTreeNode *at = g_tree_node_first(table->runs); at; at = g_tree_node_next(at)) {
        struct node_run *run = g_tree_node_value(at);
        int64_t own_ms = run->is_leased ? ends_ms : NEVER_MS;
        int64_t gain_ms = own_ms - run->lease_ends_ms;
        bool is_news = verb == CONTROL_LEASE
                           ? gain_ms < 0 || gain_ms > slack_ms || run->was_extended
                           : run->is_leased && gain_ms > 0;
        if (!is_supervised(run) || !is_news)
            continue;
        run->was_extended = verb == CONTROL_EXTEND;
        table->io->control(table->io->data, run->id, lease_control(run, verb, own_ms));
    }
}

bool runs_have_lease(const struct run_table *table)
{
    for (GTreeNode *at = g_tree_node_first(table->runs); at; at = g_tree_node_next(at)) {
        const struct node_run *run = g_tree_node_value(at);
        if (run->is_leased && is_supervised(run))
            return true;
    }
    return false;
}

static void start_recorded(struct run_table *table, struct node_run *run, int64_t lease_ends_ms)
{
    const struct agent_io *io = table->io;
    g_autoptr(GError) error = NULL;
    struct control lease =
        lease_control(run, CONTROL_LEASE, run->is_leased ? table->lease_ends_ms : NEVER_MS);
    if (io_now_ms(io) >= lease_ends_ms) { /* The sync may have taken any time. */
        io->forget(io->data, run->id);
    } else if (io->start(io->data, run->order, table->cluster_name, lease, &error)) {
        scoped_message const Waka__RunOrder *order = g_steal_pointer(&run->order);
        pass_changes(table, run, order);
    } else {
        end_unstarted(run, RUN_RETRY_START, error->message);
    }
}

/* The cluster counts such a run's resources as free, but it has its memory and devices until its
 * processes are gone, and its epilogue is meant to come before the next job. */
static bool awaits_superseded_run(const struct run_table *table)
{
    for (GTreeNode *at = g_tree_node_first(table->runs); at; at = g_tree_node_next(at)) {
        const struct node_run *run = g_tree_node_value(at);
        if (run->superseded && !run->report &&
            io_now_ms(table->io) < run->superseded_ms + SUPERSEDED_WAIT_MS)
            return true;
    }
    return false;
}

void runs_start(struct run_table *table, int64_t lease_ends_ms)
{
    const struct agent_io *io = table->io;
    if (io_now_ms(io) >= lease_ends_ms || awaits_superseded_run(table))
        return;
    g_autoptr(GArray) batch = g_array_new(FALSE, FALSE, sizeof(struct run_id));
    for (GTreeNode *at = g_tree_node_first(table->runs); at; at = g_tree_node_next(at)) {
        const struct node_run *run = g_tree_node_value(at);
        if (run->order && run->suspension == TOLD_RUNNING)
            g_array_append_val(batch, run->id);
    }
    if (!batch->len)
        return;

    const struct run_id *ids = &g_array_index(batch, struct run_id, 0);
    g_autoptr(GError) error = NULL;
    bool recorded = io->record(io->data, ids, batch->len, &error);
    for (unsigned i = 0; i < batch->len; i++) {
        struct node_run *run = g_tree_lookup(table->runs, &ids[i]);
        if (recorded)
            start_recorded(table, run, lease_ends_ms);
        else
            end_unstarted(run, RUN_RETRY_START, error->message);
    }
}

Waka__ReportRuns *runs_take_reports(struct run_table *table, struct arena *arena)
{
    const struct agent_io *io = table->io;
    Waka__ReportRuns *reports = arena_message(arena, waka__report_runs);
    for (GTreeNode *at = g_tree_node_first(table->runs); at; at = g_tree_node_next(at)) {
        struct node_run *run = g_tree_node_value(at);
        if (run->may_have_steps)
            run->may_have_steps =
                io->read_steps &&
                io->read_steps(io->data, run->id, &run->steps_sent, arena, reports);
        if (run->report && !run->reported && !run->may_have_steps) {
            arena_append(arena, reports, runs, (Waka__RunReport *)run->report);
            run->reported = true;
        } else if (run->is_awaited && run->prepared && !run->reported_prepared && !run->report) {
            Waka__ReportRuns__Prepared *ready = arena_message(arena, waka__report_runs__prepared);
            ready->job = run->id.job;
            ready->attempt = run->id.attempt;
            arena_append(arena, reports, prepared, ready);
            run->reported_prepared = true;
        } else if (run->has_failed_before && run->has_begun && !run->reported_begun &&
                   !run->report) {
            Waka__RunId *begun = arena_message(arena, waka__run_id);
            begun->job = run->id.job;
            begun->attempt = run->id.attempt;
            arena_append(arena, reports, begun, begun);
            run->reported_begun = true;
        }
    }
    return reports->n_runs || reports->n_prepared || reports->n_begun || reports->n_steps ? reports
                                                                                          : NULL;
}

void runs_reports_arrived(struct run_table *table)
{
    for (GTreeNode *at = g_tree_node_first(table->runs); at; at = g_tree_node_next(at)) {
        struct node_run *run = g_tree_node_value(at);
        run->steps_taken = run->steps_sent;
    }
}

void runs_disconnect(struct run_table *table)
{
    g_autoptr(GPtrArray) runs = all_runs(table);
    for (unsigned i = 0; i < runs->len; i++) {
        struct node_run *run = runs->pdata[i];
        run->may_have_steps |= run->steps_sent > run->steps_taken;
        run->steps_sent = run->steps_taken;
        run->reported_prepared = run->reported_begun = false;
        /* The leader cannot tell a repeat of such a run's fault from news. */
        run->reported &= run->superseded;
        if (run->order)
            forget(table, run);
    }
}
