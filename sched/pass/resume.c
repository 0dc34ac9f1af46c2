/* Suspended jobs: what they still hold, and when they get their processors back. */
#include "sched/pass/pass.h"

enum {
    OCCURRENCES_IN_A_WEEK = 8,
    /* Repeating windows may leave no gap that is long enough, however far one looks. */
    OPENINGS_TRIED_MAX = 64,
};

/* Its processors, or else all the rest. */
static GArray *parts_of_suspended(const struct resource_map *site,
                                  const struct sched_job *sched_job, bool procs)
{
    GArray *parts = parts_of_shares(site, sched_job->status->shares, sched_job->status->n_shares);
    for (unsigned i = 0; i < parts->len; i++) {
        struct allocation_part *part = &g_array_index(parts, struct allocation_part, i);
        int32_t count = part->host->node ? part->amount.of[KIND_PROCS] : 0;
        if (procs)
            part->amount = (struct amount){{count}};
        else
            part->amount.of[KIND_PROCS] -= count;
    }
    return parts;
}

static struct span span_from(const struct pass *pass, const struct sched_job *sched_job,
                             int64_t start_s)
{
    return (struct span){start_s, start_s + sched_job_remaining_s(sched_job, pass->now_s)};
}

/* The first instant after the ask's at which something leaves the host. */
static int64_t next_change_s(const struct fit_query *query, const struct sched_node *host)
{
    int64_t next_s = NEVER_S;
    for (unsigned i = 0; i < host->allocations->len; i++) {
        int64_t end_s = allocation_end_s(
            query->site, g_array_index(host->allocations, struct allocation_on_node, i).allocation);
        if (end_s > query->span.start_s)
            next_s = MIN(next_s, end_s);
    }
    return next_s;
}

/* The most time that `span` spends in any one occurrence. */
static int64_t longest_overlap_s(const struct resource_map *site,
                                 struct indexed_reservation *reservation, struct span span)
{
    int64_t longest_s = 0;
    int64_t at_s = span.start_s;
    for (int i = 0; i <= OCCURRENCES_IN_A_WEEK && at_s < span.end_s; i++) {
        struct span occurrence = reservation_occurrence(site, reservation, at_s);
        longest_s = MAX(longest_s, span_overlap_s(occurrence, span));
        at_s = occurrence.end_s;
    }
    return longest_s;
}

/* A job that was there before the reservation is not blamed for that, only for going further into
 * it than it would have without the suspension. */
static bool intrudes(const struct fit_query *query, struct indexed_reservation *reservation)
{
    int64_t admitted_s = admission_to(query->sched_job->shape->access, reservation)->overlap_max_s;
    if (admitted_s >= NEVER_S)
        return false;
    int64_t since_s = query->sched_job->status->suspended_since_s;
    struct span unbroken = {since_s, since_s + query->span.end_s - query->span.start_s};
    int64_t overlap_s = longest_overlap_s(query->site, reservation, query->span);
    return overlap_s > admitted_s &&
           overlap_s > longest_overlap_s(query->site, reservation, unbroken);
}

/* Whether the job would intrude on any of the host's reservations. If so, `opening_s` is the first
 * instant at which one of those may let it by. It does not wait for those that never will. */
static bool intrudes_on(const struct fit_query *query, const struct sched_node *host,
                        int64_t *opening_s)
{
    *opening_s = NEVER_S;
    for (unsigned i = 0; host->holdings && i < host->holdings->len; i++) {
        struct indexed_reservation *reservation =
            g_array_index(host->holdings, struct reserved_part, i).reservation;
        if (!intrudes(query, reservation))
            continue;
        int64_t next_s = reservation_next_opening_s(
            query->site, reservation, query->sched_job->shape->access, query->span.start_s);
        *opening_s = MIN(*opening_s, next_s);
    }
    return *opening_s < NEVER_S;
}

static bool has_room_for(struct fit_query query, const struct allocation_part *part,
                         int64_t *opening_s)
{
    if (!intrudes_on(&query, part->host, opening_s))
        query.ignored_sets |= IGNORE_RESERVATIONS;
    struct amount room;
    room_on(&query, part->host, &room);
    return room.of[KIND_PROCS] >= part->amount.of[KIND_PROCS];
}

static int64_t earliest_resumption_s(struct pass *pass, const struct sched_job *sched_job,
                                     const GArray *procs, unsigned ignored_sets)
{
    struct fit_query query = {pass->site, sched_job, span_from(pass, sched_job, pass->now_s),
                              ignored_sets};
    unsigned openings = 0;
    for (unsigned i = 0; i < procs->len && query.span.start_s < NEVER_S;) {
        const struct allocation_part *part = &g_array_index(procs, struct allocation_part, i++);
        int64_t opening_s;
        if (has_room_for(query, part, &opening_s))
            continue;
        note_deadline(pass, opening_s);
        int64_t change_s = next_change_s(&query, part->host);
        if (opening_s < change_s && ++openings > OPENINGS_TRIED_MAX)
            return NEVER_S;
        query.span = span_from(pass, sched_job, MIN(opening_s, change_s));
        i = 0;
    }
    return query.span.start_s;
}

static bool may_resume(const struct sched_job *sched_job)
{
    return !sched_job->status->stop && !sched_job->status->holds;
}

void hold_for_suspended(struct pass *pass)
{
    for (unsigned i = 0; i < pass->job_table->suspended->len; i++) {
        struct sched_job *sched_job = pass->job_table->suspended->pdata[i];
        sched_job->verdict = (struct verdict){REASON(RESOURCES)};
        rank_sched_job(pass, sched_job);
        g_autoptr(GArray) procs = parts_of_suspended(pass->site, sched_job, true);
        g_autoptr(GArray) rest = parts_of_suspended(pass->site, sched_job, false);
        int64_t start_s =
            may_resume(sched_job) ? earliest_resumption_s(pass, sched_job, procs, 0) : NEVER_S;
        struct span span = span_from(pass, sched_job, start_s);
        site_suppose(pass->site, sched_job, ALLOCATION_SUSPENDED,
                     (struct span){pass->now_s, span.end_s}, rest);
        if (start_s < NEVER_S) {
            site_suppose(pass->site, sched_job, ALLOCATION_RESUMING, span, procs);
            sched_job->verdict.expected_s = start_s;
        }
    }
}

/* It comes last, so that a job is not resumed only to be suspended again. */
void resume_suspended(struct pass *pass)
{
    for (unsigned i = 0; i < pass->job_table->suspended->len; i++) {
        struct sched_job *sched_job = pass->job_table->suspended->pdata[i];
        g_autoptr(GArray) procs = parts_of_suspended(pass->site, sched_job, true);
        if (sched_job->verdict.expected_s != pass->now_s ||
            earliest_resumption_s(pass, sched_job, procs, IGNORE_BOOKINGS) != pass->now_s)
            continue;
        sched_job->verdict.allocation =
            site_suppose(pass->site, sched_job, ALLOCATION_RUNNING,
                         span_from(pass, sched_job, pass->now_s), procs);
        g_ptr_array_add(pass->started, sched_job);
    }
}
