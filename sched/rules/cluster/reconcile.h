/* Making restored records agree with what the nodes say that they run, and have run. */
#pragma once

#include "sched/model/draft.h"

/* Whether the node, whose record may be NULL, has yet to say what it runs in this incarnation. */
bool recovery_needs_inventory(const struct model *model, const Waka__Node *record);

/* Whether the release of the queue waits for it. Until then its silence does not make it lost. */
bool recovery_awaits(const struct model *model, const Waka__Node *record);

/* Makes the records agree with what the node holds. A run that is not adopted is left out of the
 * node's RunList, so its agent kills it. */
void recovery_adopt(struct draft *draft, const char *node_name, const Waka__Inventory *inventory);

/* Takes the results of runs that the node remembers and the records lack. Doing it twice is
 * harmless, since no job leaves the queue while that is held. */
void recovery_learn(struct draft *draft, const char *node_name, const Waka__FinishedRuns *runs);
