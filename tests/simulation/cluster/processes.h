/* A node's spool, and the supervised processes of its jobs. Both outlive the agent.
 *
 * A simulated script is two numbers: how many milliseconds it runs, and its exit status. */
#pragma once

#include "cmd/waka-agent/core/agent.h"
#include "tests/simulation/world/world.h"

struct spool {
    struct host *host;
    unsigned procs;
    GPtrArray *runs;
};

void spool_init(struct spool *spool, struct host *host, unsigned procs);
void spool_clear(struct spool *spool);

/* As in struct agent_io. */
void spool_record(struct spool *spool, struct run_id id);
void spool_start(struct spool *spool, const Waka__RunOrder *order, struct control lease);
void spool_control(struct spool *spool, struct run_id id, struct control control);
void spool_forget(struct spool *spool, struct run_id id);

/* Gives a new agent every recorded run. */
void spool_hand_over(struct spool *spool, struct agent *agent);

/* Tells the agent of the runs that have ended since it was last told. */
void spool_report(struct spool *spool, struct agent *agent);

/* Every process dies and leaves no result, as when the node reboots. */
void spool_lose_processes(struct spool *spool);
