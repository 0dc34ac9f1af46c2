/* What a replica knows of itself and of the others, and the requests that ask for it. */
#pragma once

#include "cmd/wakad/server/census.h"
#include "cmd/wakad/ticket.h"
#include "proto/arena.h"
#include "raft/replication.h"

struct replica;

/* As this replica's log has it; the role is REPLICATION_ABSENT if it is not there. */
struct replication_member survey_member(const struct replica *replica, uint64_t id);

/* Whether it has been removed, and has left Raft. */
bool survey_has_left(const struct replica *replica, uint64_t id);

/* Adds a replica for a census to ask. */
Waka__Replica *survey_add(struct arena *arena, Waka__ClusterStatus *status, uint64_t id,
                          const char *address);

/* Takes a census of the members. */
void survey_take(struct replica *replica, census_done *done, void *data);

/* Both answer the ticket. */
void survey_status(struct replica *replica, struct ticket *ticket);
void survey_describe(struct replica *replica, struct ticket *ticket);

/* For a leader: puts what it finds into the ticket's request, which is a step or revokes a replica,
 * then has it evaluated. */
void survey_for_step(struct replica *replica, struct ticket *ticket);
