/* Moves the times in jobs and reservations, after clock_log.h has found that they were wrong.
 *
 * A time that records something, such as a job's start, simply moves. A time that somebody asked
 * for, such as a reservation's start, moves only if it was so near to the wrong present that it
 * cannot have been a date from a calendar. */
#pragma once

#include "sched/model/draft.h"

/* Does as much as fits in the draft, and notes in `redating` how far it came. Times from
 * `right_since_s` to the present are new, and stay. True when all is done. */
bool redate_some(struct draft *draft, Waka__Redating *redating, int64_t right_since_s);
