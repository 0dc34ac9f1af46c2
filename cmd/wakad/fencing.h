/* Runs NODEFENCEPROGRAM, on the leader, for each lost node whose jobs may still be running. */
#pragma once

#include "cmd/wakad/replica.h"

/* Starts it for the nodes that are due. */
void fencing_tick(struct replica *replica);

/* At the end of a term: no result is wanted any more. */
void fencing_stop(struct replica *replica);
