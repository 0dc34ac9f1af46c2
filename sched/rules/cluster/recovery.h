/* Beginning a new incarnation from records that may be behind, and catching up with the nodes.
 *
 * No job starts until the operator releases the queue, and that waits until every node has said
 * what it has run and is running. docs/recovery.md tells the whole story. */
#pragma once

#include "sched/model/draft.h"

/* For records that go as far as the entry `index`. Holds the queue and skips `id_gap` job ids. The
 * incarnation is taken from the clock, so that it rises even if one backup is restored twice. */
void recovery_begin(struct draft *draft, const char *source, uint64_t index, uint64_t id_gap,
                    const char *founder);

/* Whether the node, whose record may be NULL, has yet to say what it runs in this incarnation. */
bool recovery_needs_inventory(const struct model *model, const Waka__Node *record);

/* Whether the release of the queue waits for it. Until then its silence does not make it lost. */
bool recovery_awaits(const struct model *model, const Waka__Node *record);

/* Makes the records agree with what the node holds. A run that is not adopted is left out of the
 * node's orders, so its agent kills it. */
void recovery_adopt(struct draft *draft, const char *node_name, const Waka__Inventory *inventory);

/* Takes the results of runs that the node remembers and the records lack. Doing it twice is
 * harmless, since no job leaves the queue while that is held. */
void recovery_learn(struct draft *draft, const char *node_name, const Waka__FinishedRuns *runs);
