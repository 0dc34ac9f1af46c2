/* Limits in words. Free what these return. */
#pragma once

#include "sched/policy/applied_limit.h"

/* Such as "MAXPROC of user ua is 8: 4 running, 4 reserved, and this job needs 8". */
char *limit_text_of_obstacle(const struct limit_obstacle *why);

/* In the unit of what the limit counts. */
char *limit_text_amount(const struct applied_limit *applied, int64_t amount);
