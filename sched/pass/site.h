/* The machine as the pass sees it: hosts, and who is on each and when. It knows no policy.
 *
 * A site borrows its model, and lasts until the configuration, a reservation or a node's profile
 * changes. Running jobs' visits stay from one pass to the next; a pass adds tentative ones, which
 * site_rewind() takes back. */
#pragma once

#include "proto/arena.h"
#include "sched/config/config.h"
#include "sched/model/model.h"
#include "sched/pass/amount.h"
#include "sched/pass/nodeset.h"
#include "sched/reservations/window.h"

struct ticket;

/* A node, or the pool of one cluster-wide token, which is scheduled just like a node. */
struct host {
    const char *name;
    const struct node *node; /* NULL for a pool. */
    const struct node_settings *settings;
    unsigned index; /* Nodes come first, in the order of NODEALLOCATIONPOLICY. */
    struct amount capacity;
    struct amount free; /* Less what is running. */
    GArray *stays;      /* Of struct stay. */
    GArray *holdings;   /* Of struct holding (fence.h), or NULL. */
    unsigned awaited;   /* How many of the stays are not running. */
    int64_t full_s;     /* When bookings first leave it no processor, or NEVER_S. */
    unsigned part;      /* Scratch for place(). */
};

struct part {
    struct host *host;
    struct amount amount;
    /* In a visit: when bookings next leave the host no processor, or NEVER_S. */
    int64_t refilled_s;
};

enum visit_kind {
    VISIT_RUNNING,
    VISIT_BOOKED,     /* A priority reservation. */
    VISIT_PREEMPTING, /* What is being freed for a preemptor. */
    VISIT_KEPT,       /* The place of an owner or of a job booked before, until its turn. */
    VISIT_SUSPENDED,  /* What a suspended job still holds. */
    VISIT_RESUMING,   /* The processors that it will take back. */
    VISIT_CANCELLED,
};

/* How a running job would give way, while a preemption is tried out. */
enum yield {
    YIELD_PROCS = 1,
    YIELD_REST = 2,
    YIELD_TO_OWNER = 4, /* Only as much as the owner's reservation holds. */
};

/* A job on its hosts for a span. */
struct visit {
    struct ticket *ticket;
    enum visit_kind kind;
    unsigned yields;
    struct span span;
    uint64_t serial;
    unsigned part_count;
    struct part parts[];
};

/* A visit as one of its hosts sees it. */
struct stay {
    const struct visit *visit;
    struct part *part;
    bool fills; /* It is a booking, at whose start the host has no processor left. */
};

#define for_each_stay(name, host)                                                                  \
    for (struct stay *name = (void *)(host)->stays->data,                                          \
                     *name##_end = (host)->stays->len ? (name) + (host)->stays->len : (name);      \
         (name) != name##_end; (name)++)

/* Nodes that are alike in some way. */
struct group {
    const char *name;       /* Of a partition. */
    struct amount capacity; /* Of a build. */
    struct nodeset *nodes;
};

struct site {
    const struct model *model;
    const struct config *config;
    struct arena *arena;
    struct moment moment;

    unsigned kinds;
    const char *kind_names[KINDS_MAX];
    bool omits_kinds; /* The nodes have too many, so it knows only those that jobs asked for. */
    struct host *hosts;
    unsigned node_count, host_count;
    struct nodeset *all, *up;
    unsigned up_version;
    GArray *partitions, *builds; /* Of struct group. */
    int64_t free_procs;          /* On nodes that are up or down. */

    GTree *departures;      /* Of struct visit, by end. */
    GPtrArray *tentative;   /* Of struct visit, oldest first. */
    struct nodeset *booked; /* Nodes with a priority reservation. */
    bool has_unshared_jobs; /* Some job has asked not to share its nodes. */
    unsigned yielding;      /* How many visits yield. */
    /* Changes whenever something may fit that did not fit before. */
    unsigned epoch;
    /* The work that placement has done. Past the limit, no host has room (see effort.h). */
    int64_t steps, steps_max;

    /* Private. */
    GHashTable *nodes_by_name, *pools_by_name;
    struct nodeset *at_least[KINDS_MAX][GRADES];
    struct graded_set {
        struct nodeset *nodes;
        uint64_t version;
    } full_within[GRADES];
    uint64_t serial, bookings_version;
};

#define STEPS_UNLIMITED (INT64_MAX / 2)

static inline bool site_is_out_of_steps(const struct site *site)
{
    return site->steps > site->steps_max;
}

struct site *site_new(const struct model *model, struct moment moment);
void site_free(struct site *site);

/* Whether a job has since asked for a generic resource that a new site would know. */
bool site_lacks_a_kind(const struct site *site);

/* An empty set that lasts as long as the site. */
struct nodeset *site_nodeset(struct site *site);

/* These return NULL for what does not exist. */
struct host *site_node(const struct site *site, const char *name);
struct host *site_pool(const struct site *site, const char *token);

/* After a node has been lost, taken offline or brought back. */
void site_follow_service(struct site *site, const struct host *host);

/* False if it names a generic resource that no node has; that one is left out. */
bool site_amount(const struct site *site, const Waka__Resources *resources, struct amount *amount);

/* Between shares and arrays of struct part. Shares on unknown nodes are left out. */
GArray *parts_new(void);
GArray *parts_of_shares(const struct site *site, Waka__Share *const *shares, size_t count);
Waka__Resources *resources_of_amount(const struct site *site, const struct amount *amount,
                                     struct arena *arena);
size_t shares_of_parts(const struct site *site, const struct part *parts, unsigned count,
                       struct arena *arena, Waka__Share ***shares);

/* A running job comes and goes, while there is nothing tentative. */
struct visit *site_enter(struct site *site, struct ticket *ticket, struct span span,
                         const GArray *parts);
void site_leave(struct site *site, struct visit *visit);

/* A tentative visit. */
struct visit *site_suppose(struct site *site, struct ticket *ticket, enum visit_kind kind,
                           struct span span, const GArray *parts);
/* For a tentative visit that is neither running nor booked. */
void site_cancel(struct site *site, struct visit *visit);
/* Takes back all but the first `count`. Bookings go only when all do. */
void site_rewind(struct site *site, unsigned count);

/* A job that has outlived its walltime is expected to end at any moment. */
static inline int64_t visit_end_s(const struct site *site, const struct visit *visit)
{
    return MAX(visit->span.end_s, site->moment.now_s + 1);
}

static inline bool site_is_up(const struct site *site, const struct host *host)
{
    return !host->node || nodeset_has(site->up, host->index);
}

/* Filters, which may let through a node that will not do, but never stop one that will. */
void site_keep_free(const struct site *site, struct nodeset *nodes, const struct amount *unit);
void site_drop_booked(struct site *site, struct nodeset *nodes, int64_t duration_s);
