/* Completed jobs leave the replicated tables, and take with them the blobs that only they used. */
#include "sched/config/config.h"
#include "sched/model/timer.h"

/* An array with failed members stays for longer, but only while all jobs together take so little
 * that no submission can be refused for its sake. docs/user/jobs.md states these. */
enum {
    KEPT_ARRAY_S = 7 * 24 * 3600,
    KEPT_WHILE_BELOW_BYTES = 256 << 20,
};

struct job_expiry {
    const struct job *job;
    int64_t due_s;
};

static struct job_expiry first_expiry_in(GTree *jobs, int64_t keep_s)
{
    GTreeNode *first = g_tree_node_first(jobs);
    const struct job *job = first ? g_tree_node_value(first) : NULL;
    return (struct job_expiry){job, job ? MIN(job->status->ended_s + keep_s, NEVER_S) : NEVER_S};
}

/* Never in the entry in which it ends: jobs that wait for it, and its mail, need its outcome. */
static struct job_expiry next_expiry(const struct model *model)
{
    int64_t keep_s = MAX(model->config->keep_completed_s, 1);
    bool has_room = model_job_bytes(model) < KEPT_WHILE_BELOW_BYTES;
    struct job_expiry job = first_expiry_in(model->completed, keep_s);
    struct job_expiry array =
        first_expiry_in(model->kept_arrays, has_room ? MAX(keep_s, KEPT_ARRAY_S) : keep_s);
    return array.due_s < job.due_s ? array : job;
}

/* Not during a recovery, in which a node may tell of the same run again. */
static int64_t expiry_due_s(const struct model *model, struct moment moment)
{
    return model->cluster->recovery ? NEVER_S : next_expiry(model).due_s;
}

static void drop_blob_if_unused(struct draft *draft, const char *digest)
{
    if (*digest && model_blob_users(draft->model, digest) == 0)
        draft_delete(draft, KEY(BLOB, 0, digest));
}

static const struct job *job_to_expire(const struct draft *draft)
{
    bool is_due = expiry_due_s(draft->model, draft->moment) <= draft->moment.now_s;
    return is_due ? next_expiry(draft->model).job : NULL;
}

static void expire_jobs(struct draft *draft)
{
    for (const struct job *due; !draft_is_full(draft) && (due = job_to_expire(draft));) {
        /* The spec outlives the job, until the draft is freed. */
        struct job job = *due;
        draft_delete(draft, KEY(JOB_STATUS, job.id, ""));
        draft_delete(draft, KEY(JOB_SPEC, job.id, ""));
        drop_blob_if_unused(draft, job.spec->script_digest);
        drop_blob_if_unused(draft, job.spec->environment_digest);
    }
}

const struct timer job_timer = {expiry_due_s, expire_jobs};
