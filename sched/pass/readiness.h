/* Jobs that are placed on nodes which are still starting (sched/model/node_state.h).
 *
 * Such a job keeps its place for the pass, as if it had started, but the plan leaves it queued.
 * Each pass places it anew, so it starts wherever enough nodes are ready first. */
#pragma once

#include "sched/pass/pass.h"

/* Whether a job could begin on all of them now. */
bool readiness_of(const struct placement *placement);

/* Replaces the pass's placement by one on nodes that are ready or, failing that, by one that needs
 * no more nodes powered up; if there is such a one `among` those, which may be NULL. */
void readiness_improve(struct pass *pass, const struct fit_query *query,
                       const struct nodeset *among);

/* Such as "waits for n[1-4] to power up". */
char *readiness_text(const struct placement *placement, struct arena *arena);
