/* Jobs that have left the queue, made from history to look as they last did there. */
#pragma once

#include "cmd/lib/cli/cli.h"

/* Of Waka__Job, for `ids` of uint64_t. An array's id finds its members; and if some were cancelled
 * before they were made, an array that has only those. Fails with NULL. */
GPtrArray *past_jobs_fetch(struct cli *cli, const GArray *ids, GError **error);
