/* A registry of kinds of resource, which gives each a place in the packed form (amount.h).
 *
 * The pass has one for the cluster, and a reservation has one for its task. Processors and memory
 * come first. Each base name follows, and right after it its types. A typed resource is counted
 * twice, under its type and under its base, so that one comparison for each kind says whether a
 * request fits, whether or not it names a type:
 *
 *                                        procs  memory  gpus  gpus:a100  gpus:h100
 *     a node with 2 a100 and 2 h100         64  512000     4          2          2
 *     a request for gpus:h100:2              1       0     2          0          2
 *     a request for gpus=3                   1       0     3          0          0
 *     the same, once it has been placed      1       0     3          2          1
 */
#pragma once

#include "sched/resource/amount.h"
#include "sched/resource/gres.h"

enum resource_unit {
    RESOURCE_PROCESSORS,
    RESOURCE_MEGABYTES,
    RESOURCE_COUNT,
};

enum resource_scope {
    RESOURCE_ON_NODES,
    RESOURCE_CLUSTER_WIDE,
};

struct resource_kind {
    const char *name; /* With its type. It is `name_length` long, and may not end there. */
    unsigned name_length;
    unsigned parent;     /* The place of its base; its own if it has no type. */
    unsigned type_count; /* How many of the kinds after it are its types. */
    enum resource_unit unit;
    enum resource_scope scope;
};

struct resource_kinds {
    struct resource_kind *items;
    unsigned count;
    bool has_types;
};

/* How many items a registry may need for so many calls of kinds_add(). */
#define KINDS_ROOM(names) (KIND_FIRST_GRES + 2 * (names))

/* Making one: begin, add names in any order and as often as they come, and finish. The registry
 * borrows the items and the names. */
struct resource_kinds kinds_begin(struct resource_kind *items);
void kinds_add(struct resource_kinds *kinds, const char *name, enum resource_scope scope);
void kinds_finish(struct resource_kinds *kinds);

/* The place of a generic resource, or -1. */
int kinds_find(const struct resource_kinds *kinds, const char *name);

/* False if the registry lacks one of the names. That one is left out, but for counting under its
 * base if it is a type. */
bool kinds_pack(const struct resource_kinds *kinds, const Waka__Resources *resources,
                int32_t *amount);
/* The result borrows the registry's names. */
Waka__Resources *kinds_unpack(const struct resource_kinds *kinds, const int32_t *amount,
                              struct arena *arena);

/* Such as "4 processors, 2gb of memory, 1 gpus:h100", or "" for nothing. `totals` is laid out like
 * a packed amount. Free the result. */
char *kinds_describe(const struct resource_kinds *kinds, const int64_t *totals);

/* Types on one node, whose capacity has each base name either all with types or all without. */

/* Lowers each base in `room` to the sum of its types. It can be higher where each type is in use
 * at another time, and then no one device is free all the while. */
void kinds_lower_bases(const struct resource_kinds *kinds, const int32_t *capacity, int32_t *room);
/* Raises each base in `amount` to the sum of its types. */
void kinds_raise_bases(const struct resource_kinds *kinds, int32_t *amount);

/* Gives types to what `taken` has of any type, out of `left`, in the registry's order. */
void kinds_choose_types(const struct resource_kinds *kinds, int32_t *taken, int32_t *left);
/* For a job that started before its node's types were declared or renamed, and so may hold any
 * device: counts what it has of no known type under each of the node's types. */
void kinds_assume_types(const struct resource_kinds *kinds, const int32_t *capacity, int32_t *held);
