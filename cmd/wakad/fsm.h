/* The state machine that Raft drives, on every replica. This is where a commit takes effect.
 *
 * A committed entry goes into the store and the model (cmd/lib/state/state.h), and each changed
 * record to those that follow the state: history, the agents, the scheduling threads and the
 * consistency check. At the end of the loop's turn the agents and threads are sent their news, and
 * the leader proposes its next entry. Snapshots are made and restored here too.
 *
 * An entry with a new configuration waits, with all the entries behind it, while a thread parses
 * that. Raft goes on meanwhile, so the replica only lags. The leader never has to wait, as it
 * parsed the configuration before it evaluated the request (config_change.h). */
#pragma once

#include "cmd/wakad/replica.h"

/* Makes those that follow the state, which must be open. */
void fsm_start(struct replica *replica);

/* For replication_open(). */
struct replication_machine fsm_callbacks(struct replica *replica);

/* Call every STORE_SYNC_INTERVAL_MS. It syncs the store, and does whatever goes by time. */
void fsm_tick(struct replica *replica);

/* Ends the term, if any. Free the rest when the loop has ended; the state stays open. */
void fsm_stop(struct replica *replica);
void fsm_free(struct replica *replica);
