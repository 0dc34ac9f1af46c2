/* The pass's verdicts in words. What is returned lives in the arena. */
#pragma once

#include "sched/pass/pass.h"
#include "sched/pass/planner.h"

Waka__Waiting *explain_waiting(const struct pass *pass, const struct sched_job *job,
                               struct arena *arena);

/* Runs a pass and watches the job's turn. The job is queued. */
Waka__Explanation *explain_job(struct planner *planner, struct moment moment, uint64_t id,
                               struct arena *arena);
