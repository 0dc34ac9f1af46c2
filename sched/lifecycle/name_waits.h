/* Waiting for jobs by name, as -hold_jid and singleton do.
 *
 * A name that few jobs have becomes one condition on each. A name that many have becomes a single
 * condition on the newest of them, which carries the name. When that job ends, the condition moves
 * to the newest of the older ones that is unfinished, until none is left. So 3,000 jobs that are
 * each called `step` and wait for `step` make 3,000 rows, and cancelling one of them lets no later
 * one start early. */
#pragma once

#include "proto/error.h"
#include "sched/model/model.h"

/* Of struct job: up to `most` of the user's unfinished jobs whose names match `pattern`. */
GPtrArray *named_jobs(const struct model *model, const char *user, const char *pattern,
                      unsigned most);

/* The newest of those that match the condition's name and have an id below `id`, or NULL. */
const struct job *named_before(const struct model *model, const char *user,
                               const Waka__Condition *condition, uint64_t id);

/* Refuses a new name that would change which jobs another one waits for. */
bool named_check_rename(const struct model *model, const struct job *job, const char *name,
                        GError **error);
