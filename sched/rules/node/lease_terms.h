/* One live attempt: how the leader can know that a silent node's runs have stopped.
 *
 * A run that may be rerun has a lease, and its supervisor freezes it when that ends. Each answer
 * to a heartbeat renews the lease. That alone would freeze every job whenever the replicas are
 * down. So each node also has up to five witnesses, other nodes that are named in its record. An
 * agent that cannot reach a leader asks them, and extends its leases while a majority see no
 * leader either. A lease that has ended is never extended: only the leader's word thaws a run.
 *
 * With T for NODELOSTTIME, and the node last heard at 0:
 *
 *       0           3T/8        5T/8             T
 *       |------------|-----------|---------------|
 *       `--- the last lease -----'               the leader gives up the node's runs,
 *                    `- quiet ---'               if a majority of its witnesses were quiet
 *
 * A lease lasts T/2, and an earlier leader may have granted one for T/8 after it was deposed. So
 * by 5T/8 all have ended. An extension lasts T/4, and needs a majority. If a majority has told
 * the leader that they extended nobody's lease from 3T/8 to 5T/8, then at 5T/8 the node had no
 * lease of either kind. Its runs froze, and have stayed frozen.
 *
 * The witnesses and T are the node's terms, and change in two steps. The leader writes
 * `next_terms` and offers them with each lease. Until a heartbeat confirms them, it must satisfy
 * both the old and the new. */
#pragma once

#include "sched/model/draft.h"

/* Those that the node's agent is to go by, or NULL. */
static inline const Waka__LeaseTerms *lease_terms_of(const Waka__Node *record)
{
    return record->next_terms ?: record->terms;
}

/* Whether lease_terms_update() would write anything. */
bool lease_terms_are_due(const struct model *model, const struct node *node,
                         const Waka__Heartbeat *heartbeat);

/* Takes the agent's confirmation, and chooses new terms if the present ones are out of date. */
void lease_terms_update(struct draft *draft, const struct node *node,
                        const Waka__Heartbeat *heartbeat);

/* For a Lease: with the witnesses' addresses. May be NULL. */
Waka__LeaseTerms *lease_terms_offer(struct arena *arena, const struct model *model,
                                    const struct node *node);
