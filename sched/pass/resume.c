#include "sched/pass/resume.h"

#include "proto/base/loops.h"
#include "sched/pass/order.h"

enum {
    OCCURRENCES_IN_A_WEEK = 8,
    /* Repeating windows may leave no gap that is long enough, however far one looks. */
    OPENINGS_TRIED_MAX = 64,
};

/* Its processors, or else all the rest. */
static struct placement placement_of_suspended(const struct resource_map *map,
                                               const struct sched_job *job, bool procs)
{
    struct placement placement = placement_of_job(map, job->status);
    for_each_part (part, &placement) {
        int32_t count = part->host->node ? part->amount[KIND_PROCS] : 0;
        if (procs)
            amount_clear(part->amount, map->kinds.count);
        part->amount[KIND_PROCS] += procs ? count : -count;
    }
    return placement;
}

static struct span span_from(const struct pass *pass, const struct sched_job *job, int64_t start_s)
{
    return (struct span){start_s, start_s + sched_job_remaining_s(job, pass->now_s)};
}

/* The most time that `span` spends in any one occurrence. */
static int64_t longest_overlap_s(const struct resource_map *map,
                                 struct indexed_reservation *reservation, struct span span)
{
    int64_t longest_s = 0;
    int64_t at_s = span.start_s;
    for (int i = 0; i <= OCCURRENCES_IN_A_WEEK && at_s < span.end_s; i++) {
        struct span occurrence = indexed_occurrence(map, reservation, at_s);
        longest_s = MAX(longest_s, span_overlap_s(occurrence, span));
        at_s = occurrence.end_s;
    }
    return longest_s;
}

/* A job that was there before the reservation is not blamed for that, only for going further into
 * it than it would have without the suspension. */
static bool intrudes(const struct fit_query *query, struct indexed_reservation *reservation)
{
    int64_t admitted_s = access_admission(query->job->shape->access, reservation)->overlap_max_s;
    if (admitted_s >= NEVER_S)
        return false;
    int64_t since_s = query->job->status->suspended_since_s;
    struct span unbroken = {since_s, since_s + query->span.end_s - query->span.start_s};
    int64_t overlap_s = longest_overlap_s(query->map, reservation, query->span);
    return overlap_s > admitted_s &&
           overlap_s > longest_overlap_s(query->map, reservation, unbroken);
}

/* Whether the job would intrude on any of the host's reservations. If so, `opening_s` is the first
 * instant at which one of those may let it by. It does not wait for those that never will. */
static bool intrudes_on(const struct fit_query *query, const struct sched_node *host,
                        int64_t *opening_s)
{
    *opening_s = NEVER_S;
    for_each_reserved_part (reserved, host) {
        if (!intrudes(query, reserved->reservation))
            continue;
        int64_t next_s = indexed_next_opening_s(query->map, reserved->reservation,
                                                query->job->shape->access, query->span.start_s);
        *opening_s = MIN(*opening_s, next_s);
    }
    return *opening_s < NEVER_S;
}

/* Whether a job that came since the suspension has taken the room beside a reservation. The
 * suspended job would then resume on what is reserved. */
static bool has_lost_its_room(const struct fit_query *query, const struct sched_node *host)
{
    for_each_reserved_part (reserved, host) {
        struct span occurrence =
            indexed_occurrence(query->map, reserved->reservation, query->span.start_s);
        if (indexed_admits(reserved->reservation, query->job->shape->access, occurrence,
                           query->span))
            continue;
        for_each_allocation_on (on_node, host) {
            const struct allocation *other = on_node->allocation;
            if (other->kind == ALLOCATION_RUNNING &&
                other->span.start_s >= query->job->status->suspended_since_s &&
                allocation_end_s(query->map, other) > query->span.start_s &&
                !indexed_admits(reserved->reservation, other->job->shape->access, occurrence,
                                other->span))
                return true;
        }
    }
    return false;
}

static bool has_room_for(struct fit_query query, const struct allocation_part *part,
                         int64_t *opening_s)
{
    if (!intrudes_on(&query, part->host, opening_s) && !has_lost_its_room(&query, part->host))
        query.ignored |= IGNORE_RESERVATIONS;
    const int32_t *room = availability_on(&query, part->host);
    return room[KIND_PROCS] >= part->amount[KIND_PROCS];
}

static int64_t earliest_resumption_s(struct pass *pass, const struct sched_job *job,
                                     const struct placement *procs, unsigned ignored)
{
    struct fit_query query = {pass->map, job, span_from(pass, job, pass->now_s), ignored};
    unsigned openings = 0;
    for (unsigned i = 0; i < procs->count && query.span.start_s < NEVER_S;) {
        const struct allocation_part *part = placement_part(procs, i++);
        int64_t opening_s;
        if (has_room_for(query, part, &opening_s))
            continue;
        pass_note_deadline(pass, opening_s);
        /* The first instant after the query's at which something leaves the host. */
        int64_t change_s = NEVER_S;
        for_each_allocation_on (on_node, part->host) {
            int64_t end_s = allocation_end_s(query.map, on_node->allocation);
            if (end_s > query.span.start_s)
                change_s = MIN(change_s, end_s);
        }
        if (opening_s < change_s && ++openings > OPENINGS_TRIED_MAX)
            return NEVER_S;
        query.span = span_from(pass, job, MIN(opening_s, change_s));
        i = 0;
    }
    return query.span.start_s;
}

static bool may_resume(const struct pass *pass, const struct sched_job *job)
{
    for (size_t i = 0; i < job->status->n_shares; i++) {
        const struct node *node = model_node(pass->map->model, job->status->shares[i]->node);
        if (node && node->record->lost)
            return false;
    }
    return !job->status->stop && !job->status->holds;
}

void resume_hold_places(struct pass *pass)
{
    for_each_pointer (struct sched_job, job, pass->job_table->suspended) {
        job->verdict = (struct job_verdict){REASON(RESOURCES)};
        order_give_priority(pass, job);
        g_auto(Placement) procs = placement_of_suspended(pass->map, job, true);
        g_auto(Placement) rest = placement_of_suspended(pass->map, job, false);
        int64_t start_s =
            may_resume(pass, job) ? earliest_resumption_s(pass, job, &procs, 0) : NEVER_S;
        struct span span = span_from(pass, job, start_s);
        allocation_add_tentative(pass->map, job, ALLOCATION_SUSPENDED,
                                 (struct span){pass->now_s, span.end_s}, &rest);
        if (start_s < NEVER_S) {
            allocation_add_tentative(pass->map, job, ALLOCATION_RESUMING, span, &procs);
            job->verdict.expected_s = start_s;
        }
    }
}

/* It comes last, so that a job is not resumed only to be suspended again. */
void resume_jobs(struct pass *pass)
{
    for_each_pointer (struct sched_job, job, pass->job_table->suspended) {
        g_auto(Placement) procs = placement_of_suspended(pass->map, job, true);
        if (job->verdict.expected_s != pass->now_s ||
            earliest_resumption_s(pass, job, &procs, IGNORE_BOOKINGS) != pass->now_s)
            continue;
        job->verdict.allocation = allocation_add_tentative(
            pass->map, job, ALLOCATION_RUNNING, span_from(pass, job, pass->now_s), &procs);
        g_ptr_array_add(pass->started, job);
    }
}
