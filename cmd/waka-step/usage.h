/* What tasks use. */
#pragma once

#include <sys/types.h>

#include "job.pb-c.h"

/* Adds the processor time of a running task and its descendants, and returns their resident size.
 * It reads only their own files in /proc, since a node may have hundreds of steps. */
uint64_t usage_measure(pid_t pid, Waka__StepUsage *sum);

/* `sum` may then borrow from `part`, which may be NULL. */
void usage_add(Waka__StepUsage *sum, const Waka__StepUsage *part);
