/* The cluster as placement sees it: its hosts, what each has, and indexes of what is free. It knows
 * no policy. allocation.h puts jobs on it.
 *
 * A map borrows its model, and lasts until the configuration, a reservation or a node's profile
 * changes. Every amount on it is packed by its registry of kinds. */
#pragma once

#include "sched/config/config.h"
#include "sched/model/model.h"
#include "sched/model/window.h"
#include "sched/place/grade.h"
#include "sched/resource/kinds.h"

enum {
    KIND_TOKENS = KIND_PROCS, /* On a pool of tokens, they take the place of processors. */
    SCRATCH_AMOUNTS = 7,
};

/* A host: a node, or the pool of one cluster-wide token, which is scheduled just like a node. */
struct sched_node {
    const char *name;
    const struct node *node; /* NULL for a pool. */
    const struct node_settings *settings;
    unsigned index; /* Nodes come first, in the order of NODEALLOCATIONPOLICY. */
    const int32_t *capacity;
    int32_t *free;          /* Less what is running. */
    GArray *allocations;    /* Of struct allocation_on_node. */
    GArray *reserved_parts; /* Of struct reserved_part (reservation_index.h), or NULL. */
    unsigned planned;       /* How many of the allocations are not running. */
    int64_t full_s;         /* When bookings first leave it no processor, or NEVER_S. */
    const int32_t *ceiling; /* If not NULL, no job has more room here. It is set for a moment. */
    bool is_starting;       /* It is up, but takes no job yet: see node_state.h. */
    bool is_draining;       /* For a reboot. */
    int32_t used_outside;   /* Of a pool's tokens. No job has them, at any time. */
    unsigned pick;          /* Scratch for select.c. */
};

struct select_strategy;

/* Nodes that are alike in some way. */
struct node_group {
    const char *name;        /* Of a partition. */
    const int32_t *capacity; /* Of a type of node. */
    struct nodeset *nodes;
};

struct resource_map {
    const struct model *model;
    const struct config *config;
    struct arena *arena;
    struct moment moment;

    const struct select_strategy *strategy;

    struct resource_kinds kinds;
    const int32_t *nothing; /* An amount of zeros. */
    bool omits_kinds; /* The nodes have too many, so it knows only those that jobs asked for. */
    struct sched_node *hosts;
    unsigned node_count, host_count;
    struct nodeset *all, *up;
    struct nodeset *ready, *powered; /* Of those up: not starting; and not powered down. */
    unsigned up_version;
    GArray *partitions, *node_types; /* Of struct node_group. */
    int64_t free_procs;              /* On nodes that are up or down. */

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
    struct nodeset **at_least;             /* By kind and grade: the nodes with that much free. */
    struct graded_set full_within[GRADES]; /* By duration: the nodes that bookings fill by then. */
    int32_t *scratch;                      /* SCRATCH_AMOUNTS amounts, for availability.c. */
    uint64_t serial, bookings_version;
};

#define STEPS_UNLIMITED (INT64_MAX / 2)

static inline bool map_is_out_of_steps(const struct resource_map *map)
{
    return map->steps > map->steps_max;
}

/* It lasts as long as the arena. */
struct resource_map *map_new(struct arena *arena, const struct model *model, struct moment moment,
                             const struct select_strategy *strategy);

/* Whether a job has since asked for a generic resource that a new map would know. */
bool map_lacks_a_kind(const struct resource_map *map);

/* An empty set that lasts as long as the map. */
struct nodeset *map_nodeset(struct resource_map *map);

/* These return NULL for what does not exist. */
struct sched_node *map_node(const struct resource_map *map, const char *name);
struct sched_node *map_token_pool(const struct resource_map *map, const char *token);

/* After a node has been lost, taken offline or brought back. */
void map_follow_service(struct resource_map *map, struct sched_node *host);

/* After a report of licences that are used outside the cluster. */
void map_follow_outside_use(struct resource_map *map);

static inline bool map_is_up(const struct resource_map *map, const struct sched_node *host)
{
    return !host->node || nodeset_has(map->up, host->index);
}
