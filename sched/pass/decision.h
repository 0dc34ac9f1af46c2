/* Recording that a job gets the placement in pass->placement: on the map, under its limits, and in
 * its verdict. */
#pragma once

#include "sched/pass/pass.h"

void decision_start(struct pass *pass, struct sched_job *job);
void decision_book(struct pass *pass, struct sched_job *job, int64_t start_s);

/* For a place that is kept in another way. The caller sets the verdict's reason. */
void decision_hold_place(struct pass *pass, struct sched_job *job, enum allocation_kind kind,
                         struct span span);
