/* Runs NODESUSPENDPROGRAM and NODERESUMEPROGRAM, on the leader, for the nodes that the log says are
 * powering down or up (sched/lifecycle/node_power.h). A new leader does not know what the last one
 * had run, so it runs them again. */
#pragma once

#include "cmd/wakad/replica.h"

/* Starts them for the nodes that are due. */
void power_programs_tick(struct replica *replica);

/* At the end of a term. Those that have begun run on. */
void power_programs_stop(struct replica *replica);
