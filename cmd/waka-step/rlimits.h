/* Limits on resources. The server needs many descriptors; tasks get the limits of their srun. */
#pragma once

#include "step.pb-c.h"

void rlimits_raise_own(void);

/* Between a task's fork and its exec. */
void rlimits_set_for_task(const Waka__StepCommand *command);
