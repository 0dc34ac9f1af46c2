/* Fills this replica's gaps in history from its peers, oldest first, and serves theirs.
 *
 * A gap is given up only when every other member has said that it lacks the same entries, as all do
 * in a cluster that was restored from a backup. */
#pragma once

#include "proto/arena.h"
#include "store/store.h"
#include "waka.pb-c.h"

struct replica;
struct catch_up;

struct catch_up *catch_up_new(struct replica *replica);

/* Call a few times a second. */
void catch_up_tick(struct catch_up *catch_up);

/* The rest goes with the replica's arena. */
void catch_up_close(struct catch_up *catch_up);

/* The other side. The result points into the arena and the store. */
Waka__Leaves *catch_up_serve(struct store *store, const Waka__FetchLeaves *asked,
                             struct arena *arena, GError **error);
