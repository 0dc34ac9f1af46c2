/* Suspended jobs: what they still hold, and when they get their processors back. */
#include "sched/pass/pass.h"

enum {
    OCCURRENCES_IN_A_WEEK = 8,
    /* Repeating windows may leave no gap that is long enough, however far one looks. */
    OPENINGS_TRIED_MAX = 64,
};

/* Its processors, or else all the rest. */
static GArray *parts_of_suspended(const struct site *site, const struct ticket *ticket, bool procs)
{
    GArray *parts = parts_of_shares(site, ticket->status->shares, ticket->status->n_shares);
    for (unsigned i = 0; i < parts->len; i++) {
        struct part *part = &g_array_index(parts, struct part, i);
        int32_t count = part->host->node ? part->amount.of[KIND_PROCS] : 0;
        if (procs)
            part->amount = (struct amount){{count}};
        else
            part->amount.of[KIND_PROCS] -= count;
    }
    return parts;
}

static struct span span_from(const struct pass *pass, const struct ticket *ticket, int64_t start_s)
{
    return (struct span){start_s, start_s + ticket_remaining_s(ticket, pass->now_s)};
}

/* The first instant after the ask's at which something leaves the host. */
static int64_t next_change_s(const struct ask *ask, const struct host *host)
{
    int64_t next_s = NEVER_S;
    for (unsigned i = 0; i < host->stays->len; i++) {
        int64_t end_s = visit_end_s(ask->site, g_array_index(host->stays, struct stay, i).visit);
        if (end_s > ask->span.start_s)
            next_s = MIN(next_s, end_s);
    }
    return next_s;
}

/* The most time that `span` spends in any one occurrence. */
static int64_t longest_overlap_s(const struct site *site, struct fence *fence, struct span span)
{
    int64_t longest_s = 0;
    int64_t at_s = span.start_s;
    for (int i = 0; i <= OCCURRENCES_IN_A_WEEK && at_s < span.end_s; i++) {
        struct span occurrence = fence_occurrence(site, fence, at_s);
        longest_s = MAX(longest_s, span_overlap_s(occurrence, span));
        at_s = occurrence.end_s;
    }
    return longest_s;
}

/* A job that was there before the reservation is not blamed for that, only for going further into
 * it than it would have without the suspension. */
static bool intrudes(const struct ask *ask, struct fence *fence)
{
    int64_t admitted_s = admission_to(ask->ticket->shape->access, fence)->overlap_max_s;
    if (admitted_s >= NEVER_S)
        return false;
    int64_t since_s = ask->ticket->status->suspended_since_s;
    struct span unbroken = {since_s, since_s + ask->span.end_s - ask->span.start_s};
    int64_t overlap_s = longest_overlap_s(ask->site, fence, ask->span);
    return overlap_s > admitted_s && overlap_s > longest_overlap_s(ask->site, fence, unbroken);
}

/* Whether the job would intrude on any of the host's reservations. If so, `opening_s` is the first
 * instant at which one of those may let it by. It does not wait for those that never will. */
static bool intrudes_on(const struct ask *ask, const struct host *host, int64_t *opening_s)
{
    *opening_s = NEVER_S;
    for (unsigned i = 0; host->holdings && i < host->holdings->len; i++) {
        struct fence *fence = g_array_index(host->holdings, struct holding, i).fence;
        if (!intrudes(ask, fence))
            continue;
        int64_t next_s =
            fence_next_opening_s(ask->site, fence, ask->ticket->shape->access, ask->span.start_s);
        *opening_s = MIN(*opening_s, next_s);
    }
    return *opening_s < NEVER_S;
}

static bool has_room_for(struct ask ask, const struct part *part, int64_t *opening_s)
{
    if (!intrudes_on(&ask, part->host, opening_s))
        ask.disregards |= DISREGARD_FENCES;
    struct amount room;
    room_on(&ask, part->host, &room);
    return room.of[KIND_PROCS] >= part->amount.of[KIND_PROCS];
}

static int64_t earliest_resumption_s(struct pass *pass, const struct ticket *ticket,
                                     const GArray *procs, unsigned disregards)
{
    struct ask ask = {pass->site, ticket, span_from(pass, ticket, pass->now_s), disregards};
    unsigned openings = 0;
    for (unsigned i = 0; i < procs->len && ask.span.start_s < NEVER_S;) {
        const struct part *part = &g_array_index(procs, struct part, i++);
        int64_t opening_s;
        if (has_room_for(ask, part, &opening_s))
            continue;
        note_deadline(pass, opening_s);
        int64_t change_s = next_change_s(&ask, part->host);
        if (opening_s < change_s && ++openings > OPENINGS_TRIED_MAX)
            return NEVER_S;
        ask.span = span_from(pass, ticket, MIN(opening_s, change_s));
        i = 0;
    }
    return ask.span.start_s;
}

static bool may_resume(const struct ticket *ticket)
{
    return !ticket->status->stop && !ticket->status->holds;
}

void hold_for_suspended(struct pass *pass)
{
    for (unsigned i = 0; i < pass->roster->suspended->len; i++) {
        struct ticket *ticket = pass->roster->suspended->pdata[i];
        ticket->verdict = (struct verdict){REASON(RESOURCES)};
        rank_ticket(pass, ticket);
        g_autoptr(GArray) procs = parts_of_suspended(pass->site, ticket, true);
        g_autoptr(GArray) rest = parts_of_suspended(pass->site, ticket, false);
        int64_t start_s =
            may_resume(ticket) ? earliest_resumption_s(pass, ticket, procs, 0) : NEVER_S;
        struct span span = span_from(pass, ticket, start_s);
        site_suppose(pass->site, ticket, VISIT_SUSPENDED, (struct span){pass->now_s, span.end_s},
                     rest);
        if (start_s < NEVER_S) {
            site_suppose(pass->site, ticket, VISIT_RESUMING, span, procs);
            ticket->verdict.expected_s = start_s;
        }
    }
}

/* It comes last, so that a job is not resumed only to be suspended again. */
void resume_suspended(struct pass *pass)
{
    for (unsigned i = 0; i < pass->roster->suspended->len; i++) {
        struct ticket *ticket = pass->roster->suspended->pdata[i];
        g_autoptr(GArray) procs = parts_of_suspended(pass->site, ticket, true);
        if (ticket->verdict.expected_s != pass->now_s ||
            earliest_resumption_s(pass, ticket, procs, DISREGARD_BOOKINGS) != pass->now_s)
            continue;
        ticket->verdict.visit = site_suppose(pass->site, ticket, VISIT_RUNNING,
                                             span_from(pass, ticket, pass->now_s), procs);
        g_ptr_array_add(pass->started, ticket);
    }
}
