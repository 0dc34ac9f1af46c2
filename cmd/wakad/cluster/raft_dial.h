/* Opens the TLS connections on which Raft sends its messages to the other replicas. */
#pragma once

#include "proto/link/link.h"
#include "raft/replication.h"

struct replica;

void raft_dial_connect(struct replica *replica, struct replication_dial *dial, uint64_t replica_id,
                       const char *address);

/* Ends every connection. */
void raft_dial_close(struct replica *replica);
