/* Reports which replicas and hosts are behind while the cluster's certificate authority is being
 * replaced, for `waka cluster status`. */
#pragma once

#include "proto/arena.h"
#include "proto/link/link.h"
#include "sched/model/model.h"

/* Adds the replica's authorities and, while it trusts two, those of the hosts that are connected to
 * it. `links` are its accepted ones. */
void rotation_describe(const struct credentials *credentials, const GList *links,
                       struct arena *arena, Waka__Replica *self);

/* Once the replicas have described themselves: if any trusts two authorities, fills in the absent
 * nodes, and adds a warning to `self` for whoever is behind. */
void rotation_check_cluster(const struct model *model, struct arena *arena,
                            Waka__ClusterStatus *status, Waka__Replica *self);

/* Adds a formatted warning to a replica's description. */
#define add_warning(arena, replica, ...)                                                           \
    arena_append(arena, replica, warnings, arena_printf(arena, __VA_ARGS__))
