/* The agent's logic, without its I/O. It keeps a connection to some replica, registers the node,
 * starts and stops runs as it is told, and forwards users' requests.
 *
 *   A job starts on a node like this:
 *     1. The replica sends a RunList: all that should be on this node, as of a committed entry.
 *     2. runs.c compares it with what is here. A new run is recorded in the spool, with a sync.
 *     3. launch.c describes the run, and supervisors.c starts a supervisor for it.
 *     4. When the supervisor has ended, its result is reported until the leader commits it.
 *     5. The next RunList leaves the run out, and its record is removed.
 *
 * Runs start only under a lease: a recent answer from the leader that it counts this node alive.
 * The lease ends before the leader could declare the node lost and start its jobs elsewhere. Runs
 * that may be rerun also freeze without one (lease.h).
 *
 * Tell the agent what happened, then call agent_step(). Events that are told before one step
 * share one sync and one report. */
#pragma once

#include "cmd/waka-agent/core/io.h"

enum {
    /* A replica that owes an answer and says nothing for this long is left. */
    AGENT_SILENCE_MS = 3000
};

/* Everything here, and the `io`, must outlive the agent. */
struct agent_setup {
    const char *const *replicas;   /* Their addresses, for the log; ends with NULL. */
    unsigned first_replica;        /* Any number; it spreads agents over the replicas. */
    const Waka__Register *claim;   /* NULL on a host that only submits. */
    const Waka__LeaseTerms *terms; /* What the last agent kept, or NULL. They are copied. */
};

struct agent;

struct agent *agent_new(struct agent_setup setup, const struct agent_io *io);
void agent_free(struct agent *agent);

/* Does what is due, and returns when it must be called again at the latest, or NEVER_MS. */
int64_t agent_step(struct agent *agent);

/* For each recorded run, before the first step. agent_run_ended() must follow, now or later. */
void agent_adopt(struct agent *agent, struct run_id run);
void agent_run_ended(struct agent *agent, const Waka__RunReport *report);

/* Its prologue has passed. This may be told often, and for a run that is gone. */
void agent_run_prepared(struct agent *agent, struct run_id run);

/* It may have new records of steps. */
void agent_run_has_steps(struct agent *agent, struct run_id run);

/* What it uses now. That goes to the leader with a later heartbeat. */
void agent_run_measured(struct agent *agent, const Waka__RunSample *sample);

/* Before the first step, if there is a health check: no run starts until agent_set_health(). */
void agent_await_health(struct agent *agent);

/* What the awaited check found, if none has passed since; else NULL. Starts are then to fail. */
const char *agent_first_fault(const struct agent *agent);

/* What a health check has just found; empty if the node is well. */
void agent_set_health(struct agent *agent, const char *fault);

void agent_reboot_failed(struct agent *agent, const char *fault);

/* Replaces the list of the setup. The agent is connected to `replicas[current]`. */
void agent_set_replicas(struct agent *agent, const char *const *replicas, unsigned current);

/* The connection that `io->connect` began. It may close without having opened. */
void agent_link_opened(struct agent *agent);
void agent_link_closed(struct agent *agent, const char *reason);
void agent_receive(struct agent *agent, const Waka__Frame *frame);

/* The answer to `io->ask_witness`; and this agent's own to another node, which is whether it sees
 * no leader. */
void agent_witness_answered(struct agent *agent, const char *name,
                            const Waka__WitnessQuery *answer);
bool agent_testify(struct agent *agent);

/* Each request is answered once, perhaps before this returns, unless its client goes first. */
void agent_forward(struct agent *agent, void *client, const Waka__Caller *caller,
                   const Waka__Request *request);
void agent_client_gone(struct agent *agent, const void *client);
