#include "sched/config/playout.h"

#include "proto/message.h"
#include "sched/jobs/job.h"
#include "sched/nodes/runs.h"
#include "sched/pass/planner.h"
#include "sched/rules/chores.h"

/* In jobs and nodes, summed over passes. The scheduling thread does nothing else meanwhile. */
#define WORK_MAX 2000000
/* Repeating windows always give a next event, so a job that an empty cluster has not started after
 * this long is taken never to start. */
#define IDLE_MAX_S (400 * 86400)

struct playout {
    struct model *model;
    struct planner *planner;
    struct moment moment;
    GHashTable *starts; /* Of int64_t, by job id. */
    bool is_complete;
};

static void forward_record(void *data, struct key key, const void *record)
{
    struct playout *playout = data;
    planner_update(playout->planner, key, record);
    if (key.table != WAKA__TABLE__TABLE_JOB_STATUS || !record ||
        ((const Waka__JobStatus *)record)->state != WAKA__JOB_STATE__JOB_STATE_RUNNING ||
        g_hash_table_contains(playout->starts, &key.number))
        return;
    g_hash_table_insert(playout->starts, g_memdup2(&key.number, sizeof key.number),
                        g_memdup2(&playout->moment.now_s, sizeof(int64_t)));
}

static struct draft *begin(struct playout *playout)
{
    return draft_new(playout->model, playout->moment, (struct archive){0});
}

static void commit(struct playout *playout, struct draft *draft)
{
    draft_for_each_record(draft, forward_record, playout);
    draft_keep(draft);
}

static int64_t end_of(const struct job *job, int64_t now_s)
{
    if (job->status->stop)
        return now_s;
    if (job->status->state != WAKA__JOB_STATE__JOB_STATE_RUNNING)
        return NEVER_S;
    return now_s + MAX(job->spec->walltime_s - job_elapsed_s(job->status, now_s), 0);
}

static void do_what_is_due(struct playout *playout)
{
    int64_t now_s = playout->moment.now_s;
    g_autoptr(GArray) ended = g_array_new(false, false, sizeof(uint64_t));
    for_each_job (job, playout->model->active)
        if (end_of(job, now_s) <= now_s)
            g_array_append_val(ended, job->id);
    struct draft *draft = begin(playout);
    for (unsigned i = 0; i < ended->len; i++) {
        const struct job *job = model_job(playout->model, g_array_index(ended, uint64_t, i));
        Waka__RunUsage usage = WAKA__RUN_USAGE__INIT;
        Waka__RunReport report = WAKA__RUN_REPORT__INIT;
        report.usage = &usage;
        run_end(draft, job, &report);
    }
    chores_run(draft);
    commit(playout, draft);
}

/* Returns when to step again. */
static int64_t step(struct playout *playout)
{
    do_what_is_due(playout);
    int64_t now_s = playout->moment.now_s, next_s;
    scoped_message const Waka__Plan *plan =
        planner_pass(playout->planner, playout->moment, &next_s);
    if (plan) {
        struct draft *draft = begin(playout);
        plan_commit(draft, plan);
        commit(playout, draft);
        return now_s;
    }
    next_s = MIN(next_s, reservation_chore.due_s(playout->model, playout->moment));
    for_each_job (job, playout->model->active)
        next_s = MIN(next_s, end_of(job, now_s));
    return MAX(next_s, now_s + 1);
}

struct playout *playout_run(const struct model *model, struct moment moment)
{
    struct playout *playout = g_new(struct playout, 1);
    *playout = (struct playout){model_copy(model), planner_new(model_copy(model)), moment,
                                g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free)};
    const struct model *state = playout->model;
    int64_t busy_s = moment.now_s;
    for (int64_t work = 0; !playout->is_complete && work < WORK_MAX;) {
        work +=
            50 + g_tree_nnodes(state->queued) + g_tree_nnodes(state->active) + state->nodes->len;
        playout->moment.now_s = step(playout);
        if (g_tree_nnodes(state->active) && playout->moment.now_s < NEVER_S)
            busy_s = playout->moment.now_s;
        playout->is_complete =
            !g_tree_nnodes(state->queued) || playout->moment.now_s > busy_s + IDLE_MAX_S;
    }
    return playout;
}

void playout_free(struct playout *playout)
{
    planner_free(playout->planner);
    model_free(playout->model);
    g_hash_table_unref(playout->starts);
    g_free(playout);
}

bool playout_start(const struct playout *playout, uint64_t job_id, int64_t *start_s)
{
    const int64_t *found = g_hash_table_lookup(playout->starts, &job_id);
    *start_s = found ? *found : 0;
    return found || playout->is_complete;
}
