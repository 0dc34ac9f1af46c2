/* Turning a pass's verdicts into a plan: the actions that commit.c is to write. */
#pragma once

#include "sched/pass/pass.h"

/* To unref (message.h); NULL if there is nothing to do. */
const Waka__Plan *plan_of_pass(const struct pass *pass);

/* The action that starts or resumes the job of a tentative running allocation. */
Waka__Action *plan_start_action(const struct resource_map *map, const struct allocation *allocation,
                                struct arena *arena);
