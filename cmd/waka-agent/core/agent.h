/* The agent without its I/O: it keeps a connection to some replica, registers, holds a lease, runs
 * what it is ordered to, and relays users' requests.
 *
 * Tell it what happened, then call agent_step(). Events that are told before one step share one
 * sync and one report. */
#pragma once

#include "cmd/waka-agent/core/io.h"

enum {
    /* A replica that owes an answer and says nothing for this long is left. */
    AGENT_SILENCE_MS = 3000
};

/* Everything here, and the `io`, must outlive the agent. */
struct agent_setup {
    const char *const *replicas; /* Their addresses, for the log; ends with NULL. */
    unsigned first_replica;      /* Any number; it spreads agents over the replicas. */
    const Waka__Register *claim; /* NULL on a host that only submits. */
};

struct agent;

struct agent *agent_new(struct agent_setup setup, const struct agent_io *io);
void agent_free(struct agent *agent);

/* Does what is due, and returns when it must be called again at the latest, or NEVER_MS. */
int64_t agent_step(struct agent *agent);

/* For each recorded run, before the first step. agent_run_ended() must follow, now or later. */
void agent_adopt(struct agent *agent, struct run_id run);
void agent_run_ended(struct agent *agent, const Waka__RunReport *report);

/* What a health check has just found; empty if the node is well. */
void agent_set_health(struct agent *agent, const char *fault);

/* Replaces the list of the setup. The agent is connected to `replicas[current]`. */
void agent_set_replicas(struct agent *agent, const char *const *replicas, unsigned current);

/* The connection that `io->connect` began. It may close without having opened. */
void agent_link_opened(struct agent *agent);
void agent_link_closed(struct agent *agent, const char *reason);
void agent_receive(struct agent *agent, const Waka__Frame *frame);

/* Each request is answered once, perhaps before this returns, unless its client goes first. */
void agent_forward(struct agent *agent, void *client, const Waka__Caller *caller,
                   const Waka__Request *request);
void agent_client_gone(struct agent *agent, const void *client);
