#include "sched/rules/queue/forecast.h"

#include "proto/base/loops.h"
#include "proto/message.h"
#include "sched/lifecycle/propagate.h"
#include "sched/lifecycle/run_end.h"
#include "sched/model/node_state.h"
#include "sched/pass/plan.h"
#include "sched/pass/planner.h"
#include "sched/rules/timers.h"

enum {
    /* In jobs considered, with a pass itself counted as some. */
    WORK_MAX = 2000000,
    COSTLY_WORK = WORK_MAX / 20,
    REUSE_S = 15,
    WORK_OF_A_PASS = 200,
    STEPS_PER_JOB = 64,
    RUNNING_JOBS_PER_JOB = 8,
    WORK_OF_A_RESERVATION = 8,
    /* With nothing running, repeating windows are followed for this long. */
    IDLE_MAX_S = 16 * 24 * 3600,
    /* Priorities that drift are followed exactly for this long, and then in longer strides. */
    DRIFT_EXACT_S = 12 * 3600,
    DRIFT_STRIDE_S = 3600,
};

struct forecast {
    GHashTable *starts; /* Times, by id. */
    bool complete;

    int64_t made_s;
    uint64_t last_job_id; /* Of the cluster, then. */
    int64_t work;
};

struct forecast_run {
    struct forecast *forecast;
    struct model *model;
    struct planner *planner;
    struct moment moment;
};

static void follow_record(void *data, struct key key, const void *record)
{
    struct forecast_run *run_state = data;
    planner_update(run_state->planner, key, record);
    const Waka__JobStatus *status = record;
    if (key.table != TABLE(JOB_STATUS) || !status || status->stop ||
        status->state != STATE(RUNNING) ||
        g_hash_table_contains(run_state->forecast->starts, GSIZE_TO_POINTER(key.number)))
        return;
    g_hash_table_insert(run_state->forecast->starts, GSIZE_TO_POINTER(key.number),
                        GSIZE_TO_POINTER(run_state->moment.now_s));
}

static void keep(struct forecast_run *run_state, struct draft *draft)
{
    jobs_settle(draft);
    draft_for_each_record(draft, follow_record, run_state);
    draft_keep(draft);
}

/* NEVER_S if nothing is running. */
static int64_t next_end_s(const struct pass *pass)
{
    for_each_in_tree (const struct allocation, allocation, pass->map->by_end_time)
        if (allocation == allocation->job->run)
            return allocation_end_s(pass->map, allocation);
    return NEVER_S;
}

static void end_due_runs(struct forecast_run *run_state, const struct pass *pass)
{
    struct draft *draft = draft_new(run_state->model, run_state->moment, (struct blob_reader){0});
    for_each_in_tree (const struct allocation, allocation, pass->map->by_end_time) {
        if (allocation->span.end_s > run_state->moment.now_s)
            break;
        Waka__RunReport report = WAKA__RUN_REPORT__INIT;
        const struct job *job = model_job(run_state->model, allocation->job->id);
        if (allocation == allocation->job->run && job)
            run_end(draft, job, &report);
    }
    timers_run(draft);
    keep(run_state, draft);
}

static int64_t next_pass_s(const struct forecast_run *run_state, const struct pass *pass)
{
    int64_t now_s = run_state->moment.now_s;
    if (now_s < run_state->forecast->made_s + DRIFT_EXACT_S)
        return pass->deadline_s;
    int64_t drifted_s = MAX(pass->deadline_s, now_s + DRIFT_STRIDE_S);
    return MIN(pass->firm_deadline_s, drifted_s);
}

