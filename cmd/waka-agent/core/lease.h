/* The agent's half of the lease on its runs: renewing it by heartbeats, extending it by witnesses,
 * and being a witness to others. sched/rules/node/lease_terms.h describes the whole. */
#pragma once

#include "cmd/waka-agent/core/runs.h"

struct lease;

/* `terms` are those that the last agent kept, or NULL. Borrows `runs`. */
struct lease *lease_new(const struct agent_io *io, struct run_table *runs,
                        const Waka__LeaseTerms *terms);
void lease_free(struct lease *lease);

/* The heartbeat to send now. It points into the lease. */
Waka__Heartbeat lease_heartbeat(const struct lease *lease);

/* Takes the answer to a heartbeat that was sent at `sent_ms`. The runs must be those that the
 * leader meant, since this thaws them. */
void lease_renew(struct lease *lease, const Waka__Lease *granted, int64_t sent_ms);

/* Asks the witnesses if that is due. Returns when to call it again, or NEVER_MS. */
int64_t lease_step(struct lease *lease);
void lease_hear_witness(struct lease *lease, const char *name, const Waka__WitnessQuery *answer);

/* As a witness: whether this agent sees no leader. Saying so is remembered, and told to the leader.
 */
bool lease_testify(struct lease *lease);
