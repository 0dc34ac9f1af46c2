/* Going through named jobs and the members of arrays, holding only a few pages at a time. */
#pragma once

#include "cmd/lib/cli/cli.h"

/* In the order of `texts`. One that is not known is reported and left out. */
bool listing_visit_named(struct cli *cli, const char *const *texts, job_visitor *visit, void *data,
                         GError **error);
/* Each member of an array in order, made or not. Any other job is visited itself. */
bool listing_visit_members(struct cli *cli, const Waka__Job *job, job_visitor *visit, void *data,
                           GError **error);
