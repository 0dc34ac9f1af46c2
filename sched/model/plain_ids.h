/* Plain ids. Slurm's tools give each member of an array a job number of its own. So an array that
 * `has_plain_ids` takes as many numbers as it has members, and stays one record: if array 7 has the
 * members 0, 1 and 5, they are also 8, 9 and 7, and the next job is 10. In a request, 7 means the
 * whole array. array.h has the arithmetic. */
#pragma once

#include "sched/model/model.h"

/* The packed id of the member with this plain id; or else `id` itself. */
uint64_t plain_id_resolve(const struct model *model, uint64_t id);

/* For a request about steps, which no array has: there, an array's number is its last member's. */
uint64_t plain_id_of_one_job(const struct model *model, uint64_t id);

/* plain_id_resolve() for the fields `id`, `ids` and `job` of a request's verb. Returns `request`,
 * or a copy in the arena. */
const Waka__Request *plain_ids_resolve_request(const struct model *model, struct arena *arena,
                                               const Waka__Request *request);
