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

static void open_run(struct run_id id, const char *node)
{
    if (find(id))
        breach("invariant 3: " RUN_FORMAT " is committed twice", RUN_OF(id));
    struct run *run = g_new0(struct run, 1);
    run->id = id;
    g_strlcpy(run->node, node, sizeof run->node);
    runs = g_slist_prepend(runs, run);
}

/* Only a status that a script can give is compared: the others may be the cluster's own. */
static void close_run(struct run *run, const Waka__JobStatus *after)
{
    if (run->closed)
        return;
    run->closed = run->closed_just_now = true;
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
        open_run(id, after->shares[0]->node);
    if ((starts || is_active(before)) && !is_active(after))
        close_run(find(id), after);
}

void runs_check_entry(void)
{
    for (GSList *each = runs; each; each = each->next) {
        struct run *run = each->data;
        bool outlives = run->closed_just_now && run->progresses;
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
    run->launched = true;
    tally("runs launched");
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

void runs_end(void)
{
    g_slist_free_full(runs, g_free);
}
