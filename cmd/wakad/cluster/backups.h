/* Serves backups: a snapshot of the store, read slice by slice off the loop while entries go on
 * being applied. Memory use does not grow with the size of the state. */
#pragma once

#include <uv.h>

#include "cmd/lib/state/pending_request.h"
#include "cmd/lib/state/state.h"

struct replica;

/* Those that are under way end with the replica's arena, before the store is closed. */
void backups_start(struct replica *replica);

/* Begins a backup, or sends its next slice. */
void backups_answer(struct replica *replica, struct pending_request *pending);

/* Call now and then. It ends abandoned backups, whose snapshots would make LMDB's file grow. */
void backups_tick(struct replica *replica);
