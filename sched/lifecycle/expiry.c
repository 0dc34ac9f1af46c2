/* Completed jobs leave the replicated tables, and take with them the blobs that only they used. */
#include "sched/config/config.h"
#include "sched/model/timer.h"

static const struct job *oldest_completed(const struct model *model)
{
    GTreeNode *first = g_tree_node_first(model->completed);
    return first ? g_tree_node_value(first) : NULL;
}

/* Never in the entry in which it ends: jobs that wait for it, and its mail, need its outcome.
 * Nor during a recovery, in which a node may tell of the same run again. */
static int64_t expiry_due_s(const struct model *model, struct moment moment)
{
    const struct job *job = model->cluster->recovery ? NULL : oldest_completed(model);
    return job ? MIN(job->status->ended_s + MAX(model->config->keep_completed_s, 1), NEVER_S)
               : NEVER_S;
}

static void drop_blob_if_unused(struct draft *draft, const char *digest)
{
    if (*digest && model_blob_users(draft->model, digest) == 0)
        draft_delete(draft, KEY(BLOB, 0, digest));
}

static void expire_jobs(struct draft *draft)
{
    while (!draft_is_full(draft) &&
           expiry_due_s(draft->model, draft->moment) <= draft->moment.now_s) {
        /* The spec outlives the job, until the draft is freed. */
        struct job job = *oldest_completed(draft->model);
        draft_delete(draft, KEY(JOB_STATUS, job.id, ""));
        draft_delete(draft, KEY(JOB_SPEC, job.id, ""));
        drop_blob_if_unused(draft, job.spec->script_digest);
        drop_blob_if_unused(draft, job.spec->environment_digest);
    }
}

const struct timer job_timer = {expiry_due_s, expire_jobs};
