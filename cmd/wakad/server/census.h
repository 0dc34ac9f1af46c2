/* `waka cluster status`: asks every other member to describe itself. It needs no quorum, since it
 * is wanted most when there is none. */
#pragma once

#include "cmd/wakad/ticket.h"
#include "proto/link.h"

/* Answers `ticket` with `known`, in which each replica that is "unreachable" is replaced by what it
 * says of itself, if it does so within a second. */
void census_take(uv_loop_t *loop, const struct credentials *credentials,
                 const Waka__ClusterStatus *known, struct ticket *ticket);
