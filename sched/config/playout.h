/* Plays a cluster forward through the real pass, with every job running for its whole walltime and
 * none arriving, to learn when each queued job would start. */
#pragma once

#include "sched/model/model.h"
#include "sched/model/moment.h"

typedef struct playout Playout;

/* Leaves `model` alone. The work is bounded by counts, so a long queue may not be played out. */
struct playout *playout_run(const struct model *model, struct moment moment);
void playout_free(struct playout *playout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Playout, playout_free)

/* False if the work ran out first. A job that would never start gets 0. */
bool playout_start(const struct playout *playout, uint64_t job_id, int64_t *start_s);
