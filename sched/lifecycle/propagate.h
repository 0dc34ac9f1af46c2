/* What follows from changes to jobs: arrays count their members and make more, and jobs that
 * waited for others are released or ended.
 *
 * Whoever starts or ends a job need not know of either, as this reads the draft. It runs after
 * each request and before an entry is sealed, so a change and its consequences commit together.
 * What does not fit in the entry is left to an alarm. */
#pragma once

#include "sched/model/draft.h"

void jobs_settle(struct draft *draft);

/* The status of a job, or of a member that is not made, for which it uses `scratch`. NULL if there
 * is neither. */
const Waka__JobStatus *jobs_status_of(const struct model *model, uint64_t id,
                                      Waka__JobStatus *scratch);
