/* Which of the node's processors and GPUs each run has. The cluster counts them; the agent picks
 * them, and keeps its choice in the inventory for the next agent. */
#pragma once

#include "cmd/waka-agent/spool.h"

struct seats;

/* Numbers, with commas between. They last until the run is released. */
struct seat {
    const char *processors; /* Empty: the run is not bound. */
    const char *gpus;
};

struct seats *seats_new(bool binds);
void seats_free(struct seats *seats);

/* Where the cluster gives out more processors than the machine has, the least used are shared. */
struct seat seats_take(struct seats *seats, struct run_id run, const Waka__Resources *share);
/* For a seat that an earlier agent took. Returns its own copy. */
struct seat seats_hold(struct seats *seats, struct run_id run, struct seat seat);

/* A suspended run's processors are given to others, but only once none is free. */
void seats_set_suspended(struct seats *seats, struct run_id run, bool suspended);
void seats_release(struct seats *seats, struct run_id run);
