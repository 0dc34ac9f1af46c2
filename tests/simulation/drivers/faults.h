/* What goes wrong, and the operator's changes to the members. Each seed draws which kinds it has
 * and how often, as a fault that is always there hides those that need a calm. */
#pragma once

#include <stdint.h>

void faults_start(unsigned replica_count, unsigned node_count, int64_t until_ms);

/* Ends every fault, except that replicas which were destroyed stay so. */
void faults_heal(void);
