#include "sched/place/sched_job.h"

int64_t sched_job_remaining_s(const struct sched_job *job, int64_t now_s)
{
    const Waka__JobStatus *status = job->status;
    if (status->state == STATE(SUSPENDED))
        now_s = status->suspended_since_s;
    return MAX(status->started_s + status->suspended_s + job->demand.walltime_s - now_s, 1);
}

bool sched_job_goes_first_on(const struct resource_map *map, const struct sched_job *job,
                             const struct sched_job *other, const struct sched_node *host)
{
    if (!job->shape->access->owns)
        return false;
    for_each_reserved_part (reserved, host)
        if (indexed_is_owned_by(map, reserved->reservation, job->shape->access) &&
            !access_admission(other->shape->access, reserved->reservation)->owner)
            return true;
    return false;
}

bool sched_job_outranks(const struct sched_job *job, const struct sched_job *other)
{
    return job->flags & FLAG_PREEMPTOR && sched_job_standing(other) < sched_job_standing(job) &&
           (other->flags & FLAG_PREEMPTEE ||
            (other->flags & FLAG_PREEMPT_OVER_SOFT_LIMIT && limits_over_soft(&other->demand)));
}
