/* Which of the node's processors and GPUs each run has. The cluster only counts them. The agent
 * picks them, and records its choice (run_records.h) for the next agent. */
#pragma once

#include "cmd/waka-agent/spool.h"

struct devices;

/* Numbers, with commas between. They last until the run is released. */
struct binding {
    const char *processors; /* Empty: the run is not bound. */
    const char *gpus;
};

struct devices *devices_new(bool binds);
void devices_free(struct devices *devices);

/* Where the cluster gives out more processors than the machine has, the least used are shared. */
struct binding devices_take(struct devices *devices, struct run_id run, const Waka__RunOrder *order,
                            const Waka__Resources *share);
/* For a binding that an earlier agent took. Returns its own copy. */
struct binding devices_hold(struct devices *devices, struct run_id run, struct binding binding);

/* A suspended run's processors are given to others, but only once none is free. */
void devices_set_suspended(struct devices *devices, struct run_id run, bool suspended);
void devices_release(struct devices *devices, struct run_id run);
