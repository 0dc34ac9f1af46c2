/* What each credential has used, by fairshare window, as replicated rows.
 *
 * The rows hold the stretches of running that are over. The one under way is worked out from the
 * job's status whenever it is wanted, so nothing is written while a job just runs. */
#pragma once

#include "sched/model/draft.h"

/* Records the job's present stretch of running, up to the draft's moment. Call it just BEFORE
 * putting the status that ends the run or suspends it. It does nothing for a job that is not
 * running, or without an FSPOLICY. Whoever resumes a job sets JobStatus.resumed_s. */
void usage_charge(struct draft *draft, const struct job *job);
