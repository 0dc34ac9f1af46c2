/* Reservations as placement sees them, and what they mean for a job. All of it belongs to the map.
 */
#pragma once

#include "sched/config/acl.h"
#include "sched/place/allocation.h"
#include "sched/place/memo.h"
#include "sched/policy/policy.h"

struct indexed_reservation {
    const Waka__Reservation *record;
    struct reservation_index *among;
    unsigned index;
    bool repeats;
    bool permanent;        /* In force now and for ever. */
    bool owner_preempts;   /* OWNERPREEMPT */
    bool *held_kinds;      /* By kind: what it holds on some node. NULL if it holds only tokens. */
    struct nodeset *nodes; /* Where it holds anything. */
    struct nodeset *whole; /* Where it holds every processor. */
    struct known_day *known; /* If it repeats: occurrences already worked out. */
};

/* A reservation's part of one host. */
struct reserved_part {
    struct indexed_reservation *reservation;
    const int32_t *amount;
};

#define for_each_reserved_part(name, host)                                                         \
    for (const struct reserved_part *                                                              \
             name = (host)->reserved_parts ? (void *)(host)->reserved_parts->data : NULL,          \
            *name##_end = (name) ? (name) + (host)->reserved_parts->len : NULL;                    \
         (name) != name##_end; (name)++)

/* Which reservations admit a job, and on what terms. Jobs that get the same answers share one. */
struct reservation_access {
    struct acl_admission *admissions; /* By the reservation's index. */
    /* By kind: what it may take only from reservations that bind it. NULL if nothing. */
    bool *confined_kinds;
    bool owns;            /* Some reservation lets it preempt as the owner. */
    struct nodeset *open; /* Nodes that the reservations do not deny it for ever. */
    GPtrArray *changing;  /* Reservations whose times matter to it. */
    GPtrArray *admitting;
    struct graded_set *closed_within; /* By grade of duration. */
    unsigned seen_in_pass;
};

struct reservation_index {
    struct resource_map *map;
    GPtrArray *all;
    int64_t settle_s; /* When a reservation next becomes permanent, which outdates every access. */

    /* Private. */
    struct memo *by_applicant, *by_admissions;
    GArray *bounds;       /* Every number that an ACL compares with, in order. */
    GHashTable *in_force; /* By instant. */
    size_t in_force_bytes;
};

struct reservation_index *reservation_index_new(struct resource_map *map);

struct reservation_access *reservation_index_access(struct reservation_index *reservations,
                                                    const struct job_demand *demand);

/* The first occurrence that ends after `at_s`; from NEVER_S to NEVER_S if there is none. */
struct span indexed_occurrence(const struct resource_map *map,
                               struct indexed_reservation *reservation, int64_t at_s);

/* Those in force at an instant, in order. It lasts until the next call. Hosts with many windows ask
 * about the same instants, so answers are remembered. */
const GPtrArray *reservation_index_in_force(struct reservation_index *reservations, int64_t at_s);

static inline const struct acl_admission *
access_admission(const struct reservation_access *access,
                 const struct indexed_reservation *reservation)
{
    return &access->admissions[reservation->index];
}

/* Whether a job that runs for `span` may be inside this occurrence. */
static inline bool indexed_admits(const struct indexed_reservation *reservation,
                                  const struct reservation_access *access, struct span occurrence,
                                  struct span span)
{
    return span_overlap_s(occurrence, span) <= access_admission(access, reservation)->overlap_max_s;
}

/* Whether the job is the owner of a reservation that is in force now and lets it preempt. */
bool indexed_is_owned_by(const struct resource_map *map, struct indexed_reservation *reservation,
                         const struct reservation_access *access);

/* The first instant after `after_s` at which the reservation may let the job start where it could
 * not. */
int64_t indexed_next_opening_s(const struct resource_map *map,
                               struct indexed_reservation *reservation,
                               const struct reservation_access *access, int64_t after_s);

/* A filter like those of allocation.h, for a job that starts now. */
void access_drop_closed(struct resource_map *map, struct reservation_access *access,
                        struct nodeset *nodes, int64_t duration_s);

/* How much later `span` could begin and meet the reservations in the same way. */
int64_t access_slack_s(const struct resource_map *map, const struct reservation_access *access,
                       struct span span);
