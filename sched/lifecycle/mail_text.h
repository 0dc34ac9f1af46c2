/* The mail that a job's owner asked for. */
#pragma once

#include "proto/arena.h"
#include "sched/model/model.h"

/* NULL if `event`, which the model has taken in, calls for no mail. An array gets one letter at
 * its first start and one at its end. Each recipient has passed job_check_mail_address(), and no
 * header holds anything else that users wrote. */
const Waka__Letter *letter_about(struct arena *arena, const struct model *model, GTimeZone *zone,
                                 const Waka__Event *event);
