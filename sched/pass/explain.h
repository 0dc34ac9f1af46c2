/* The pass's verdicts in words. What is returned lives in the arena. */
#pragma once

#include "sched/pass/pass.h"

Waka__Waiting *describe_waiting(const struct pass *pass, const struct sched_job *sched_job,
                                struct arena *arena);

/* Runs a pass and watches the job's turn. The job is queued. */
Waka__Explanation *explain_job(struct planner *planner, struct moment moment, uint64_t id,
                               struct arena *arena);

/* What a job like `spec`, which asks for one processor, could have now without delaying any
 * booking. Limits are left aside. `spec` is shared (proto/message.h). */
Waka__Openings *list_openings(struct pass *pass, const Waka__JobSpec *spec, struct arena *arena);

Waka__Agenda *list_agenda(const struct pass *pass, const struct sched_node *host,
                          struct arena *arena);
