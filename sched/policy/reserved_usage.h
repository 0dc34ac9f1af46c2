/* The reservations that users book for themselves count against their MAXPROC, used or not. A job
 * that names one is therefore not counted again. */
#pragma once

#include "sched/policy/demand.h"

void reserved_usage_charge(struct policy *policy);

/* For a job that names a reservation: whether that is counted under this limit in its place. */
bool reserved_usage_covers(const struct applied_limit *applied, const struct job_demand *demand);
