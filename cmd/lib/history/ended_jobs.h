/* Each job in the history, by its id and by its plain id: how it ended, for dependencies on jobs
 * that have left the queue; and which entries tell of it, so that a query need not read the others.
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

struct entry_span {
    uint64_t first, last;
};

/* Of struct entry_span, by their beginnings; they may overlap. No entry outside them tells of these
 * jobs or of their members. With no ids, it has every entry. */
GArray *ended_jobs_spans(struct store *store, const uint64_t *ids, size_t count);