/* False when nothing more can happen. */
static bool step(struct forecast_run *run_state, int64_t *busy_until_s)
{
    const struct pass *pass = planner_look(run_state->planner, run_state->moment, NULL);
    run_state->forecast->work +=
        WORK_OF_A_PASS + pass->order->len + pass->steps / STEPS_PER_JOB +
        g_tree_nnodes(pass->map->model->active) / RUNNING_JOBS_PER_JOB +
        (int64_t)pass->job_table->reservations->all->len * WORK_OF_A_RESERVATION;
    scoped_message const Waka__Plan *plan = plan_of_pass(pass);
    if (plan) {
        struct draft *draft =
            draft_new(run_state->model, run_state->moment, (struct blob_reader){0});
        plan_commit(draft, plan);
        keep(run_state, draft);
        return true;
    }
    int64_t end_s = next_end_s(pass);
    int64_t pass_s = next_pass_s(run_state, pass);
    int64_t next_s = MIN(end_s, pass_s);
    if (next_s < NEVER_S && (end_s < NEVER_S || pass->blocked->len))
        *busy_until_s = next_s;
    int64_t timer_s = timers_due_s(run_state->model, run_state->moment);
    next_s = MIN(next_s, MAX(timer_s, run_state->moment.now_s));
    if (next_s >= NEVER_S || run_state->moment.now_s > *busy_until_s + IDLE_MAX_S)
        return false;
    run_state->moment.now_s = next_s;
    end_due_runs(run_state, pass);
    return true;
}

/* No agent takes part in a forecast, so it leaves out the time that nodes take to start. */
static void make_nodes_ready(struct model *model, struct moment moment)
{
    struct draft *draft = draft_new(model, moment, (struct blob_reader){0});
    for (unsigned i = 0; i < model->nodes->len; i++) {
        const struct node *node = model_node_at(model, i);
        if (!node->record->reboot && node_takes_jobs(node) == node_is_planned_on(node))
            continue;
        Waka__Node record = *node->record;
        record.reboot = NULL;
        record.power = NULL;
        record.checked_programs = node->profile->programs;
        if (node_is_away(node))
            record.silent = record.unchecked = false;
        draft_put(draft, KEY(NODE, 0, node->name), &record);
    }
    draft_keep(draft);
}

struct forecast *forecast_new(const struct model *model, struct moment moment, uint64_t until_id)
{
    struct forecast *forecast = g_new0(struct forecast, 1);
    forecast->starts = g_hash_table_new(NULL, NULL);
    forecast->made_s = moment.now_s;
    forecast->last_job_id = model->cluster->last_job_id;
    g_autoptr(Model) copy = model_copy(model);
    make_nodes_ready(copy, moment);
    struct forecast_run run_state = {forecast, copy, planner_new(model_copy(copy)), moment};
    int64_t busy_until_s = moment.now_s;
    while (forecast->work < WORK_MAX && !forecast->complete &&
           !g_hash_table_contains(forecast->starts, GSIZE_TO_POINTER(until_id)))
        forecast->complete = g_tree_nnodes(copy->queued) == 0 || !step(&run_state, &busy_until_s);
    planner_free(run_state.planner);
    return forecast;
}

void forecast_free(struct forecast *forecast)
{
    g_hash_table_unref(forecast->starts);
    g_free(forecast);
}

int64_t forecast_start_s(const struct forecast *forecast, uint64_t id)
{
    int64_t start_s = GPOINTER_TO_SIZE(g_hash_table_lookup(forecast->starts, GSIZE_TO_POINTER(id)));
    return !start_s && forecast->complete ? NEVER_S : start_s;
}

/* One that was costly to make is good for some seconds, for the jobs that it has an answer about.
 * Otherwise a loop of questions about the end of a long queue would keep everybody's waiting. */
static bool may_be_reused(const struct forecast *forecast, uint64_t id, int64_t now_s)
{
    if (forecast->work < COSTLY_WORK || ABS(now_s - forecast->made_s) > REUSE_S ||
        job_number(id) > forecast->last_job_id)
        return false;
    int64_t start_s = forecast_start_s(forecast, id);
    return start_s ? start_s >= now_s && start_s < NEVER_S : forecast->work >= WORK_MAX;
}

int64_t forecast_expected_start_s(struct planner *planner, struct moment moment, uint64_t id)
{
    struct forecast *forecast = g_datalist_get_data(planner_cache(planner), "forecast");
    if (!forecast || !may_be_reused(forecast, id, moment.now_s)) {
        forecast = forecast_new(planner_model(planner), moment, id);
        g_datalist_set_data_full(planner_cache(planner), "forecast", forecast,
                                 (GDestroyNotify)forecast_free);
    }
    return forecast_start_s(forecast, id);
}
