/* Suspended jobs: what they still hold, and when they get their processors back. */
#include "sched/pass/pass.h"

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

/* It was admitted when it started, so only other jobs can be in its way. */
static int64_t earliest_resumption_s(struct pass *pass, const struct ticket *ticket,
                                     const GArray *procs, unsigned disregards)
{
    struct ask ask = {pass->site, ticket, span_from(pass, ticket, pass->now_s),
                      disregards | DISREGARD_FENCES};
    for (unsigned i = 0; i < procs->len && ask.span.start_s < NEVER_S;) {
        const struct part *part = &g_array_index(procs, struct part, i++);
        struct amount room;
        room_on(&ask, part->host, &room);
        if (room.of[KIND_PROCS] < part->amount.of[KIND_PROCS]) {
            ask.span = span_from(pass, ticket, next_change_s(&ask, part->host));
            i = 0;
        }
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
