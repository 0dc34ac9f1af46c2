/* The machine as the pass sees it: hosts, and who is on each and when. It knows no policy.
 *
 * A site borrows its model, and lasts until the configuration, a reservation or a node's profile
 * changes. Running jobs' allocations stay from one pass to the next; a pass adds tentative ones,
 * which site_rewind() takes back. */
#pragma once

#include "proto/arena.h"
#include "sched/config/config.h"
#include "sched/model/model.h"
#include "sched/model/window.h"
#include "sched/resource/amount.h"
#include "sched/resource/nodeset.h"

struct sched_job;

/* A node, or the pool of one cluster-wide token, which is scheduled just like a node. */
struct sched_node {
    const char *name;
    const struct node *node; /* NULL for a pool. */
    const struct node_settings *settings;
    unsigned index; /* Nodes come first, in the order of NODEALLOCATIONPOLICY. */
    struct amount capacity;
    struct amount free;  /* Less what is running. */
    GArray *allocations; /* Of struct stay. */
    GArray *holdings;    /* Of struct holding (reservation_index.h), or NULL. */
    unsigned awaited;    /* How many of the stays are not running. */
    int64_t full_s;      /* When bookings first leave it no processor, or NEVER_S. */
    unsigned part;       /* Scratch for place(). */
};

struct allocation_part {
    struct sched_node *host;
    struct amount amount;
    /* In an allocation: when bookings next leave the host no processor, or NEVER_S. */
    int64_t refilled_s;
};

enum allocation_kind {
    ALLOCATION_RUNNING,
    ALLOCATION_BOOKED,     /* A priority reservation. */
    ALLOCATION_PREEMPTING, /* What is being freed for a preemptor. */
    ALLOCATION_KEPT,       /* The place of an owner or of a job booked before, until its turn. */
    ALLOCATION_SUSPENDED,  /* What a suspended job still holds. */
    ALLOCATION_RESUMING,   /* The processors that it will take back. */
    ALLOCATION_CANCELLED,
};

/* How a running job would give way, while a preemption is tried out. */
enum yield {
    YIELD_PROCS = 1,
    YIELD_REST = 2,
    YIELD_TO_OWNER = 4, /* Only as much as the owner's reservation holds. */
};

/* A job on its hosts for a span. */
struct allocation {
    struct sched_job *sched_job;
    enum allocation_kind kind;
    unsigned yields;
    struct span span;
    uint64_t serial;
    unsigned part_count;
    struct allocation_part parts[];
};

/* An allocation as one of its hosts sees it. */
struct allocation_on_node {
    const struct allocation *allocation;
    struct allocation_part *part;
    bool fills; /* It is a booking, at whose start the host has no processor left. */
};

#define for_each_allocation_on(name, host)                                                         \
    for (struct allocation_on_node *name = (void *)(host)->allocations->data,                      \
                                   *name##_end = (host)->allocations->len                          \
                                                     ? (name) + (host)->allocations->len           \
                                                     : (name);                                     \
         (name) != name##_end; (name)++)

/* Nodes that are alike in some way. */
struct node_group {
    const char *name;       /* Of a partition. */
    struct amount capacity; /* Of a build. */
    struct nodeset *nodes;
};

struct resource_map {
    const struct model *model;
    const struct config *config;
    struct arena *arena;
    struct moment moment;

    unsigned kinds;
    const char *kind_names[KINDS_MAX];
    bool omits_kinds; /* The nodes have too many, so it knows only those that jobs asked for. */
    struct sched_node *hosts;
    unsigned node_count, host_count;
    struct nodeset *all, *up;
    unsigned up_version;
    GArray *partitions, *builds; /* Of struct group. */
    int64_t free_procs;          /* On nodes that are up or down. */

    GTree *by_end_time;     /* Of struct allocation, by end. */
    GPtrArray *tentative;   /* Of struct allocation, oldest first. */
    struct nodeset *booked; /* Nodes with a priority reservation. */
    bool has_unshared_jobs; /* Some job has asked not to share its nodes. */
    unsigned yielding;      /* How many allocations yield. */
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

static inline bool site_is_out_of_steps(const struct resource_map *site)
{
    return site->steps > site->steps_max;
}

struct resource_map *site_new(const struct model *model, struct moment moment);
void site_free(struct resource_map *site);

/* Whether a job has since asked for a generic resource that a new site would know. */
bool site_lacks_a_kind(const struct resource_map *site);

/* An empty set that lasts as long as the site. */
struct nodeset *site_nodeset(struct resource_map *site);

/* These return NULL for what does not exist. */
struct sched_node *site_node(const struct resource_map *site, const char *name);
struct sched_node *site_pool(const struct resource_map *site, const char *token);

/* After a node has been lost, taken offline or brought back. */
void site_follow_service(struct resource_map *site, const struct sched_node *host);

/* False if it names a generic resource that no node has; that one is left out. */
bool site_amount(const struct resource_map *site, const Waka__Resources *resources,
                 struct amount *amount);

/* Between shares and arrays of struct part. Shares on unknown nodes are left out. */
GArray *parts_new(void);
GArray *parts_of_shares(const struct resource_map *site, Waka__Share *const *shares, size_t count);
Waka__Resources *resources_of_amount(const struct resource_map *site, const struct amount *amount,
                                     struct arena *arena);
size_t shares_of_parts(const struct resource_map *site, const struct allocation_part *parts,
                       unsigned count, struct arena *arena, Waka__Share ***shares);

/* A running job comes and goes, while there is nothing tentative. */
struct allocation *site_enter(struct resource_map *site, struct sched_job *sched_job,
                              struct span span, const GArray *parts);
void site_leave(struct resource_map *site, struct allocation *allocation);

/* A tentative allocation. */
struct allocation *site_suppose(struct resource_map *site, struct sched_job *sched_job,
                                enum allocation_kind kind, struct span span, const GArray *parts);
/* For a tentative allocation that is neither running nor booked. */
void site_cancel(struct resource_map *site, struct allocation *allocation);
/* Takes back all but the first `count`. Bookings go only when all do. */
void site_rewind(struct resource_map *site, unsigned count);

/* A job that has outlived its walltime is expected to end at any moment. */
static inline int64_t allocation_end_s(const struct resource_map *site,
                                       const struct allocation *allocation)
{
    return MAX(allocation->span.end_s, site->moment.now_s + 1);
}

static inline bool site_is_up(const struct resource_map *site, const struct sched_node *host)
{
    return !host->node || nodeset_has(site->up, host->index);
}

/* Filters, which may let through a node that will not do, but never stop one that will. */
void site_keep_free(const struct resource_map *site, struct nodeset *nodes,
                    const struct amount *unit);
void site_drop_booked(struct resource_map *site, struct nodeset *nodes, int64_t duration_s);
