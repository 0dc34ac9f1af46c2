/* The jobs as the pass sees them: a ticket for each one that has not ended, on a site.
 *
 * A roster borrows its model, and lasts as long as a site does. */
#pragma once

#include "sched/pass/shape.h"
#include "sched/policy/limits.h"

#define REASON(name) WAKA__REASON__REASON_##name

/* What the last pass made of a job. */
struct verdict {
    Waka__Reason reason;
    unsigned rank;       /* Its place in the queue, from 1. */
    bool counted;        /* Among the idle jobs, by the limits. */
    bool settled;        /* Before its turn in the queue. */
    bool gave_up;        /* Its owner's allowance of work ran out (effort.h). */
    int64_t expected_s;  /* When it should start, or 0 if the pass did not work that out. */
    struct visit *visit; /* Where it starts, is booked or resumes; or NULL. */
    union {
        struct limit_obstacle limit;  /* REASON_LIMIT */
        const struct ticket *blocker; /* The first blocked job that it competes with. */
    };
};

struct ticket {
    uint64_t id;
    const Waka__JobStatus *status; /* NULL once the job has ended. */
    struct claim claim;
    struct shape *shape;
    int32_t size;      /* The count of its only chunk, or 1. */
    unsigned flags;    /* Of its credentials. */
    bool listed;       /* In roster->queue. */
    struct visit *run; /* While it is running. */

    int64_t priority;
    unsigned ranked_in_pass, preempted_in_pass;
    struct verdict verdict;
};

struct roster {
    struct site *site;
    struct fences *fences;
    struct shapes *shapes;
    struct policy *policy;
    GPtrArray *queue;     /* By submission time, then id; exact only after roster_tidy(). */
    GPtrArray *suspended; /* Likewise. */
    unsigned pass_count;
    uint64_t fingerprint; /* Of the rules that it was made under. */
    const char *zone_name;

    /* Private. */
    GHashTable *tickets;
    bool by_user, disordered, suspended_disordered, outgrown;
};

typedef struct roster Roster;

/* With the running and suspended jobs. The queued ones come through roster_follow(). */
struct roster *roster_new(const struct model *model, struct moment moment);
void roster_free(struct roster *roster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Roster, roster_free)

/* Brings one job up to date with the model. The site must have nothing tentative. */
void roster_follow(struct roster *roster, uint64_t id);
void roster_tidy(struct roster *roster);

/* Whether it must be made anew: it holds too much for jobs that are gone, or was made on an
 * assumption that a new job has broken. */
bool roster_is_outgrown(const struct roster *roster);

/* NULL if the job has ended. */
struct ticket *roster_ticket(const struct roster *roster, uint64_t id);

/* How much of its walltime a running or suspended job has left; at least a second. */
int64_t ticket_remaining_s(const struct ticket *ticket, int64_t now_s);

static inline int32_t chunk_count(const struct chunk *chunk, const struct ticket *ticket)
{
    return chunk->count ?: ticket->size;
}

/* To be compared with others of its family. */
static inline struct demand ticket_demand(const struct ticket *ticket)
{
    struct demand demand = {ticket->size, .duration_s = ticket->claim.walltime_s};
    if (ticket->shape->chunk_count == 1) {
        demand.procs = ticket->shape->chunks->unit.of[KIND_PROCS];
        demand.memory_mb = ticket->shape->chunks->unit.of[KIND_MEMORY_MB];
    }
    return demand;
}

static inline bool ticket_is_queued(const struct ticket *ticket)
{
    return ticket->status && ticket->status->state == WAKA__JOB_STATE__JOB_STATE_QUEUED;
}
