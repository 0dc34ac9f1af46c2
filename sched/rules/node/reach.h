/* The rules by which a job's owner reaches it on its nodes, to start tasks, read its output or see
 * what it uses. */
#pragma once

#include "sched/rules/dispatch.h"

/* For a run that was started on its first node alone: see sched/lifecycle/sisters.h. */
bool reach_spread(struct call *call, GError **error);

bool reach_grant(struct call *call, GError **error);

/* What it uses on each of them. */
bool reach_top(struct call *call, GError **error);
