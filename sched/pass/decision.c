#include "sched/pass/decision.h"

#include "sched/pass/class_lists.h"
#include "sched/pass/readiness.h"
#include "sched/policy/limits.h"

void decision_hold_place(struct pass *pass, struct sched_job *job, enum allocation_kind kind,
                         struct span span)
{
    g_assert(sched_job_is_queued(job) && pass->placement.count > 0);
    g_assert(span.start_s >= pass->now_s && span.end_s >= span.start_s);
    const struct allocation *allocation = job->verdict.allocation =
        allocation_add_tentative(pass->map, job, kind, span, &pass->placement);
    job->verdict.expected_s = span.start_s;
    if (kind == ALLOCATION_RUNNING || kind == ALLOCATION_PREEMPTING)
        class_lists_settle(job);
    if (!job->demand.policy->limited)
        return;
    g_autoptr(Arena) arena = arena_new();
    Waka__Share **shares = NULL;
    size_t count = 0;
    if (job->demand.has_host_limits || job->demand.has_split)
        count = placement_to_shares(pass->map, &allocation->placement, arena, &shares);
    limits_charge(&job->demand, kind == ALLOCATION_RUNNING ? CHARGE_RUN : CHARGE_BOOKING,
                  span.start_s, shares, count);
}

void decision_start(struct pass *pass, struct sched_job *job)
{
    g_assert(!job->status->holds);
    decision_hold_place(pass, job, ALLOCATION_RUNNING,
                        fit_query_at(pass->map, job, pass->now_s).span);
    if (pass_may_start_jobs(pass->map->model) && !readiness_of(&pass->placement)) {
        job->verdict.reason = REASON(NODES_STARTING);
        job->verdict.expected_s = 0;
        return;
    }
    job->verdict.reason = pass_may_start_jobs(pass->map->model) ? REASON(NONE) : REASON(PAUSED);
    g_ptr_array_add(pass->started, job);
}

void decision_book(struct pass *pass, struct sched_job *job, int64_t start_s)
{
    decision_hold_place(pass, job, ALLOCATION_BOOKED, fit_query_at(pass->map, job, start_s).span);
    job->verdict.reason = REASON(BOOKED);
}
