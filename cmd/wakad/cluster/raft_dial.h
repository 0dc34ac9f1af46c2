/* Opens the TLS connections on which Raft sends its messages to the other replicas. */
#pragma once

#include "proto/link/link.h"
#include "raft/replication.h"

struct raft_dial;

struct raft_dial *raft_dial_new(uv_loop_t *loop, const struct credentials *credentials);
void raft_dial_connect(struct raft_dial *raft_dial, struct replication_dial *dial,
                       uint64_t replica_id, const char *address, const char *own_address);

/* Ends every connection. Free it when the loop has ended. */
void raft_dial_close(struct raft_dial *raft_dial);
void raft_dial_free(struct raft_dial *raft_dial);
