/* Asks other replicas to describe themselves. It needs no quorum, since it is wanted most when
 * there is none. */
#pragma once

#include "proto/link/link.h"

/* May change `found`, which lasts for the call. */
typedef void peer_poll_done(void *data, Waka__ClusterStatus *found);

/* Gives `done` a copy of `known` in which each replica that is "unreachable" is filled in with what
 * it says of itself, if it does so within a second. One whose id is 0 may be any replica. With
 * nobody to ask, `done` is called before this returns. */
void peer_poll_take(uv_loop_t *loop, const struct credentials *credentials,
                    const Waka__ClusterStatus *known, peer_poll_done *done, void *data);
