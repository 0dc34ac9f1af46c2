/* Whether a job that has just started took a credential over a hard limit. It adds up the running
 * jobs afresh, and shares no code with sched/policy. */
#pragma once

#include "sched/model/model.h"

/* Covers the limits on running jobs but MAXPE, and the slots of quota sets. */
bool check_limits(const struct model *model, const struct job *job, int64_t now_s, GError **error);
