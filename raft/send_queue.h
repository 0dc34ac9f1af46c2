/* Bounds what waits to be sent to each member, however long it stays silent and however many old
 * answers it then sends: one copy of the snapshot, and some entries. Raft copes with lost messages,
 * so what does not fit is dropped. */
#pragma once

#include <raft.h>

struct send_queue;

/* Reads and sends by calling the functions of `real` on `io`. Both must outlive it. */
struct send_queue *send_queue_new(struct raft_io *io, const struct raft_io *real);
void send_queue_free(struct send_queue *send_queue); /* After raft_close. */

/* As raft_io's send, but `sent` is always called, perhaps at once. An InstallSnapshot comes empty,
 * and is filled from the disk; its sender frees the contents as usual. */
void send_queue_send(struct send_queue *send_queue, struct raft_io_send *request,
                     struct raft_message *message, raft_io_send_cb sent);
