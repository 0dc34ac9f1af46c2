/* Compute nodes: the agent's own core, over a simulated spool and network. */
#pragma once

#include "cmd/waka-agent/core/agent.h"
#include "tests/simulation/world/world.h"

/* Every node has the same. */
struct hardware {
    unsigned node_count, procs, memory_mb, gpus;
};

/* An agent that dies starts again after a while. `answer` takes the replies that agents relay. */
void nodes_start(struct hardware hardware, void (*answer)(void *client, const Waka__Reply *reply));

/* Its agent and its jobs die; and perhaps its spool is lost. */
void node_reboot(struct host *host, bool loses_spool);

/* NULL unless it is up. */
struct agent *agent_on(const struct host *host);

/* How many runs the spools hold. */
unsigned nodes_count_runs(void);

/* For good. */
void nodes_stop(void);
