#include "tests/simulation/cluster/processes.h"

#include <signal.h>
#include <stdlib.h>

#include "proto/base/exit_status.h"
#include "proto/message.h"
#include "tests/simulation/checks/entry_checks.h"
#include "tests/simulation/checks/runs.h"
#include "tests/simulation/world/tally.h"

struct process {
    struct spool *spool;
    struct run_id id;
    enum {
        RECORDED,
        RUNNING,
        SUSPENDED,
        STOPPING,
        ENDED
    } state;
    unsigned procs;
    int64_t left_ms, since_ms;
    struct event *end;
    int64_t lease_ends_ms;
    struct event *lease_end;
    bool frozen;
    int exit_status;
    bool stopped, reported;

    /* On a node other than the run's first. */
    bool is_part, part_progresses;
    struct event *prologue_end;
    bool prepared, announced;
};

static void see_progress(struct process *process, bool progresses)
{
    if (!process->is_part)
        runs_see_progress(process->id, progresses);
    else if (progresses != process->part_progresses)
        runs_see_part_progress(process->id, progresses);
    process->part_progresses = progresses;
}

static void free_process(void *process)
{
    event_cancel(&((struct process *)process)->end);
    event_cancel(&((struct process *)process)->lease_end);
    event_cancel(&((struct process *)process)->prologue_end);
    g_free(process);
}

void spool_init(struct spool *spool, struct host *host, unsigned procs)
{
    *spool = (struct spool){host, procs, g_ptr_array_new_with_free_func(free_process)};
}

void spool_clear(struct spool *spool)
{
    g_ptr_array_unref(spool->runs);
}

static struct process *find(const struct spool *spool, struct run_id id)
{
    for (unsigned i = 0; i < spool->runs->len; i++) {
        struct process *process = spool->runs->pdata[i];
        if (process->id.job == id.job && process->id.attempt == id.attempt)
            return process;
    }
    return NULL;
}

static bool is_alive(const struct process *process)
{
    return process->state != RECORDED && process->state != ENDED;
}

static void finish(void *data)
{
    struct process *process = data;
    if (process->is_part)
        see_progress(process, false);
    else if (is_alive(process))
        runs_see_exit(process->id, process->exit_status);
    event_cancel(&process->prologue_end);
    process->end = NULL;
    event_cancel(&process->lease_end);
    process->state = ENDED;
    host_wake(process->spool->host);
}

static void run_on(struct process *process)
{
    process->state = RUNNING;
    if (process->frozen)
        return;
    see_progress(process, true);
    process->since_ms = world.now_ms;
    process->end = later(NULL, process->left_ms, finish, process);
}

static void halt(struct process *process)
{
    if (!process->end)
        return;
    see_progress(process, false);
    event_cancel(&process->end);
    process->left_ms -= world.now_ms - process->since_ms;
}

static void on_lease_end(void *data)
{
    struct process *process = data;
    process->lease_end = NULL;
    process->frozen = true;
    tally("runs frozen");
    halt(process);
    if (process->state == STOPPING)
        finish(process);
}

static void obey_lease(struct process *process, struct control control)
{
    lease_obey(&process->lease_ends_ms, control, world.now_ms);
    int64_t left_ms = process->lease_ends_ms - world.now_ms;
    event_cancel(&process->lease_end);
    if (process->lease_ends_ms != NEVER_MS && (left_ms > 0 || !process->frozen))
        process->lease_end = later(NULL, MAX(left_ms, 0), on_lease_end, process);
    if (left_ms <= 0 || !process->frozen)
        return;
    process->frozen = false;
    tally("runs thawed");
    if (process->state == RUNNING)
        run_on(process);
}

void spool_record(struct spool *spool, struct run_id id)
{
    struct process process = {spool, id, RECORDED};
    if (!find(spool, id))
        g_ptr_array_add(spool->runs, g_memdup2(&process, sizeof process));
}

/* A suspended job that is stopped gets its grace period without having processors of its own. */
static bool is_busy(const struct process *process)
{
    if ((process->state != RUNNING && process->state != STOPPING) || runs_is_given_up(process->id))
        return false;
    return process->state == RUNNING ||
           model_job(entry_checks_model(), process->id.job)->status->state !=
               WAKA__JOB_STATE__JOB_STATE_SUSPENDED;
}

static void check_room(const struct spool *spool)
{
    unsigned procs = 0;
    for (unsigned i = 0; i < spool->runs->len; i++) {
        const struct process *process = spool->runs->pdata[i];
        procs += is_busy(process) ? process->procs : 0;
    }
    if (procs > spool->procs)
        breach("invariant 4: processes use %u of the node's %u processors", procs, spool->procs);
}

