/* The runs of this node, kept in step with its Orders.
 *
 * A run is recorded before it starts and forgotten only when Orders no longer list it, which is
 * after its result was committed. So whenever Orders name a run that is not here, it has never
 * started, and no run starts twice. */
#pragma once

#include "cmd/waka-agent/core/io.h"
#include "proto/arena.h"

struct roster;

struct roster *roster_open(const struct agent_io *io);
void roster_close(struct roster *roster);

/* A run that an earlier agent recorded. It counts as running until roster_ended(). */
void roster_adopt(struct roster *roster, struct run_id id);
void roster_ended(struct roster *roster, const Waka__RunReport *report);

/* Stops, suspends, resumes and forgets at once; new runs wait for roster_start(). */
void roster_obey(struct roster *roster, const Waka__Orders *orders);

/* Starts the waiting runs, none of them at or after `lease_ends_ms`. */
void roster_start(struct roster *roster, int64_t lease_ends_ms);

/* The results that were not yet taken since the last roster_disconnect(), or NULL. */
Waka__ReportRuns *roster_take_reports(struct roster *roster, struct arena *arena);

/* Orders that were not acted on may be out of date now, and reports may not have arrived. */
void roster_disconnect(struct roster *roster);
