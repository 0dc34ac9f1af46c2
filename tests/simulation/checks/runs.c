#include "tests/simulation/checks/runs.h"

#include "proto/base/exit_status.h"
#include "proto/base/short_names.h"
#include "tests/simulation/world/tally.h"
#include "tests/simulation/world/world.h"

#define RUN_FORMAT "attempt %u of job %s"
#define RUN_OF(id) (id).attempt, job_label((id).job).text

struct run {
    struct run_id id;
    char node[8];
    /* In the history. */
    bool closed, closed_just_now;
    /* On the node. */
    bool launched, progresses, exited;
    int exit_status;
    /* On its other nodes. */
    GHashTable *unlaunched_parts; /* A set of the nodes' names. */
    unsigned unprepared_parts, parts_in_progress;
    bool requeued;
};

static GSList *runs; /* The latest first. */

static struct run *find(struct run_id id)
{
    for (GSList *each = runs; each; each = each->next) {
        struct run *run = each->data;
        if (run->id.job == id.job && run->id.attempt == id.attempt)
            return run;
    }
    return NULL;
}

static bool is_active(const Waka__JobStatus *status)
{
    return status && (status->state == STATE(RUNNING) || status->state == STATE(SUSPENDED));
}

static void open_run(struct run_id id, const Waka__JobStatus *status)
{
    if (find(id))
        breach("invariant 3: " RUN_FORMAT " is committed twice", RUN_OF(id));
    struct run *run = g_new0(struct run, 1);
    run->id = id;
    g_strlcpy(run->node, status->shares[0]->node, sizeof run->node);
    run->unlaunched_parts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 1; i < status->n_shares && status->sisters; i++)
        if (!g_str_equal(status->shares[i]->node, GLOBAL_NODE))
            g_hash_table_add(run->unlaunched_parts, g_strdup(status->shares[i]->node));
    run->unprepared_parts = g_hash_table_size(run->unlaunched_parts);
    runs = g_slist_prepend(runs, run);
}

/* Only a status that a script can give is compared: the others may be the cluster's own. */
static void close_run(struct run *run, const Waka__JobStatus *after)
{
    if (run->closed)
        return;
    run->closed = run->closed_just_now = true;
    run->requeued = !after || after->state == STATE(QUEUED);
    if (after && after->state == STATE(COMPLETED) && after->exit_status >= 0 &&
        after->exit_status < RUN_SIGNALLED &&
        (!run->exited || run->exit_status != after->exit_status))
        breach(RUN_FORMAT " is said to have ended with %d, and did not", RUN_OF(run->id),
               after->exit_status);
}

void runs_see_status(uint64_t job_id, const Waka__JobStatus *before, const Waka__JobStatus *after)
{
    if (before && before->state == STATE(COMPLETED) && after && after->state != STATE(COMPLETED))
        breach("job %s comes back after it has ended", job_label(job_id).text);
    bool may_go_back_to_array = job_is_member(job_id) && !is_active(before);
    if (before && before->state != STATE(COMPLETED) && !after && !may_go_back_to_array)
        breach("invariant 1: job %s vanishes before it has ended", job_label(job_id).text);
    if (!after)
        return;
    struct run_id id = {job_id, after->attempt};
    bool starts = after->attempt > (before ? before->attempt : 0);
    if (starts && is_active(before))
        close_run(find((struct run_id){job_id, before->attempt}), NULL);
    if (starts)
        open_run(id, after);
    if ((starts || is_active(before)) && !is_active(after))
        close_run(find(id), after);
}

/* A job that has ended for good does not wait for a lost node to confirm that its tasks have. */
static bool has_tasks_to_fear(const struct run *run)
{
    return run->parts_in_progress && run->launched && run->requeued;
}

void runs_check_entry(void)
{
    for (GSList *each = runs; each; each = each->next) {
        struct run *run = each->data;
        bool outlives = run->closed_just_now && (run->progresses || has_tasks_to_fear(run));
        run->closed_just_now = false;
        if (outlives)
            breach("invariant 4: " RUN_FORMAT " gives up its resources while it runs",
                   RUN_OF(run->id));
    }
}

void runs_see_launch(struct run_id id, const char *node)
{
    struct run *run = find(id);
    trace("launches " RUN_FORMAT, RUN_OF(id));
    if (!run || !g_str_equal(run->node, node))
        breach("invariant 3: " RUN_FORMAT " is launched without a committed start", RUN_OF(id));
    if (run->launched)
        breach("invariant 3: " RUN_FORMAT " is launched twice", RUN_OF(id));
    if (run->closed)
        breach("invariant 3: " RUN_FORMAT " is launched after it was given up", RUN_OF(id));
    if (run->unprepared_parts)
        breach(RUN_FORMAT " is launched before its other nodes are ready", RUN_OF(id));
    run->launched = true;
    tally("runs launched");
}

void runs_see_part_launch(struct run_id id, const char *node)
{
    struct run *run = find(id);
    trace("launches a part of " RUN_FORMAT, RUN_OF(id));
    if (!run || !g_hash_table_remove(run->unlaunched_parts, node))
        breach("invariant 3: a part of " RUN_FORMAT " is launched twice, or unasked", RUN_OF(id));
    tally("parts launched on other nodes");
}

void runs_see_part_prepared(struct run_id id)
{
    find(id)->unprepared_parts--;
}

void runs_see_part_progress(struct run_id id, bool progresses)
{
    struct run *run = find(id);
    trace("a part of " RUN_FORMAT " %s", RUN_OF(id), progresses ? "runs" : "is halted");
    run->parts_in_progress += progresses ? 1 : -1;
    if (progresses && has_tasks_to_fear(run))
        breach("invariant 3: a part of " RUN_FORMAT " goes on after it was given up", RUN_OF(id));
}

void runs_see_progress(struct run_id id, bool progresses)
{
    struct run *run = find(id);
    trace(RUN_FORMAT " %s", RUN_OF(id), progresses ? "runs" : "is halted");
    if (progresses && run->closed)
        breach("invariant 3: " RUN_FORMAT " goes on after it was given up", RUN_OF(id));
    run->progresses = progresses;
}

void runs_see_exit(struct run_id id, int exit_status)
{
    struct run *run = find(id);
    trace(RUN_FORMAT " exits with %d", RUN_OF(id), exit_status);
    run->exited = true;
    run->progresses = false;
    run->exit_status = exit_status;
}

bool runs_is_given_up(struct run_id id)
{
    return find(id)->closed;
}

static void free_run(void *run)
{
    g_hash_table_unref(((struct run *)run)->unlaunched_parts);
    g_free(run);
}

void runs_end(void)
{
    g_slist_free_full(runs, free_run);
}
