/* How each job in the history ended, by its id, for dependencies on jobs that have left the queue.
 *
 * It is an index to the series of runs, which it follows. So it also takes in what was fetched from
 * a peer, restored from a backup, or recorded before an upgrade. */
#pragma once

#include "job.pb-c.h"
#include "store/store.h"

/* Each does a bounded amount. The first stops at a gap, and once it has read `bytes_max`. */
void ended_jobs_extend(struct store *store, size_t bytes_max);
void ended_jobs_trim(struct store *store);

/* A message to unref, or NULL. Only an array has a spec, with nothing but its members' places. */
const Waka__Job *ended_jobs_find(struct store *store, uint64_t id);