static void on_prologue_end(void *data)
{
    struct process *process = data;
    process->prologue_end = NULL;
    process->prepared = true;
    runs_see_part_prepared(process->id);
    host_wake(process->spool->host);
}

static const Waka__Share *own_share(const struct spool *spool, const Waka__RunOrder *order)
{
    for (size_t i = 0; i < order->n_shares; i++)
        if (g_str_equal(order->shares[i]->node, spool->host->name))
            return order->shares[i];
    breach("job %s starts on a node that is not its own", job_label(order->job).text);
}

void spool_start(struct spool *spool, const Waka__RunOrder *order, struct control lease)
{
    struct run_id id = {order->job, order->attempt};
    bool is_part = own_share(spool, order) != order->shares[0];
    (is_part ? runs_see_part_launch : runs_see_launch)(id, spool->host->name);
    struct process *process = find(spool, id);
    if (!process || !order->script.len)
        breach("job %s starts without a record or a script", job_label(id.job).text);
    g_autofree char *script = binary_to_string(order->script);
    char *rest;
    int64_t runs_ms = strtol(script, &rest, 10);
    int64_t limit_ms = (order->limit_s ?: order->spec->walltime_s + order->overrun_s) * 1000;
    process->is_part = is_part;
    if (is_part) {
        runs_ms = NEVER_MS;
        process->prologue_end =
            later(NULL, draw(0, one_in(8) ? 3000 : 20), on_prologue_end, process);
    }
    process->exit_status = runs_ms > limit_ms ? RUN_OVER_WALLTIME : (int)strtol(rest, NULL, 10);
    process->left_ms = MIN(runs_ms, limit_ms);
    process->procs = own_share(spool, order)->resources->procs;
    run_on(process);
    obey_lease(process, lease);
    check_room(spool);
}

void spool_control(struct spool *spool, struct run_id id, struct control control)
{
    struct process *process = find(spool, id);
    if (!process || !is_alive(process))
        return;
    if (control.verb == CONTROL_STOP) {
        event_cancel(&process->end);
        process->state = STOPPING;
        process->stopped = true;
        process->exit_status = RUN_SIGNALLED + SIGTERM;
        process->end =
            later(NULL, process->frozen ? 0 : draw(0, control.grace_s * 1000), finish, process);
    } else if (control.verb == CONTROL_LEASE || control.verb == CONTROL_EXTEND) {
        obey_lease(process, control);
    } else if (control.verb == CONTROL_SUSPEND && process->state == RUNNING) {
        halt(process);
        process->state = SUSPENDED;
    } else if (control.verb == CONTROL_RESUME && process->state == SUSPENDED) {
        run_on(process);
    }
}

void spool_forget(struct spool *spool, struct run_id id)
{
    struct process *process = find(spool, id);
    if (process && is_alive(process))
        breach("the agent forgets job %s while it runs", job_label(id.job).text);
    g_ptr_array_remove(spool->runs, process);
}

static void lose(struct process *process)
{
    event_cancel(&process->end);
    process->exit_status = RUN_LOST;
    finish(process);
}

void spool_lose_processes(struct spool *spool)
{
    for (unsigned i = 0; i < spool->runs->len; i++)
        if (is_alive(spool->runs->pdata[i]))
            lose(spool->runs->pdata[i]);
}

void spool_hand_over(struct spool *spool, struct agent *agent)
{
    for (unsigned i = 0; i < spool->runs->len; i++) {
        struct process *process = spool->runs->pdata[i];
        agent_adopt(agent, process->id);
        process->reported = process->announced = false;
        if (process->state == RECORDED)
            lose(process);
    }
}

/* Backwards, as the agent may forget the run that it is told of. */
void spool_report(struct spool *spool, struct agent *agent)
{
    for (unsigned i = spool->runs->len; i-- > 0;) {
        struct process *process = spool->runs->pdata[i];
        if (process->prepared && !process->announced)
            agent_run_prepared(agent, process->id);
        process->announced = process->prepared;
        if (process->state != ENDED || process->reported)
            continue;
        process->reported = true;
        Waka__RunReport report = WAKA__RUN_REPORT__INIT;
        report.job = process->id.job;
        report.attempt = process->id.attempt;
        report.exit_status = process->exit_status;
        report.unprompted = !process->stopped;
        agent_run_ended(agent, &report);
    }
}
