/* The runs on this node, kept in step with the RunList that the cluster sends.
 *
 * A run is recorded before it starts. It is forgotten only when the RunList no longer has it,
 * which is after its result was committed. So a run that is listed and is not here has never
 * started, and no run starts twice. */
#pragma once

#include "cmd/waka-agent/core/io.h"
#include "proto/arena.h"

struct run_table;

struct run_table *runs_open(const struct agent_io *io);
void runs_close(struct run_table *table);

/* A run that an earlier agent recorded. It counts as running until runs_ended(). */
void runs_adopt(struct run_table *table, struct run_id id);
void runs_ended(struct run_table *table, const Waka__RunReport *report);

/* Its prologue has passed. That is reported if the run's order asks. */
void runs_prepared(struct run_table *table, struct run_id id);

/* Its file of steps may have grown. */
void runs_have_steps(struct run_table *table, struct run_id id);

/* Keeps a copy. The second gives the latest of every run, or NULL if none is new. */
void runs_measured(struct run_table *table, const Waka__RunSample *sample);
Waka__RunSamples *runs_take_samples(struct run_table *table, struct arena *arena);

/* Stops, suspends, resumes and forgets at once; new runs wait for runs_start(). */
void runs_obey(struct run_table *table, const Waka__RunList *orders);

/* Starts the waiting runs, none of them at or after `lease_ends_ms`. */
void runs_start(struct run_table *table, int64_t lease_ends_ms);

/* The results, the prepared runs and a batch of the steps that were not yet taken since the last
 * runs_disconnect(), or NULL. Steps are taken again only if they have not been said to arrive. */
Waka__ReportRuns *runs_take_reports(struct run_table *table, struct arena *arena);
void runs_reports_arrived(struct run_table *table);

/* Orders that were not acted on may be out of date now, and reports may not have arrived. */
void runs_disconnect(struct run_table *table);

/* Tells the supervisors when their leases end, by CONTROL_LEASE or CONTROL_EXTEND. One that has
 * been told a time at most `slack_ms` earlier is spared. */
void runs_set_lease(struct run_table *table, enum control_verb verb, int64_t ends_ms,
                    int64_t slack_ms);

/* Whether any run may have a lease to extend. */
bool runs_have_lease(const struct run_table *table);
