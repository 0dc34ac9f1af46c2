/* The order of the queue: by priority, then as the job table has it. */
#pragma once

#include "sched/pass/pass.h"

/* Fills pass->order, and clears the verdicts. */
void order_queue(struct pass *pass);

/* For a job that is not queued. */
void order_give_priority(const struct pass *pass, struct sched_job *job);
