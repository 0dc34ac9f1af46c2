/* Backfill in an order other than the queue's. First fit needs none of this. */
#pragma once

#include "sched/pass/pass.h"

/* Starts those of pass->backfill that BACKFILLPOLICY chooses. */
void backfill_chosen(struct pass *pass);

/* Starts jobs that only a soft limit held back. */
void backfill_to_hard_limits(struct pass *pass);
