/* Joining with a token, while the authority's key stays with the operator.
 *
 * `waka invite` makes each host's key and certificate, seals them under a random secret, and leaves
 * them with the cluster. The join token is that secret, the authority's certificate, and a signed
 * token that is good only for fetching. `waka join` shows the signed part, gets its host's sealed
 * folder, and opens it. The cluster hands each out once, and never learns the secret.
 *
 * A row is kept until its token expires, so that a second try can be told why it fails. */
#pragma once

#include "sched/model/call.h"

enum {
    INVITATIONS_PER_REQUEST_MAX = 250
};

/* The rules. */
bool invitations_store(struct call *call, GError **error);
bool invitations_hand_out(struct call *call, GError **error);

/* Refuses all but joining to the bearer of a join token. */
bool invitations_check_caller(const Waka__Caller *caller, const Waka__Request *request,
                              GError **error);
