/* The runs that have finished here, kept for the day when the cluster is restored from records in
 * which they have not.
 *
 * The file `finished` in the spool holds FinishedRuns, each after its size in four bytes. At 32 MiB
 * it replaces `finished.old`. It is not synced, so a power cut may lose its end. */
#pragma once

#include "cmd/waka-agent/spool.h"

struct journal;

/* Cuts off what a crash has left of the last record. The spool must outlive it. */
struct journal *journal_open(const struct spool *spool, GError **error);
void journal_close(struct journal *journal);

bool journal_add(struct journal *journal, const Waka__FinishedRun *finished, GError **error);

/* The next page of those that were dropped after `known`, oldest first; empty at the end. `cursor`
 * begins as 0, and holds until the next journal_add(). */
Waka__FinishedRuns *journal_read(const struct journal *journal, struct arena *arena,
                                 const Waka__LogPosition *known, uint64_t *cursor);
