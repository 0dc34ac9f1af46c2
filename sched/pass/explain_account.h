/* What `waka why` says of a job's account: its cost, its own nodes, and its place in the tree. */
#pragma once

#include "sched/pass/pass.h"

/* `explanation` has its reason already. */
void explain_account(const struct pass *pass, const struct sched_job *job,
                     Waka__Explanation *explanation, struct arena *arena);
