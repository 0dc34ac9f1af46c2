/* The list of certificates that this replica refuses, and tells its agents and clients to refuse:
 * those that have been revoked, and those of replicas that have left the cluster. */
#pragma once

struct replica;

/* Makes the list anew, passes it on, and ends every connection that has lost its standing. */
void revoked_update(struct replica *replica);

/* Updates it if a replica has left, which is partly Raft's state and so changes no row. */
void revoked_tick(struct replica *replica);
