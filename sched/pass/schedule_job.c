/* Two jobs compete if they can use some of the same nodes. A job that competes with no blocked job
 * ahead of it simply starts if it fits. Otherwise it is backfilled, which is the same but for the
 * site's rules on backfill. One that does not fit is booked at its earliest start, unless
 * RESERVATIONDEPTH of the jobs that it competes with are booked already.
 *
 * Example, with a depth of 1. Jobs 1 and 2 need GPU nodes, job 3 needs others, and none fits now.
 * Jobs 1 and 3 are booked. Job 2 only waits, behind job 1. */
#include "sched/pass/schedule_job.h"

#include "sched/model/selector.h"
#include "sched/pass/decision.h"
#include "sched/pass/effort.h"
#include "sched/pass/eligibility.h"
#include "sched/pass/preempt.h"
#include "sched/policy/account_limits.h"
#include "sched/policy/priority.h"

/* Competition */

static bool is_booked(const struct sched_job *job)
{
    return job->verdict.reason == REASON(BOOKED);
}

/* The job's candidates, with their notes on earlier blocked jobs brought up to date. */
static const struct candidate_set *competitors_of(struct pass *pass, const struct sched_job *job)
{
    struct candidate_set *candidates = job->shape->candidates;
    if (candidates->pass != pass->job_table->pass_count) {
        candidates->pass = pass->job_table->pass_count;
        candidates->blocked_seen = 0;
        candidates->first_blocked = NULL;
        memset(candidates->bookings, 0, sizeof candidates->bookings);
    }
    while (candidates->blocked_seen < pass->blocked->len) {
        const struct sched_job *rival = pass->blocked->pdata[candidates->blocked_seen++];
        if (!candidates_meet(candidates, rival->shape->candidates, pass->map->up))
            continue;
        candidates->first_blocked = candidates->first_blocked ?: rival;
        if (is_booked(rival) && rival->demand.policy->bucket >= 0)
            candidates->bookings[rival->demand.policy->bucket]++;
    }
    return candidates;
}

void schedule_job_note_blocked(struct pass *pass, struct sched_job *job)
{
    job->verdict.blocker = competitors_of(pass, job)->first_blocked;
    if (is_booked(job) || !job->verdict.blocker)
        g_ptr_array_add(pass->blocked, job);
}

/* Booking */

static bool is_past_threshold(struct pass *pass, const struct sched_job *job)
{
    const struct booking_settings *settings = &pass->config->booking;
    if (settings->threshold_kind == THRESHOLD_NONE)
        return true;
    if (settings->threshold_kind == THRESHOLD_BYPASS)
        return job->status->bypasses >= settings->threshold;
    double needed_s = settings->threshold;
    if (settings->threshold_kind == THRESHOLD_XFACTOR)
        needed_s = (settings->threshold - 1) * (double)job->demand.walltime_s;
    double left_s = needed_s - (double)priority_queue_time_s(&job->demand, job->status);
    if (left_s > 0)
        pass_note_deadline(pass, pass->now_s + (int64_t)CLAMP(left_s, 1, UINT32_MAX));
    return left_s <= 0;
}

static bool has_place_in_depth(const struct pass *pass, const struct sched_job *job,
                               const struct candidate_set *candidates)
{
    const struct config *config = pass->config;
    if (config->booking.policy == BOOKING_NEVER || config->backfill.policy == BACKFILL_NONE ||
        job->flags & FLAG_NO_RESERVATION)
        return false;
    return job->flags & FLAG_RESERVE_ALWAYS ||
           (job->demand.policy->bucket >= 0 &&
            candidates->bookings[job->demand.policy->bucket] <
                config->booking.buckets[job->demand.policy->bucket].depth);
}

static bool wants_booking(struct pass *pass, const struct sched_job *job)
{
    return !job->demand.spec->declines_booking && is_past_threshold(pass, job) &&
           (!job->demand.policy->limited || limits_may_book(&job->demand, NULL));
}

bool schedule_job_book(struct pass *pass, struct sched_job *job)
{
    struct failure_cache *failures = &job->shape->family->no_booking;
    unsigned epoch = pass->map->epoch;
    bool is_known = failure_cache_covers(failures, epoch, sched_job_extent(job));
    int64_t start_s = is_known ? NEVER_S : effort_search_future(pass, job, NULL);
    job->verdict.cut_short |= select_was_cut_short(pass->map, job);
    if (start_s < NEVER_S) {
        /* Nodes would be emptied for a job that could no longer start. */
        if (!account_limits_last_until(&job->demand, start_s))
            return false;
        decision_book(pass, job, start_s);
        return true;
    }
    if (!is_known && job->verdict.gave_up)
        return false;
    if (!is_known && !job->demand.policy->limited)
        failure_cache_add(pass->map->arena, failures, epoch, sched_job_extent(job));
    job->verdict.reason = job->verdict.cut_short ? REASON(RESOURCES) : REASON(IMPOSSIBLE);
    return false;
}

/* The turn */

static void take_backfill_turn(struct pass *pass, struct sched_job *job)
{
    const struct backfill_settings *settings = &pass->config->backfill;
    if (settings->policy == BACKFILL_NONE || job->flags & FLAG_NO_BACKFILL ||
        (settings->depth && pass->backfill_tries++ >= settings->depth))
        job->verdict.reason = REASON(NO_BACKFILL);
    else if (settings->policy != BACKFILL_FIRST_FIT)
        g_ptr_array_add(pass->backfill, job);
    else if (effort_fits_now(pass, job, NULL))
        decision_start(pass, job);
}

static void take_turn(struct pass *pass, struct sched_job *job)
{
    if (!eligibility_could_ever_run(pass->map, job)) {
        job->verdict.reason = REASON(IMPOSSIBLE);
        return;
    }
    const struct candidate_set *candidates = competitors_of(pass, job);
    bool in_depth = !job->is_spare && has_place_in_depth(pass, job, candidates);
    bool preempts = !job->is_spare && (job->flags & FLAG_PREEMPTOR || job->shape->access->owns);
    job->verdict.blocker = candidates->first_blocked;
    if (candidates->first_blocked && !in_depth && !preempts) {
        take_backfill_turn(pass, job);
    } else if (effort_fits_now(pass, job, NULL)) {
        decision_start(pass, job);
    } else if (!(preempts && preempt_for(pass, job, NULL)) &&
               (!in_depth || !wants_booking(pass, job) || schedule_job_book(pass, job))) {
        schedule_job_note_blocked(pass, job);
    }
}

static bool has_node_in_doubt(const struct resource_map *map, const struct shape *shape)
{
    for (unsigned i = 0; i < map->node_count; i++)
        if (nodeset_has(shape->candidates->nodes, i) && node_is_in_doubt(map->hosts[i].node))
            return true;
    return false;
}

void schedule_job(struct pass *pass, struct sched_job *job)
{
    if (!eligibility_check(pass, job) || !eligibility_within_limits(pass, job, LIMIT_SOFT))
        return;
    Waka__Reason reason_before = job->verdict.reason;
    take_turn(pass, job);
    if (job->verdict.reason != REASON(IMPOSSIBLE) || !job->shape->avoided ||
        job->demand.policy->is_on_own_nodes || has_node_in_doubt(pass->map, job->shape))
        return;
    /* Only nodes that it has failed on can run it, so it gets a last try there. */
    job->needs_failed_nodes_at = pass->map->up_version;
    job->shape = shapes_find(pass->job_table->shapes, &job->demand);
    job->verdict.reason = reason_before;
    take_turn(pass, job);
}
