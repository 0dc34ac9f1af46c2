/* Which certificates and tokens have been taken back. proto/auth/revocation.h says how that is
 * judged. A revocation is kept for good, since no clock can tell when it has nothing left to
 * refuse. */
#pragma once

#include "sched/model/call.h"
#include "token.pb-c.h"

/* Fails with STATUS_DENIED. */
bool revocations_check_token(const struct model *model, const Waka__Token *token, GError **error);

/* These add to a list, which borrows from the model. Put removed replicas first: the first that
 * has a name is the one that counts. */
void revocations_add_removed(struct arena *arena, Waka__Revocations *list, uint64_t replica_id);
void revocations_add_kind(struct arena *arena, Waka__Revocations *list, const struct model *model,
                          Waka__Revocation__Kind kind);

/* For a restore under a new authority, whose certificates and tokens follow none of them. */
void revocations_drop_all(struct draft *draft);

/* Whether its token names no user. Such a token is good only for `look_up`, `invite` and
 * `status`. */
static inline bool caller_is_authority(const Waka__Caller *caller)
{
    return caller->origin == ORIGIN(TOKEN) && !*caller->user;
}

/* Every certificate of the host so far. */
void revocations_revoke_host(struct call *call, const char *name);

/* Those of a replica's revocation; empty if it has none. */
const char *revocations_codes_of(const struct model *model, uint64_t replica_id);

/* Whether a revocation with these codes covers the certificate that a replica has described. */
bool revocations_cover_replica(const char *codes, const Waka__Replica *replica);

/* If so, the leader must first put what it finds of the replicas into the request. */
bool revokes_a_replica(const Waka__Request *request);

/* Adds an entry to `list`, and returns it. It borrows `name`. */
Waka__Revocation *revocations_add(struct arena *arena, Waka__Revocations *list,
                                  Waka__Revocation__Kind kind, const char *name);
