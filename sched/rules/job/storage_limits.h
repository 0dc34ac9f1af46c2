/* How many jobs, and how many bytes of them, one user and the whole cluster may have stored.
 *
 * Every replica holds all descriptions in memory. Scripts and environments stay on disk, but a Raft
 * snapshot holds them too, and libraft keeps that in one buffer and counts its size in an int. So
 * all that is stored must stay well below 2 GiB, even if none of it can be compressed.
 *
 * A cluster that is full has an eighth more for users who have little stored, so that two runaway
 * loops do not stop everybody else. */
#pragma once

#include "sched/model/model.h"

enum {
    USER_JOBS_MAX = 2000000,
    CLUSTER_JOBS_MAX = 2500000,
    USER_JOB_MIB_MAX = 1024,
    CLUSTER_JOB_MIB_MAX = 1536,
};

/* Both fail with STATUS_QUEUE_FULL if the user may store no more. */
bool storage_limits_check_count(const struct model *model, const char *user, GError **error);
bool storage_limits_check_size(const struct model *model, const char *user, GError **error);
