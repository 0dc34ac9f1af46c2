/* Choosing nodes for a job with a split (sched/model/split.h). For select.c. */
#pragma once

#include "sched/place/availability.h"

/* As select_within(), within one of the sets that the strategy offers. */
bool select_split(const struct fit_query *query, const struct nodeset *within,
                  struct placement *placement);
