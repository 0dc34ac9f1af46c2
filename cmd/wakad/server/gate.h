/* What a replica makes of the certificates and tokens that are shown to it. */
#pragma once

#include "proto/arena.h"
#include "proto/link.h"

struct replica;

/* Fails if the token of the admitted link has been revoked. */
bool gate_check(void *replica, const struct link *link, GError **error);

/* Adds this replica's certificate, and those of its agents, where they are near their ends,
 * and what is left to do in a rotation of the authority. */
void gate_add_warnings(const struct replica *replica, struct arena *arena, Waka__Replica *self);

/* The first among the agents that are connected; 0 if there is none. */
int64_t gate_agents_expire_s(const struct replica *replica);
