/* Conditions `by_index`: each member of an array waits for its *counterpart*, the member at the
 * same place in another array. One that has none waits for that array as a whole.
 *
 * The waiting array is under no hold. Its status lists the members that are kept back, and its
 * condition has a row like any other for as long as some are. */
#pragma once

#include "sched/model/draft.h"

/* `index` is the condition's, among the array's. */
void counterparts_begin(struct draft *draft, const struct job *array, uint32_t index);
void counterparts_review(struct draft *draft, const struct job *array, uint32_t index);
