/* From a request that `splits_freely` to its one chunk. For job_request.c. */
#pragma once

#include "sched/model/split.h"

/* The request has passed job_check_request(). The chunk has no features, and has a split only if
 * no plain chunk says the same. */
Waka__Chunk *split_request_chunk(struct arena *arena, const Waka__ResourceRequest *request,
                                 GError **error);
