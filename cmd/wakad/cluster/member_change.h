/* The prepare stage of the requests that bear on the members: adding, removing or restarting a
 * replica, moving the lead, finalizing an upgrade, and revoking a replica's certificate.
 *
 * Whether these are safe depends on which replicas are up, and on their versions. A rule cannot
 * ask, so the leader polls them first and writes what it finds into the request. The rules are in
 * sched/rules/cluster/, and membership.h carries out what they decide. */
#pragma once

#include "cmd/wakad/replica.h"

void member_change_prepare(struct replica *replica, struct pending_request *pending);

/* The same if the request revokes a replica. Any other revocation needs no poll. */
void member_change_prepare_revocation(struct replica *replica, struct pending_request *pending);
