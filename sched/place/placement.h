/* A placement: how much a job or a reservation has on each of its hosts. It is the packed form of a
 * list of shares (Waka__Share), with a part for each pool of tokens in place of the share GLOBAL.
 */
#pragma once

#include "sched/place/resource_map.h"

struct allocation_part {
    struct sched_node *host;
    /* In an allocation: when bookings next leave the host no processor, or NEVER_S. */
    int64_t refilled_s;
    int32_t amount[]; /* One quantity for each of the map's kinds. */
};

typedef struct placement {
    char *bytes;
    unsigned count, room; /* In parts. */
    unsigned part_bytes;
} Placement;

static inline struct allocation_part *placement_part(const struct placement *placement,
                                                     unsigned index)
{
    return (void *)(placement->bytes + (size_t)index * placement->part_bytes);
}

#define for_each_part(name, placement)                                                             \
    for (struct allocation_part *name = (void *)(placement)->bytes,                                \
                                *name##_end = (placement)->count                                   \
                                                  ? placement_part(placement, (placement)->count)  \
                                                  : (name);                                        \
         (name) != name##_end; (name) = (void *)((char *)(name) + (placement)->part_bytes))

/* With no parts yet. */
struct placement placement_empty(const struct resource_map *map);
void placement_destroy(struct placement *placement);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Placement, placement_destroy)

/* A new part, of nothing. Adding may move the others. */
struct allocation_part *placement_add(struct placement *placement, struct sched_node *host);
void placement_add_all(struct placement *placement, const struct placement *more);

/* Shares on unknown nodes are left out. */
struct placement placement_of_shares(const struct resource_map *map, Waka__Share *const *shares,
                                     size_t count);
/* What a running or suspended job must be taken to hold. */
struct placement placement_of_job(const struct resource_map *map, const Waka__JobStatus *status);

/* Returns how many there are. They borrow from the map. */
size_t placement_to_shares(const struct resource_map *map, const struct placement *placement,
                           struct arena *arena, Waka__Share ***shares);
