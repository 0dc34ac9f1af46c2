/* The records of steps, which the first node's server gives to the supervisor. */
#pragma once

#include "step.pb-c.h"

/* Each sends the record. The first returns it, as a message to unref. */
const Waka__StepRecord *record_begin(const Waka__StepSetup *setup, const Waka__StepLaunch *launch);
void record_end(const Waka__StepSetup *setup, Waka__StepRecord record);

void record_sort(Waka__StepRecord **records, size_t count);

/* The step's nodes, as in `n[1-4]`. To be freed. */
char *record_nodes(const Waka__StepSetup *setup, const Waka__StepLaunch *launch);
