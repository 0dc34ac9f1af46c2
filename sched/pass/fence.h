/* Reservations as the pass sees them, and what they mean for a job. All of it belongs to the site.
 */
#pragma once

#include "sched/pass/memo.h"
#include "sched/pass/site.h"
#include "sched/policy/policy.h"
#include "sched/reservations/acl.h"

struct fence {
    const Waka__Reservation *record;
    struct fences *among;
    unsigned index;
    bool repeats;
    bool permanent;          /* In force now and for ever. */
    bool owner_preempts;     /* OWNERPREEMPT */
    unsigned held_kinds;     /* Bits: what it holds on some node. */
    struct nodeset *nodes;   /* Where it holds anything. */
    struct nodeset *whole;   /* Where it holds every processor. */
    struct known_day *known; /* If it repeats: occurrences already worked out. */
};

/* A fence's part of one host. */
struct holding {
    struct fence *fence;
    struct amount amount;
};

/* Where a job stands with every fence. Jobs that stand alike share one. */
struct access {
    struct admission *admissions; /* By the fence's index. */
    unsigned confined_kinds;      /* Bits: what it may take only from fences that bind it. */
    bool owns;                    /* Some fence lets it preempt as the owner. */
    struct nodeset *open;         /* Nodes that the fences do not deny it for ever. */
    GPtrArray *changing;          /* Fences whose times matter to it. */
    GPtrArray *admitting;
    struct graded_set *closed_within; /* By grade of duration. */
    unsigned seen_in_pass;
};

struct fences {
    struct site *site;
    GPtrArray *all;
    int64_t settle_s; /* When a fence next becomes permanent, which outdates every access. */

    /* Private. */
    struct memo *by_applicant, *by_admissions;
    GArray *bounds;       /* Every number that an ACL compares with, in order. */
    GHashTable *in_force; /* By instant. */
    size_t in_force_bytes;
};

struct fences *fences_new(struct site *site);

struct access *fences_access(struct fences *fences, const struct claim *claim);

/* The first occurrence that ends after `at_s`; from NEVER_S to NEVER_S if there is none. */
struct span fence_occurrence(const struct site *site, struct fence *fence, int64_t at_s);

/* Those in force at an instant, in order. It lasts until the next call. Hosts with many windows ask
 * about the same instants, so answers are remembered. */
const GPtrArray *fences_in_force(struct fences *fences, int64_t at_s);

static inline const struct admission *admission_to(const struct access *access,
                                                   const struct fence *fence)
{
    return &access->admissions[fence->index];
}

/* Whether a job that runs for `span` may be inside this occurrence. */
static inline bool fence_admits(const struct fence *fence, const struct access *access,
                                struct span occurrence, struct span span)
{
    return span_overlap_s(occurrence, span) <= admission_to(access, fence)->overlap_max_s;
}

/* Whether the job is the owner of a fence that is in force now and lets it preempt. */
bool fence_is_ruled_by(const struct site *site, struct fence *fence, const struct access *access);

/* The first instant after `after_s` at which the fence may let the job start where it could not. */
int64_t fence_next_opening_s(const struct site *site, struct fence *fence,
                             const struct access *access, int64_t after_s);

/* A filter like those of site.h, for a job that starts now. */
void access_drop_closed(struct site *site, struct access *access, struct nodeset *nodes,
                        int64_t duration_s);

/* How much later `span` could begin and meet the fences in the same way. */
int64_t access_slack_s(const struct site *site, const struct access *access, struct span span);
