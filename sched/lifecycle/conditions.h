/* Whether what a job waits for has happened, leaving aside any delay. */
#pragma once

#include "sched/model/model.h"

enum condition_state {
    CONDITION_OPEN,
    CONDITION_MET,
    CONDITION_NEVER,
};

enum condition_state condition_judge(const struct model *model, const Waka__Condition *condition);

/* For a job that need not be in the model, and has a spec only if it is an array. */
bool condition_is_met_by(const Waka__Condition *condition, const struct job *job);

static inline bool condition_is_met_by_any_end(const Waka__Condition *condition)
{
    return condition->kind == CONDITION(ENDED) || condition->kind == CONDITION(LEFT_QUEUE);
}

/* Among Grid Engine's jobs, exit status 100 is how one keeps those that wait for it from running.
 */
bool condition_is_called_off(const struct model *model, const struct job *waiting,
                             const Waka__Condition *condition);

/* Whether a job for which it can never be met is cancelled, and does not wait. */
bool condition_cancels(const struct model *model, const Waka__Condition *condition);

/* Completes "waits for ...". */
const char *condition_in_words(struct arena *arena, const struct model *model,
                               const Waka__Condition *condition);
