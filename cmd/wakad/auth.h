/* Checks tokens against the revocations, and reports on certificates for `waka cluster status`:
 * those that expire soon, are revoked, or are behind in a rotation. The TLS handshake is in
 * proto/link/. */
#pragma once

#include "proto/arena.h"
#include "proto/link/link.h"

struct replica;

/* Fails if the token of the admitted link has been revoked. */
bool auth_check(void *replica, const struct link *link, GError **error);

/* Any node may speak for a user while that user has a job on it. Returns the caller, to unref, with
 * the groups that the job was submitted with, whatever the node says; or fails. */
const Waka__Caller *auth_job_owner(void *replica, const char *node_name, const Waka__Caller *claim,
                                   GError **error);

/* Adds what the replica's certificate and authorities are. Warns of its files if they do not belong
 * together, and of its own and its agents' certificates where they are near their ends. */
void auth_describe(const struct replica *replica, struct arena *arena, Waka__Replica *self);

/* After a poll: counts revoked replicas as unreachable, and warns of them and of whoever is
 * behind in a rotation of the authority. */
void auth_check_cluster(const struct replica *replica, struct arena *arena,
                        Waka__ClusterStatus *status);

/* When the first certificate of a connected agent expires; 0 if there is none. */
int64_t auth_agents_expire_s(const struct replica *replica);
