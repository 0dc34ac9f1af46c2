/* Choosing a run's processors, from the topology and what other runs have.
 *
 * The least used come first: idle cores, then the free threads of cores that are partly used, then
 * what suspended runs have, and last what running ones have, where the cluster gives out more than
 * the machine has. Among those that are equally used, locality.h chooses. */
#pragma once

#include "cmd/waka-agent/hardware/topology.h"

/* What a run adds to the load of each of its threads. */
enum {
    LOAD_SUSPENDED = 1,
    LOAD_RUNNING = 1 << 12,
};

struct processor_request {
    unsigned count;
    bool of_cores;      /* Each comes with all of its threads. Otherwise it is one thread. */
    const GArray *near; /* Of int: memory nodes to be on, or else on the same socket as. */
};

/* `loads` is by place in the topology. Returns the places of the threads, as unsigned. */
GArray *processors_choose(const struct topology *topology, const unsigned *loads,
                          struct processor_request request);

/* How many processors on the memory node are not used at all. */
unsigned processors_free_on(const struct topology *topology, const unsigned *loads, bool of_cores,
                            int memory_node);
