/* Replicates commands, which are opaque bytes, through Raft on a libuv loop.
 *
 * This is the folder's public face. Below it, consensus.h queues requests for libraft and reports
 * who leads, apply.h passes committed commands on, and transport.h carries the messages.
 *
 * Everything runs on the loop's thread, except `snapshot_finish`. Requests are queued and reach
 * libraft before the loop next sleeps, so any function here may be called from any callback, and no
 * callback runs before the call that caused it has returned (but see replication_open).
 * SIGPIPE is ignored, and a failed write to the log ends the process: a restart recovers. */
#pragma once

#include <uv.h>

#include "raft/machine.h"

struct replication;
/* A request for a connection, which lives until it is answered. */
struct replication_dial;

struct replication_options {
    uv_loop_t *loop;
    /* For the log and snapshots alone; created if need be. The caller holds a lock on it. */
    const char *directory;
    uint64_t id;
    const char *address;
    /* The first voters, this one included. Used only if the directory is new. With none, this
     * replica waits for the leader of a running cluster to assign it a role. */
    const struct replication_member *members;
    size_t member_count;
    /* The machine has applied entries before. A new log would reuse their indexes, so is refused.
     */
    bool has_state;
    /* What replication_logged_index() has reached. A shorter log is refused. */
    uint64_t logged_index;
    /* The size at which the log is compacted; 0 for the usual one. */
    size_t log_bytes_max;
    struct replication_machine machine;
    /* Asks for an authenticated connection to a member, and gets `machine.data`. Answer each dial
     * once with replication_connected, at once or later, even after replication_close. */
    void (*connect)(void *data, struct replication_dial *dial, uint64_t id, const char *address);
};

/* Copies the options. Calls `restore` and `apply` for what is on disk before it returns; the rest
 * of the log follows as it is found to be committed. A lone member leads as soon as the loop runs.
 * After a failure the process should exit without running the loop. */
struct replication *replication_open(const struct replication_options *options, GError **error);

/* Fails what is unanswered, frees `replication`, then calls `closed` (unless NULL) with
 * `machine.data`. Until then, keep the loop running and the store open. */
void replication_close(struct replication *replication, void (*closed)(void *data));

/* Takes `fd`, a connected stream socket; -1 says that the attempt failed, and it will be repeated.
 */
void replication_connected(struct replication_dial *dial, int fd);

/* Takes `fd`, on which the authenticated member `id` will send. Close the other end as soon as the
 * member's connection ends: that is how followers notice a dead leader without a timeout.
 * Replies go to `address` if the member is not yet known here, as a new leader may not be. */
void replication_accept(struct replication *replication, uint64_t id, const char *address, int fd);

/* Copies `command`. Commands commit in the order of the calls, one at a time. */
void replication_propose(struct replication *replication, const void *command, size_t size,
                         replication_done *done, void *data);

/* Commits an empty entry, which `apply` does not see. Success shows that this replica led at some
 * time after the call, and has applied all that was committed before it. */
void replication_barrier(struct replication *replication, replication_done *done, void *data);

/* Once earlier requests are answered, hands the lead to member `id`, or with 0 to any that is up to
 * date. REPLICATION_OK if this replica no longer leads. */
void replication_transfer(struct replication *replication, uint64_t id, replication_done *done,
                          void *data);

/* Gives another member its next role, or with REPLICATION_ABSENT removes it. The caller must make
 * sure that a majority of the resulting voters is up. `done` gets no index. */
void replication_assign(struct replication *replication, const struct replication_member *member,
                        replication_done *done, void *data);

/* Entries up to this one are committed and on this replica's disk, so its log must keep them. */
uint64_t replication_logged_index(const struct replication *replication);

/* What `changed` last reported. */
struct replication_status replication_status(const struct replication *replication);

/* An array of struct replication_member, whose addresses are valid until the loop goes on. */
GArray *replication_members(const struct replication *replication);
