/* The record of the steps in the cluster's time, from which wrong dates are corrected afterwards.
 *
 * When most replicas' clocks are wrong alike, nothing can tell, and entries get wrong dates. But
 * the order of the log is true, and the clocks are put right in the end. So the leader notes the
 * time in an entry at least once a minute, and records a *step* wherever two notes are over ten
 * minutes apart, either way. A step forward may be mere downtime. A step back proves a wrong clock.
 *
 * Steps that cancel out, like brackets, enclose entries that were dated wrongly, and the size of
 * the step back says by how much:
 *
 *     after entry   from              to                 correction of the entries that follow
 *         900       2026-03-02 09:00  2026-03-02 13:00   none: this was downtime
 *        1500       2026-03-30 10:00  2028-03-30 10:05   -731 days
 *        1800       2028-03-30 16:00  2026-03-30 16:00   none
 *
 * Clocks that were behind give the step back first. A step back that nothing cancels corrects
 * nothing, except that no entry is dated after one that follows it. Every new step has all the
 * corrections worked out again, on the assumption that the present is right.
 *
 * History is corrected as it is read. Jobs and reservations are rewritten, by redate.h. */
#pragma once

#include "sched/model/draft.h"

enum {
    CLOCK_NOTE_INTERVAL_S = 60
};

/* A message to unref. It is empty before format 2. */
const Waka__ClockLog *clock_log_read(struct blob_reader blobs);

/* Notes the draft's time, and moves some stored times if a step calls for that. It must come first
 * in the draft, whose entry follows the one at `last_index`. True if there are more to move. */
bool clock_log_update(struct draft *draft, uint64_t last_index);

/* How much of the time from `since_s` to `now_s` was stepped over, and so may never have passed. */
int64_t clock_log_skipped_s(const Waka__ClockLog *log, int64_t since_s, int64_t now_s);

/* The true date of the entry at `index`, which is dated `time_s`. */
int64_t clock_log_entry_date(const Waka__ClockLog *log, uint64_t index, int64_t time_s);

/* Corrects the dates of a run that was recorded by the entry at `index`. */
void clock_log_correct_run(const Waka__ClockLog *log, uint64_t index, Waka__PastRun *run);
