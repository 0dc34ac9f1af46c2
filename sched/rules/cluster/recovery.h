/* Beginning a new incarnation from records that may be behind, and catching up with the nodes.
 *
 * No job starts until the operator releases the queue, and that waits until every node has said
 * what it has run and is running. docs/admin/recovery.md tells the whole story. */
#pragma once

#include "sched/model/draft.h"

/* For records that go as far as the entry `index`. Holds the queue and skips `id_gap` job ids. The
 * incarnation is taken from the clock, so that it rises even if one backup is restored twice. */
void recovery_begin(struct draft *draft, const char *source, uint64_t index, uint64_t id_gap,
                    const char *founder);
