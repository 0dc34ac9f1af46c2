#include "sched/rules/job/storage_limits.h"

#include "proto/error.h"

/* As parts of the cluster's limit. */
enum {
    RESERVE_DIVISOR = 8,
    LITTLE_DIVISOR = 500,
};

static bool cluster_has_room(int64_t own, int64_t total, int64_t limit)
{
    return total < limit + (own < limit / LITTLE_DIVISOR ? limit / RESERVE_DIVISOR : 0);
}

bool storage_limits_check_count(const struct model *model, const char *user, GError **error)
{
    unsigned own = model_holdings(model, user).jobs;
    if (own >= USER_JOBS_MAX)
        return fail(error, QUEUE_FULL, "a user may have at most %d jobs", USER_JOBS_MAX);
    return cluster_has_room(own, g_tree_nnodes(model->jobs), CLUSTER_JOBS_MAX) ||
           fail(error, QUEUE_FULL,
                "the cluster has reached its limit of %d jobs, of which %s has %u",
                CLUSTER_JOBS_MAX, user, own);
}

bool storage_limits_check_size(const struct model *model, const char *user, GError **error)
{
    int own_mib = (int)(model_holdings(model, user).bytes >> 20);
    if (own_mib >= USER_JOB_MIB_MAX)
        return fail(error, QUEUE_FULL,
                    "a user's jobs may take at most %d MiB, with their scripts and environments",
                    USER_JOB_MIB_MAX);
    return cluster_has_room(own_mib, model_job_bytes(model) >> 20, CLUSTER_JOB_MIB_MAX) ||
           fail(error, QUEUE_FULL,
                "the cluster has reached its limit of %d MiB for jobs, with their scripts and "
                "environments, of which %s has %d",
                CLUSTER_JOB_MIB_MAX, user, own_mib);
}
