/* Dependencies and start times. Both keep a job out of the queue as a hold does. This decides when
 * a wait is over, or can never be; wait_rows.h stores who waits for what. */
#pragma once

#include "sched/model/draft.h"

/* Has a queued job or an array wait for its start time, and for its conditions from the index
 * `first_new` on. A condition that can never be met ends it, unless it `keeps_waiting`. */
void waits_begin(struct draft *draft, const struct job *job, size_t first_new);

/* Looks again at the conditions that name the jobs from `first_id` to `last_id`, which all have
 * the same number. */
void waits_review(struct draft *draft, uint64_t first_id, uint64_t last_id);
void waits_review_members(struct draft *draft, uint64_t number);
