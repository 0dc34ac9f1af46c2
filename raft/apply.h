/* libraft's state machine: passes commands to ours, and decides when to compact the log.
 *
 * libraft wants a snapshot at once, on the loop, as of its latest entry; a large state takes too
 * long for that. So an image is made ahead, off the loop, and the snapshot is that image followed
 * by the commands applied since:
 *
 *     image size, image, (index, encoded entry)...     numbers are 8 big-endian bytes
 *
 * libraft keeps its whole log in memory, so compaction goes by bytes and not by entries. */
#pragma once

#include <raft.h>

#include "raft/machine.h"

/* The log is compacted when it is this large, or as large as the last image if that is more. About
 * a quarter of this stays, for followers that are only a little behind. */
#define APPLY_LOG_BYTES ((size_t)16 << 20)

/* A `log_bytes_max` of 0 stands for APPLY_LOG_BYTES. */
struct apply *apply_new(const struct replication_machine *machine, size_t log_bytes_max);
void apply_free(struct apply *apply);

/* For raft_init. Call apply_attach after that, and before raft_start. */
struct raft_fsm *apply_fsm(struct apply *apply);
void apply_attach(struct apply *apply, struct raft *raft);

/* If a snapshot is due, returns the machine's capture. The caller runs `snapshot_finish` on it,
 * where it likes, and gives the result to apply_offer, which takes the reference. */
void *apply_capture(struct apply *apply);
void apply_offer(struct apply *apply, GBytes *image);

/* Whether libraft is writing a snapshot of this replica's own. */
bool apply_is_writing(const struct apply *apply);
