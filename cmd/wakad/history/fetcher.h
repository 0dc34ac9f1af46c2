/* Fills this replica's gaps in history from its peers, oldest first, and serves theirs.
 *
 * A gap is given up only when every other member has said that it lacks the same entries, as all do
 * in a cluster that was restored from a backup. */
#pragma once

#include "proto/arena.h"
#include "store/store.h"
#include "waka.pb-c.h"

struct replica;
struct fetcher;

struct fetcher *fetcher_new(struct replica *replica);

/* Call a few times a second. */
void fetcher_tick(struct fetcher *fetcher);

/* Free the fetcher when the loop has ended. */
void fetcher_close(struct fetcher *fetcher);
void fetcher_free(struct fetcher *fetcher);

/* The other side. The result points into the arena and the store. */
Waka__Leaves *fetcher_serve(struct store *store, const Waka__FetchLeaves *asked,
                            struct arena *arena, GError **error);
