/* Choosing the nodes of a standing reservation that has a TASKCOUNT. */
#pragma once

#include "sched/model/draft.h"
#include "sched/model/selector.h"
#include "sched/model/window.h"

/* Fills in the shares and the shortfall of `reservation`, in the arena. It keeps what it can of
 * `before`, which may be NULL. False if it should look for more but the draft has no steps left. */
bool standing_count_place(struct arena *arena, struct draft *draft, const struct selector *selector,
                          const Waka__Reservation *before, Waka__Reservation *reservation);

/* What it may not be placed on: see enum avoidance. */
unsigned standing_count_avoidance(const Waka__Reservation *reservation);
