/* Licences, which are the pools of cluster-wide tokens, and what is used of them outside the
 * cluster. sched/rules/licence/ takes the reports of that. */
#pragma once

#include "proto/arena.h"
#include "sched/model/model.h"

#define OUTSIDE_USE_KEY KEY(OUTSIDE_USE, 0, "")

/* Never NULL. */
const Waka__OutsideUses *licences_outside_uses(const struct model *model);

/* 0 if there is no report, or it has expired. */
uint32_t licences_used_outside(const struct model *model, const char *licence);

/* Whether two sets of reports leave the same to jobs. Either may be NULL. */
bool licences_same_outside(const Waka__OutsideUses *left, const Waka__OutsideUses *right);

/* All that are declared. They borrow from the model. */
Waka__Licences *licences_list(const struct model *model, struct arena *arena);
