/* The scheduler proper. It keeps a model of its own, is fed committed changes, and makes plans.
 * A plan changes nothing here: whatever is committed of it comes back through planner_update(). */
#pragma once

#include "sched/pass/commit.h"

struct planner;

/* Takes `model`. */
struct planner *planner_new(struct model *model);
void planner_free(struct planner *planner);

const struct model *planner_model(const struct planner *planner);

/* As model_apply(). All rows of an entry come before the next pass or question. False if the change
 * calls for no new pass. */
bool planner_update(struct planner *planner, struct key key, const void *record);

/* Returns a plan to unref (proto/message.h), or NULL if there is nothing to do. `next_pass_s` is
 * when to call again if nothing changes before then, or NEVER_S. */
const Waka__Plan *planner_pass(struct planner *planner, struct moment moment, int64_t *next_pass_s);

/* The pass as of now (pass.h), which is run again only if need be or if there is an observer. It
 * lasts until the next call of the planner's. */
struct turn_observer;
struct pass *planner_look(struct planner *planner, struct moment moment,
                          const struct turn_observer *observer);

/* A place for what others work out from the model. It is emptied when the configuration, a
 * reservation or a node changes. */
GData **planner_cache(struct planner *planner);
