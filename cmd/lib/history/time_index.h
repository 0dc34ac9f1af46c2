/* Finding a time in a series of history.
 *
 * Times rise with the log, except where a wrong clock came or went. Those places are noted, and
 * between two of them a binary search works. */
#pragma once

#include "cmd/lib/history/series.h"
#include "sched/rules/clock/clock_log.h"

/* Notes such places among some of the rows that it has not looked at yet. */
void time_index_extend(struct store *store, enum local_table series);

/* An index, `after_index` or later, up to which every row after `after_index` is from before
 * `time_s`, by its corrected date. Not many more are, until the next of those places. */
uint64_t time_index_find(struct store *store, const Waka__ClockLog *clock_log,
                         enum local_table series, uint64_t after_index, int64_t time_s);
