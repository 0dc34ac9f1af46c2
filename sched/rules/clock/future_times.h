/* Repairs the stored times that are in the future and that clock_log.h does not know of: those from
 * before format 2, and from a clock that was only minutes ahead.
 *
 * A job that was submitted in the future gains no priority, one that ends there never leaves the
 * tables, and a standing reservation that begins there binds nobody. Each such time becomes the
 * present. Call these only when the present is certain. */
#pragma once

#include "sched/model/draft.h"

struct future_times {
    enum {
        FUTURE_TIMES_DONE,
        FUTURE_TIMES_IN_RESERVATIONS,
        FUTURE_TIMES_IN_JOBS,
    } stage;
    uint64_t after_job;
};

#define FUTURE_TIMES_BEGIN ((struct future_times){FUTURE_TIMES_IN_RESERVATIONS})

/* Moves past a bounded number of sound records. True if it has stopped at one to repair. */
bool future_times_find(struct future_times *search, const struct model *model, int64_t now_s);

/* Repairs that one and the next, for as long as they are near and the draft has room. */
void future_times_repair(struct future_times *search, struct draft *draft);
