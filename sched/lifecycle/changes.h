/* Changes to jobs that both requests and jobs_settle() make. Private to this folder. */
#pragma once

#include "proto/arena.h"
#include "proto/error.h"
#include "sched/lifecycle/propagate.h"
#include "sched/model/array.h"

/* hold_and_end.c */

/* Also keeps the account of time on hold. */
void status_set_holds(Waka__JobStatus *status, uint32_t holds, int64_t now_s);

/* Orders a running or suspended job to end. Copies `stop`. */
void job_stop(struct draft *draft, const struct job *job, Waka__Stop stop, const char *note);

/* Ends a job in any unfinished state but that of an array. */
void job_cancel(struct draft *draft, const struct job *job, int64_t grace_s, const char *note);

/* A release also ends a deferral. */
void job_hold(struct draft *draft, const struct job *job, uint32_t holds);
void job_release(struct draft *draft, const struct job *job, uint32_t holds);

/* array_members.c. `places` chooses members; those that have ended are passed over. */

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
/* Makes those that are queued and have never run pending again. */
void members_unmake(struct draft *draft, const struct job *array, const Waka__Ranges *places);
void members_cancel(struct draft *draft, const struct job *array, const Waka__Ranges *places,
                    int64_t grace_s, const char *note);
void members_change_holds(struct draft *draft, const struct job *array, const Waka__Ranges *places,
                          uint32_t added, uint32_t lifted);
/* The holds that any of them is under. */
uint32_t members_holds(const struct model *model, const struct job *array,
                       const Waka__Ranges *places);

/* dependency_waits.c: dependencies and start times. */

/* Has a queued job or an array wait for its start time, and for its conditions from the index
 * `first_new` on. A condition that can never be met ends it. */
void waits_begin(struct draft *draft, const struct job *job, size_t first_new);
/* Forgets all that it waits for. */
void waits_drop(struct draft *draft, const struct job *job);
bool waits_is_unmet(const struct model *model, const struct job *job, uint32_t condition);
/* For a job that need not be in the model, and has a spec only if it is an array. */
bool waits_is_met_by(const Waka__Condition *condition, const struct job *job);

/* Looks again at the conditions that name the jobs from `first_id` to `last_id`, which all have
 * the same number. */
void waits_review(struct draft *draft, uint64_t first_id, uint64_t last_id);
void waits_review_members(struct draft *draft, uint64_t number);

/* Has the job of that number looked at again at `time_s`: its own waits, those for it, and its
 * members. 0 is as soon as there is room. */
void alarm_set(struct draft *draft, uint64_t number, int64_t time_s);
void alarm_clear(struct draft *draft, uint64_t number, int64_t time_s);
