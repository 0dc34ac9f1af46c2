/* The mail that a job's owner asked for. */
#pragma once

#include "proto/arena.h"
#include "sched/model/model.h"

struct letter {
    const char **recipients; /* Ends with NULL. Each has passed check_mail_address(). */
    const char *text;        /* Headers and body. No header holds anything else that users wrote. */
};

/* False if `event`, which the model has taken in, calls for no mail. An array gets one letter at
 * its first start and one at its end. */
bool letter_about(struct arena *arena, const struct model *model, GTimeZone *zone,
                  const Waka__Event *event, struct letter *letter);
