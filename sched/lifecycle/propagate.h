/* What follows from changes to jobs: arrays count their members and make more, and jobs that
 * waited for others are released or ended.
 *
 * Whoever starts or ends a job need not know of either, as this reads the draft. It runs after
 * each request and before an entry is sealed, so a change and its consequences commit together.
 * What does not fit in the entry is left to an alarm. */
#pragma once

#include "sched/model/draft.h"

void jobs_settle(struct draft *draft);
