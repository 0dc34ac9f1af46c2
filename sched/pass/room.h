/* The one exact question, on which all placement rests: how much of a host may this job have,
 * throughout this span? Everything else in the pass is a way to ask it less often. */
#pragma once

#include "sched/pass/roster.h"

/* Things to leave out, to learn which of them is in the way. */
enum disregard {
    DISREGARD_BOOKINGS = 1,
    DISREGARD_FENCES = 2,
    DISREGARD_SHARING_RULES = 4,
};

struct ask {
    struct site *site;
    const struct ticket *ticket;
    struct span span;
    unsigned disregards;
    /* With fewer processors than this a node is of no use, and its room need not be exact. */
    int32_t useful_procs;
};

static inline struct ask ask_from(struct site *site, const struct ticket *ticket, int64_t start_s)
{
    return (struct ask){site,
                        ticket,
                        {start_s, start_s + MAX(ticket->claim.walltime_s, 1)},
                        .useful_procs = ticket->shape->least_procs};
}

void room_on(const struct ask *ask, const struct host *host, struct amount *room);

/* The access policy that applies to a job on a node. */
Waka__NodeAccess node_access_of(const struct site *site, const struct ticket *ticket,
                                const struct host *host);

/* Whether, on this host, `ticket` is an owner that goes before `other`. */
bool goes_first_on(const struct site *site, const struct ticket *ticket, const struct ticket *other,
                   const struct host *host);

/* Whether the rules of QOS let `ticket` preempt `other`. Both must have been given a priority. */
bool outranks_by_qos(const struct ticket *ticket, const struct ticket *other);
