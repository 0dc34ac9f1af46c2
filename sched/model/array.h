/* Reading an array's record: its members' indices, their specs and statuses, and its progress.
 * Results are in the arena. */
#pragma once

#include "sched/model/job.h"
#include "sched/text/ranges.h"

/* docs/user/jobs.md states these. */
enum {
    ARRAY_RANGES_MAX = 10000, /* In any one of its sets. */
    ARRAY_QUEUED_MAX = 500,   /* Members that wait as jobs. */
    ARRAY_QUEUED_PER_USER_MAX = 20000,
    ARRAY_EXCEPTIONS_BYTES_MAX = 256 << 10,
    ARRAY_RERUN_MAX = 10000, /* Ended members that one request queues again. */
    ARRAY_PLAIN_IDS_MAX = 1000000,
    ARRAY_LIVE_MAX = 20000, /* All that are unfinished jobs: one entry can cancel them. */
};

/* Whether it is an array that has ended, and is kept after it has left the listings, so that its
 * failed members can be rerun. Never in format 1, which has no `attempts_max`. */
static inline bool array_is_kept(const Waka__JobStatus *status)
{
    return job_has_ended(status) && status->array && status->array->failed &&
           status->array->attempts_max;
}

static inline uint32_t array_index_at(const Waka__ArraySpec *array, uint32_t place)
{
    return place * array->step + array->offset;
}

/* The places of those members whose index is among `indices`; all, if that is NULL. */
const Waka__Ranges *array_places_of(struct arena *arena, const Waka__ArraySpec *array,
                                    const Waka__Ranges *indices);

/* As qsub's -t takes it: `1-9,12%4` or `1-99:2`. */
const char *array_text(struct arena *arena, const Waka__ArraySpec *array);

/* The plain id of the member at this place, in the array of that number; 0 if it has none. The last
 * member has the array's number, and the others have the numbers that follow it, in order. */
uint64_t array_plain_id(const Waka__ArraySpec *array, uint64_t number, uint32_t place);
/* The reverse: the member's packed id, or 0 if no member has that plain id. */
uint64_t array_member_of_plain_id(const Waka__ArraySpec *array, uint64_t number, uint64_t plain_id);

/* The description that the member at this place has been given by itself, or NULL. */
Waka__JobSpec *array_exception_at(const Waka__ArraySpec *array, uint32_t place);

/* A shallow copy of what the member at this place is made from. */
Waka__JobSpec array_member_spec(const Waka__JobSpec *spec, uint32_t place);

/* Fills in the status of a member that is pending, or was cancelled while it was. False for any
 * other index. */
bool array_unmade_status(const Waka__JobSpec *spec, const Waka__JobStatus *array, uint32_t index,
                         Waka__JobStatus *member);

/* The pending members that wait for their counterparts in other arrays; with `only_failed`, those
 * that wait in vain. */
Waka__Ranges *array_awaiting(struct arena *arena, const Waka__ArrayStatus *array, bool only_failed);

/* The pending members that no hold or counterpart of their own keeps back. */
Waka__Ranges *array_unheld(struct arena *arena, const Waka__ArrayStatus *array);

/* How many members are in each phase. All that have started and not ended count as running. */
void array_tally(const Waka__JobStatus *array, uint64_t counts[PHASES]);

/* Such as "4 running, 90 queued, 6 completed (1 failed)". */
const char *array_progress_text(struct arena *arena, const Waka__JobStatus *array);
