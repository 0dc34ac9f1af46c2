/* Replicas: wakad's own parts, put together as server.c does, on simulated hosts. */
#pragma once

#include "cmd/wakad/replica.h"
#include "tests/simulation/world/world.h"

/* Starts the founders. A replica that dies starts again after a while, until it is retired. */
void replicas_found(unsigned count);

/* Starts one that waits to be added. NULL if there is no host left. */
struct host *replicas_start_newcomer(void);

/* As with SIGTERM. */
void replica_terminate(struct host *host);

/* It dies, and never comes back. */
void replica_retire(struct host *host);
bool replica_is_retired(const struct host *host);

/* NULL unless it is up. */
struct replica *replica_on(const struct host *host);

/* A host that users and agents would know of; successive numbers give each in turn. */
struct host *replicas_choose(unsigned number);

/* One that believes that it leads, or else any. */
struct host *replicas_leader(void);

/* sessions.c */
void sessions_accept(struct host *host, struct link *link);
