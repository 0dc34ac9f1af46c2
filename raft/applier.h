/* libraft's state machine: passes commands to ours, and decides when to compact the log.
 *
 * libraft wants a snapshot at once, on the loop, as of its latest entry; a large state takes too
 * long for that. So an image is made ahead, off the loop, and the snapshot is that image followed
 * by the commands applied since:
 *
 *     image size, image, (index, envelope)...          numbers are 8 big-endian bytes
 *
 * libraft keeps its whole log in memory, so compaction goes by bytes and not by entries. */
#pragma once

#include <raft.h>

#include "raft/machine.h"

/* The log is compacted when it is this large, or as large as the last image if that is more. About
 * a quarter of this stays, for followers that are only a little behind. */
#define APPLIER_LOG_BYTES ((size_t)16 << 20)

struct applier *applier_new(const struct replication_machine *machine);
void applier_free(struct applier *applier);

/* Instead of APPLIER_LOG_BYTES. */
void applier_limit_log(struct applier *applier, size_t size_bytes);

/* For raft_init. Call applier_attach after that, and before raft_start. */
struct raft_fsm *applier_fsm(struct applier *applier);
void applier_attach(struct applier *applier, struct raft *raft);

/* If a snapshot is due, returns the machine's capture. The caller runs `snapshot_finish` on it,
 * where it likes, and gives the result to applier_offer, which takes the reference. */
void *applier_capture(struct applier *applier);
void applier_offer(struct applier *applier, GBytes *image);

/* Whether libraft is writing a snapshot of this replica's own. */
bool applier_is_writing(const struct applier *applier);
