/* What a replica makes of the certificates and tokens that are shown to it. */
#pragma once

#include "proto/arena.h"
#include "proto/link/link.h"

struct replica;

/* Fails if the token of the admitted link has been revoked. */
bool auth_check(void *replica, const struct link *link, GError **error);

/* Adds what the replica's certificate and authorities are. Warns of its files if they do not belong
 * together, and of its own and its agents' certificates where they are near their ends. */
void auth_describe(const struct replica *replica, struct arena *arena, Waka__Replica *self);

/* After a poll: counts revoked replicas as unreachable, and warns of them and of whoever is
 * behind in a rotation of the authority. */
void auth_judge(const struct replica *replica, struct arena *arena, Waka__ClusterStatus *status);

/* The first among the agents that are connected; 0 if there is none. */
int64_t auth_agents_expire_s(const struct replica *replica);
