/* What history says of a job's run (Waka__PastRun). All that is made here lives in the arena, and
 * borrows from the job and the model. A client has no model, and then gets no parent accounts. */
#pragma once

#include "proto/arena.h"
#include "sched/model/model.h"

enum {
    HISTORY_QUERY_JOBS_MAX = 1000
};

/* Whose job it is, and no run: for one that ends while it waits. */
Waka__PastRun *past_run_of_job(struct arena *arena, const struct model *model,
                               const struct job *job, int64_t now_s);

/* The job's current or last run as if it ended now, without its outcome, usage and charge. */
Waka__PastRun *past_run_so_far(struct arena *arena, const struct model *model,
                               const struct job *job, int64_t now_s);

/* Gives a run that has no parent accounts those that are above its account now. */
void past_run_add_parents(struct arena *arena, const struct config *config, Waka__PastRun *run);

/* By its user, group and accounts, but not by its job or dates. */
bool past_run_matches(const Waka__PastRun *run, const Waka__HistoryQuery *query);
