/* Serves backups: a snapshot of the store, read slice by slice off the loop while entries go on
 * being applied. Memory use does not grow with the size of the state. */
#pragma once

#include <uv.h>

#include "cmd/lib/state/pending_request.h"
#include "cmd/lib/state/state.h"

struct backups;

struct replica;

struct backups *backups_new(uv_loop_t *loop, struct replica_state *state);

/* Call when the loop has ended, and before the store is closed. */
void backups_free(struct backups *backups);

/* Begins a backup, or sends its next slice. */
void backups_answer(struct replica *replica, struct pending_request *pending);

/* Call now and then. It ends abandoned backups, whose snapshots would make LMDB's file grow. */
void backups_tick(struct backups *backups);
