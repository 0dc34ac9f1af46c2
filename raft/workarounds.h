/* Works around faults of libraft 0.22.1. It wraps libraft's I/O callbacks, and corrects or drops
 * the messages that libraft would mishandle. workarounds.c describes each fault where it deals with
 * it. */
#pragma once

#include "raft/apply.h"
#include "raft/send_queue.h"

struct workarounds {
    struct apply *apply;
    /* Sees each answer of a follower's before libraft does. */
    void (*on_append_result)(void *data, raft_id id,
                             const struct raft_append_entries_result *result);
    void *data;

    /* What they stand in front of. */
    struct raft_io io;
    raft_io_tick_cb tick;
    raft_io_recv_cb receive;

    struct send_queue *send_queue;
};

/* Call between raft_init and raft_start, with the first three fields set. Takes over `raft->data`.
 * Free the send queue after raft_close. */
void workarounds_install(struct workarounds *workarounds, struct raft *raft);
