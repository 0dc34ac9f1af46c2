/* Which of the node's processors and GPUs each run has. The cluster counts them; the agent picks
 * them, and keeps its choice in the spool for the next agent. */
#pragma once

#include "cmd/waka-agent/spool.h"

struct seats;

/* Numbers, with commas between. They last until the run is released. */
struct seat {
    const char *processors; /* Empty: the run is not bound. */
    const char *gpus;
};

struct seats *seats_new(const struct spool *spool, bool binds);
void seats_free(struct seats *seats);

/* Where the cluster gives out more processors than the machine has, the least used are shared. */
bool seats_take(struct seats *seats, struct run_id run, const Waka__Resources *share,
                struct seat *seat, GError **error);
void seats_adopt(struct seats *seats, struct run_id run);

/* A suspended run's processors are given to others, but only once none is free. */
void seats_set_suspended(struct seats *seats, struct run_id run, bool suspended);
void seats_release(struct seats *seats, struct run_id run);
