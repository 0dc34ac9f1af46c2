/* An array's members. An array is one record, and its members are made into jobs a few at a time,
 * as those before them start; the rest are ranges of numbers in its status. These functions act on
 * members whether or not they are made. `places` chooses members, by their index divided by the
 * array's step. Those that have ended are passed over. */
#pragma once

#include "sched/model/array.h"
#include "sched/model/draft.h"

/* The status of a job, or of a member that is not made, for which it uses `scratch`. NULL if there
 * is neither. */
const Waka__JobStatus *jobs_status_of(const struct model *model, uint64_t id,
                                      Waka__JobStatus *scratch);

/* Replaces the variables in output paths that stand for the job's id and index. */
void spec_expand_paths(struct arena *arena, Waka__JobSpec *spec, uint64_t id, const char *cluster);

/* Brings the counts of a member's array up to date. */
void members_count(struct draft *draft, struct transition transition);
/* Makes as many as there is room for, or ends the array if all have ended. The counts must be up
 * to date. */
void members_advance(struct draft *draft, const struct job *array);

/* Of struct job: the chosen members that are unfinished jobs. */
GPtrArray *members_live(const struct model *model, const struct job *array,
                        const Waka__Ranges *places);
/* Makes those that are queued, and have not run since they were made, pending again. */
void members_unmake(struct draft *draft, const struct job *array, const Waka__Ranges *places);
void members_cancel(struct draft *draft, const struct job *array, const Waka__Ranges *places,
                    int64_t grace_s, const char *note);
void members_change_holds(struct draft *draft, const struct job *array, const Waka__Ranges *places,
                          uint32_t added, uint32_t lifted);
/* Makes members pending again, all of which have ended and not succeeded. The array may have ended
 * too. `places` are those of the indices in `asked`. */
void members_rerun(struct draft *draft, const struct job *array, const Waka__Ranges *places,
                   const Waka__RerunMembers *asked);
/* The holds that any of them is under. */
uint32_t members_holds(const struct model *model, const struct job *array,
                       const Waka__Ranges *places);
